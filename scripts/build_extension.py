"""Builds the zip that Blender installs."""

import tomllib
import zipfile
from pathlib import Path

from set_up import ROOT, sam2_wheel

_CONTENTS = (
    "blender_manifest.toml",
    "LICENSE",
    "*.py",
    "weights/*",
    "unity/**/*.cs",
    "core/engine/*.txt",
    "core/survey/*.html",
)
_PACKAGES = ("core", "scene", "operators", "panels")


def build_extension(folder: Path) -> Path:
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))["version"]
    patterns = (*_CONTENTS, *(f"{package}/**/*.py" for package in _PACKAGES))
    files = [sam2_wheel(ROOT / ".venv"), *sorted(path for pattern in patterns for path in ROOT.glob(pattern))]
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"windowsmith-{version}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files:
            archive.write(path, path.relative_to(ROOT))
    return target
