"""The main job: from textured buildings to their windows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..detection.loaded_networks import networks_for
from ..geometry.crops import write_crops
from ..geometry.exposure import exposure
from ..geometry.placing import in_reading_order, place
from ..geometry.regions import regions_by_image
from ..geometry.surface import Surface
from ..geometry.visibility import Occluders
from ..geometry.wall_set import WallSet
from ..model import Findings, Outline, Region, Window
from ..settings import Folders, Settings
from ..shapes import boxes as bx
from ..util.progress import Progress, no_progress, sub_progress
from ..util.stopwatch import Stopwatch
from .search import Search


def find_windows(
    wall_set: WallSet,
    settings: Settings,
    folders: Folders,
    crops_folder: Path | None,
    regions: Sequence[Region] = (),
    progress: Progress = no_progress,
) -> Findings:
    """Without a `crops_folder` the windows get no pictures."""
    stopwatch = Stopwatch()
    walls_of = [wall_set.legible(building) for building in wall_set.buildings]
    numbers = {surface: number for walls in walls_of for surface, number in walls.items()}
    wall_set.require_searchable()
    by_image = regions_by_image(regions, wall_set.buildings, wall_set.store)
    progress(0.02, "Loading the models")
    with stopwatch.stage("load"):
        networks = networks_for(settings, folders)

    search = Search(by_image, settings.threshold, networks, stopwatch, sub_progress(progress, 0.05, 0.95))
    on_wall: dict[Surface, list[Window]] = {surface: [] for surface in numbers}
    spares: dict[Surface, list[Window]] = {surface: [] for surface in numbers}
    for surface, outlines in (search.in_textures if settings.preset == "paper" else search.on_walls)(list(numbers)):
        with stopwatch.stage("placing"):
            wanted = [o for o in outlines if settings.accepts(o.kind, o.score)]
            placed = list(filter(None, place(surface, wanted, numbers[surface])))
            on_wall[surface] += _in_the_open(placed, wall_set.occluders)
            near_misses = [_sketch(surface, o, numbers[surface]) for o in outlines if settings.spares(o.kind, o.score)]
            spares[surface] += _in_the_open(near_misses, wall_set.occluders)

    progress(0.95, "Cutting textures")
    with stopwatch.stage("crops"):
        ordered = [(s, window) for s, windows in on_wall.items() for window in in_reading_order(windows, s.wall.axes)]
        cropped, pages = [window for _, window in ordered], list[Path]()
        if crops_folder:
            cropped, pages = write_crops(ordered, crops_folder, share=settings.shares_pages(len(ordered)))
    on_wall = {surface: [] for surface in numbers}
    for (surface, _), window in zip(ordered, cropped, strict=True):
        on_wall[surface].append(window)
    with stopwatch.stage("walls"):
        areas = tuple(sum(exposure(surface, wall_set.occluders)[0] for surface in walls) for walls in walls_of)

    def by_building(windows: dict[Surface, list[Window]]) -> tuple[tuple[Window, ...], ...]:
        return tuple(tuple(window for surface in walls for window in windows[surface]) for walls in walls_of)

    unreadable = tuple(map(wall_set.unreadable_textures, wall_set.buildings))
    details = str(networks.device), dict(stopwatch.seconds), tuple(wall_set.warnings)
    return Findings(by_building(on_wall), tuple(pages), *details, by_building(spares), areas, unreadable)


def _sketch(surface: Surface, outline: Outline, wall_number: int) -> Window:
    """On the wall's plane. It is laid on the surface only if the user lowers the confidence that far."""
    wall, flat = surface.wall, bx.corners(bx.bounds(outline.points))
    return Window(outline.kind, float(outline.score), wall_number, wall.to_world(flat), wall.axes, -1, layout=outline.layout)


def _in_the_open(windows: list[Window], occluders: Occluders) -> list[Window]:
    centres, normals = (
        np.reshape(rows, (-1, 3)) for rows in ([w.centre for w in windows], [w.axes[2] for w in windows])
    )
    return [window for window, seen in zip(windows, occluders.sees_the_sky(centres, normals), strict=True) if seen]
