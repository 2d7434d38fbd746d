"""Turns a model's walls and corrected windows into training data."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..geometry.rectify import rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..geometry.wall_set import WallSet
from ..util.arrays import Floats
from ..util.names import file_name
from ..util.progress import Progress
from .picture_sets import PictureToWrite
from .unsearched import needs_search
from .wall_previews import wall_to_pixels

#: Metres. A blind wall with a shorter side has no room for a window, so it teaches nothing.
SHORTEST_BLIND_SIDE = 2.0


def wall_pictures(
    wall_set: WallSet, outlines: Sequence[Sequence[Floats]], progress: Progress
) -> Iterator[PictureToWrite]:
    """Yields each searched wall as the networks see it, with its windows. `outlines` are each building's."""
    windows_by_wall = wall_set.sort_by_wall(outlines)
    numbers: dict[Surface, int] = {}
    for building in wall_set.buildings:
        numbers |= wall_set.legible(building)
    for index, (surface, number) in enumerate(numbers.items()):
        progress(index / len(numbers), surface.building.name)
        windows = windows_by_wall.get(surface, [])
        is_large_enough = surface.wall.size.min() > SHORTEST_BLIND_SIDE
        if (windows or is_large_enough) and not needs_search(surface):
            yield _wall_picture(surface, number, windows)


def _wall_picture(surface: Surface, number: int, windows: Sequence[Floats]) -> PictureToWrite:
    """Rectifies one wall. Pure black marks what is off the wall, so the wall's own black is raised by a level."""
    rgba = rectify_wall(surface, PIXELS_PER_METRE)
    rgb = np.maximum(rgba[..., :3], 1)
    rgb[rgba[..., 3] == 0] = 0
    in_pixels = [wall_to_pixels(surface.flatten(outline), PIXELS_PER_METRE, len(rgb)) for outline in windows]
    return PictureToWrite(
        file_name=f"{file_name(surface.building.name)}_{number}.png",
        rgb=rgb,
        outlines={"window": in_pixels},
        details={"group": surface.building.name, "texel_m": round(1 / surface.density, 4)},
    )
