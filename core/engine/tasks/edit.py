"""The engine's part in correcting windows. Only a click needs PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np

from ...formats.exchange import window_to_json
from ...pipelines import edit
from ...settings import Folders, Settings
from ...shapes import boxes as bx
from ...util.progress import Progress
from .wall_set_cache import cached_wall_set


def lay(request: dict[str, Any], folder: Path, progress: Progress) -> dict[str, Any]:
    outlines = [np.array(outline) for outline in request["outlines"]]
    windows, pages = edit.lay(cached_wall_set(folder), outlines, folder, trim=request["trim"], share=request["share"])
    return {"windows": [window and window_to_json(window) for window in windows], "pages": list(map(str, pages))}


def similar(request: dict[str, Any], folder: Path, progress: Progress) -> list[Any]:
    example = np.array(request["outline"])
    found = edit.similar(cached_wall_set(folder), example, request["likeness"], everywhere=request["everywhere"])
    return [outline.tolist() for outline in found]


def box(request: dict[str, Any], folder: Path, progress: Progress) -> list[Any]:
    points = np.array(request["points"])
    surface = edit.wall_at(cached_wall_set(folder), points[0], np.array(request["towards"]))
    return surface.wall.to_world(bx.corners(bx.bounds(surface.flatten(points)))).tolist()


def click(request: dict[str, Any], folder: Path, progress: Progress) -> list[Any]:
    [point] = np.array(request["points"])
    surface = edit.wall_at(cached_wall_set(folder), point, np.array(request["towards"]))
    progress(0.2, "Outlining the window")
    from ...detection.loaded_networks import networks_for
    from ...pipelines.outline_at_point import outline_at

    networks = networks_for(Settings(**request["settings"]), Folders.from_json(request["folders"]))
    return outline_at(surface, point, networks).tolist()
