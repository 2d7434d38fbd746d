"""The main job: from textured buildings to their windows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .detection.networks import networks_for
from .errors import InputError
from .geometry.crops import write_crops
from .geometry.placing import in_reading_order, place
from .geometry.surface import Surface
from .geometry.textures import TextureStore
from .geometry.visibility import Occluders
from .geometry.walls import find_walls
from .model import Building, Findings, Region, Window
from .progress import Progress, part, silent
from .regions import regions_by_image
from .search import Search
from .settings import ATLAS_ABOVE, Folders, Settings
from .stopwatch import Stopwatch

#: Texels a metre below which no window can be made out.
LOWEST_DENSITY = 1.0
#: Square metres: a wall of 2 km by 250 m.
LARGEST_WALL = 500_000


def find_windows(
    buildings: Sequence[Building],
    settings: Settings,
    folders: Folders,
    crops_folder: Path,
    regions: Sequence[Region] = (),
    progress: Progress = silent,
) -> Findings:
    stopwatch, store = Stopwatch(), TextureStore()
    progress(0, "Finding walls")
    with stopwatch.stage("walls"):
        occluders = Occluders(buildings)
        numbers, warnings = _readable_walls(buildings, occluders, store)
    by_image = regions_by_image(regions, buildings, store)
    progress(0.02, "Loading the models")
    with stopwatch.stage("load"):
        networks = networks_for(settings, folders)

    search = Search(by_image, settings.threshold, networks, stopwatch, part(progress, 0.05, 0.95))
    on_wall: dict[Surface, list[Window]] = {surface: [] for surface in numbers}
    for surface, outlines in (search.in_textures if settings.preset == "paper" else search.on_walls)(list(numbers)):
        with stopwatch.stage("placing"):
            wanted = [o for o in outlines if settings.accepts(o.kind, o.score)]
            placed = [w for o in wanted if (w := place(surface, o.points, o.kind, o.score, numbers[surface]))]
            on_wall[surface] += _in_the_open(placed, occluders)

    progress(0.95, "Cutting textures")
    with stopwatch.stage("crops"):
        ordered = [(s, window) for s, windows in on_wall.items() for window in in_reading_order(windows, s.wall.axes)]
        share = settings.crops == "atlas" or (settings.crops == "auto" and len(ordered) > ATLAS_ABOVE)
        cropped, pages = write_crops(ordered, crops_folder, share=share)
    grouped: dict[Building, list[Window]] = {building: [] for building in buildings}
    for (surface, _), window in zip(ordered, cropped, strict=True):
        grouped[surface.building].append(window)
    windows = tuple(map(tuple, grouped.values()))
    return Findings(windows, tuple(pages), str(networks.device), dict(stopwatch.seconds), tuple(warnings))


def _readable_walls(
    buildings: Sequence[Building], occluders: Occluders, store: TextureStore
) -> tuple[dict[Surface, int], list[str]]:
    """Each wall's surface with its number in its building, and warnings about what is left out."""
    numbers: dict[Surface, int] = {}
    warnings, unreadable = [], set()
    for building in buildings:
        for texture in building.textures:
            try:
                store.size(texture)
            except InputError as refusal:
                warnings += [str(refusal)] * (texture.path not in unreadable)
                unreadable.add(texture.path)
        broken = [index for index, texture in enumerate(building.textures) if texture.path in unreadable]
        walls = find_walls(building, occluders, skipped_textures=broken)
        surfaces = {Surface(building, wall, store): number for number, wall in enumerate(walls)}
        readable = {surface: number for surface, number in surfaces.items() if surface.density >= LOWEST_DENSITY}
        if any(surface.wall.size.prod() > LARGEST_WALL for surface in readable):
            raise InputError(
                f'"{building.name}" has a wall of over {LARGEST_WALL:,} m²; check that its scale is in metres.'
            )
        if surfaces and not readable:
            warnings.append(
                f'"{building.name}" has under one texel a metre on its walls; check its scale and its UV map.'
            )
        elif not surfaces and not broken:
            warnings.append(
                f'"{building.name}" has no textured wall in the open; check that it stands upright and is in metres.'
            )
        numbers |= readable
    if not numbers:
        raise InputError(warnings[0])
    return numbers, warnings


def _in_the_open(windows: list[Window], occluders: Occluders) -> list[Window]:
    centres, normals = (
        np.reshape(rows, (-1, 3)) for rows in ([w.centre for w in windows], [w.axes[2] for w in windows])
    )
    return [window for window, seen in zip(windows, occluders.sees_the_sky(centres, normals), strict=True) if seen]
