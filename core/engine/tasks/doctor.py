"""The engine's check of itself."""

from pathlib import Path
from typing import Any

from ...pipelines.doctor import examine
from ...settings import Folders, Settings
from ...util.progress import Progress


def run(request: dict[str, Any], folder: Path, progress: Progress) -> list[tuple[bool, str]]:
    progress(0, "Checking the engine")
    return list(examine(Settings(**request["settings"]), Folders.from_json(request["folders"])))
