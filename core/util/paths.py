"""Where Windowsmith keeps things."""

import os
import sys
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parents[2]
SHIPPED_WEIGHTS = PACKAGE_FOLDER / "weights"


def home_folder() -> Path:
    """Per user and outside the extension, so that it survives upgrades."""
    if chosen := os.environ.get("WINDOWSMITH_HOME"):
        return Path(chosen).absolute()
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "Windowsmith")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Windowsmith"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "windowsmith")


def default_models_folder() -> Path:
    return home_folder() / "models"
