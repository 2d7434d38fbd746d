"""The engine's main task, and the look that may have to come before it."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from ...formats.exchange import findings_to_json, load_buildings
from ...model import Region
from ...settings import Folders, Settings
from ...util.progress import Progress
from .wall_set_cache import cached_wall_set


def run(request: dict[str, Any], folder: Path, progress: Progress) -> dict[str, Any]:
    progress(0, "Finding walls")
    start = time.perf_counter()
    wall_set = cached_wall_set(folder)
    walls = time.perf_counter() - start
    progress(0.01, "Loading PyTorch")
    from ...pipelines.find_windows import find_windows

    regions = [Region(**region) for region in request["regions"]]
    settings, folders = Settings(**request["settings"]), Folders.from_json(request["folders"])
    findings = find_windows(wall_set, settings, folders, folder if request["with_crops"] else None, regions, progress)
    findings.seconds["walls"] += walls
    return findings_to_json(findings)


def orient(request: dict[str, Any], folder: Path, progress: Progress) -> list[int]:
    """For each of two poses, the windows that only it explains."""
    progress(0, "Loading PyTorch")
    from ...detection.proposing import Proposer
    from ...networks.device import Device
    from ...pipelines.orient import windows_only_when

    proposer = Proposer(Folders.from_json(request["folders"]).weights, Device.choose(request["settings"]["device"]))
    buildings, poses = load_buildings(folder), np.array(request["poses"])
    return [windows_only_when(buildings, pose, other, proposer) for pose, other in (poses, poses[::-1])]
