"""Where Windowsmith keeps things."""

import os
import sys
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parents[2]
SHIPPED_WEIGHTS = PACKAGE_FOLDER / "weights"


def home_folder() -> Path:
    """Returns the folder for the engine and the models. It is per user and outside the add-on, to survive upgrades."""
    if chosen := os.environ.get("WINDOWSMITH_HOME"):
        return Path(chosen).absolute()
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "Windowsmith")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Windowsmith"
    cache_folder = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache_folder, "windowsmith")


def default_models_folder() -> Path:
    """Returns where downloaded models go unless the user names another folder."""
    return home_folder() / "models"


def worker_log() -> Path:
    """Returns the file that takes the output and the tracebacks of the latest worker."""
    return home_folder() / "worker.log"
