"""Makes `.venv` with Windowsmith and everything that its tests need, unless it is there already."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_DEFINITIONS = ("pyproject.toml", "core/engine/requirements.txt", "cli/requirements.txt", "scripts/set_up.py")
TORCH = ("torch==2.14.1", "torchvision==0.29.1")


def programs(environment: Path) -> Path:
    return environment / ("Scripts" if os.name == "nt" else "bin")


def _pip(environment: Path, *arguments: object) -> None:
    command = [str(programs(environment) / "python"), "-m", "pip", "--disable-pip-version-check", *map(str, arguments)]
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"SAM2_BUILD_CUDA": "0"})


def make_base(environment: Path) -> None:
    if not (programs(environment) / "pip").with_suffix(".exe" if os.name == "nt" else "").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    _pip(environment, "install", "--quiet", "pip>=25.2", "setuptools>=77")


def sam2_wheel(environment: Path) -> Path:
    """Built without isolation, which would download PyTorch once more."""
    wheel = ROOT / "wheels" / "sam2-1.1.0-py3-none-any.whl"
    if not wheel.exists():
        make_base(environment)
        pinned = "--require-hashes", "-r", ROOT / "scripts" / "sam2-requirement.txt"
        _pip(environment, "wheel", "--quiet", "--no-deps", "--no-build-isolation", *pinned, "-w", wheel.parent)
    return wheel


def set_up(environment: Path, *extra: str) -> Path:
    """Returns the environment's folder of programs."""
    if sys.version_info[:2] not in ((3, 11), (3, 13)):
        sys.exit("Blender's bpy module needs Python 3.11 or 3.13; run this with one of them.")
    digest = hashlib.sha256(b"".join([bytes(ROOT), *((ROOT / name).read_bytes() for name in _DEFINITIONS)]))
    stamp = environment / f"complete-{digest.hexdigest()[:12]}"
    if not stamp.exists():
        print(f"Setting up {environment.name}; the first time takes a few minutes.", flush=True)
        make_base(environment)
        _pip(environment, "install", *TORCH, sam2_wheel(environment), *extra, "--editable", ".[dev]")
        stamp.touch()
    return programs(environment)
