"""What the engine can be asked to do."""

import importlib
from pathlib import Path
from typing import Any

from ...util.progress import Progress

#: Task -> the module and the function that take its request, its folder and a progress callback.
TASKS = {
    "find": ("find", "run"),
    "orient": ("find", "orient"),
    "download": ("download", "run"),
    "install": ("install", "run"),
    "doctor": ("doctor", "run"),
    **{name: ("edit", name) for name in ("lay", "box", "click", "similar")},
    **{name: ("survey", name) for name in ("survey", "capture", "labels")},
    **{name: ("city", name) for name in ("read_city", "write_city")},
}


def perform(request: dict[str, Any], folder: Path, progress: Progress) -> Any:
    module, function = TASKS[request["task"]]
    return getattr(importlib.import_module(f".{module}", __package__), function)(request, folder, progress)
