"""The engine's check of itself."""

from pathlib import Path
from typing import Any

from ..doctor import examine
from ..progress import Progress
from ..settings import Folders, Settings


def run(request: dict[str, Any], folder: Path, progress: Progress) -> list[tuple[bool, str]]:
    progress(0, "Checking the engine")
    return list(examine(Settings(**request["settings"]), Folders.from_json(request["folders"])))
