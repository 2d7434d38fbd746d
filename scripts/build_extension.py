"""Builds the zip that Blender installs."""

import tomllib
import zipfile
from pathlib import Path

from bundled_wheels import bundled_wheels
from interpreters import ROOT

_TOP_LEVEL_FILES = ("blender_manifest.toml", "LICENSE", "__init__.py", "addon.py", "api.py")
#: These go into the zip whole. The command, training and the tests are no part of the add-on.
_FOLDERS = ("core", "scene", "operators", "panels", "unity", "weights")


def _files_in(folder: Path) -> list[Path]:
    """Returns the files at any depth, without compiled and hidden ones."""
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".pyc")


def build_extension(output_folder: Path) -> Path:
    """Writes the zip into the folder, and returns its path."""
    files = [ROOT / name for name in _TOP_LEVEL_FILES] + bundled_wheels()
    for name in _FOLDERS:
        files += _files_in(ROOT / name)
    version = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))["version"]
    output_folder.mkdir(parents=True, exist_ok=True)
    target = output_folder / f"windowsmith-{version}.zip"
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in files:
            archive.write(path, path.relative_to(ROOT))
    return target
