"""The worker's main task."""

from pathlib import Path
from typing import Any

from ..formats.saved import findings_to_json, load_buildings
from ..model import Region
from ..progress import Progress
from ..settings import Folders, Settings


def run(request: dict[str, Any], folder: Path, progress: Progress) -> dict[str, Any]:
    progress(0, "Loading PyTorch")
    from ..enrich import find_windows

    folders = Folders(**{name: Path(path) for name, path in request["folders"].items() if path})
    regions = [Region(**region) for region in request["regions"]]
    findings = find_windows(load_buildings(folder), Settings(**request["settings"]), folders, folder, regions, progress)
    return findings_to_json(findings)
