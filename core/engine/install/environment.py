"""The engine: a Python environment that holds the worker's dependencies."""

import hashlib
import sys
from pathlib import Path

from ...util.paths import PACKAGE_FOLDER, home_folder

REQUIREMENTS = PACKAGE_FOLDER / "core" / "engine" / "requirements.txt"


def engine_folder() -> Path:
    return home_folder() / f"engine-{sys.version_info.major}.{sys.version_info.minor}"


def engine_python() -> Path:
    return engine_folder() / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def _stamp() -> Path:
    """Exists once an installation of today's requirements has run to its end."""
    return engine_folder() / f"complete-{hashlib.sha256(REQUIREMENTS.read_bytes()).hexdigest()[:12]}"


def is_installed() -> bool:
    # An environment borrows the interpreter of the Blender that made it, which may since have been removed.
    return _stamp().exists() and engine_python().exists() and Path(_stamp().read_text("utf-8")).exists()


def mark_installed() -> None:
    _stamp().write_text(sys.executable, "utf-8")
