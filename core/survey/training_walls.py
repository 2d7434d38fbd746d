"""Turns a model's walls and corrected windows into training data."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..geometry.rectify import rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..geometry.wall_set import WallSet
from ..model import Outline
from ..util.arrays import Floats
from ..util.names import file_name
from ..util.progress import Progress
from .building_notes import BuildingNotes
from .facade_view import is_inferred
from .openings_on_walls import FoundOpening, openings_by_wall
from .picture_sets import PictureToWrite
from .unsearched import is_marked_unreadable, needs_search
from .wall_previews import wall_to_pixels

#: The classes of the labels.
CLASSES = ("window", "glazing", "ignore")
#: Metres. A blind wall with a shorter side has no room for a window, so it teaches nothing.
SHORTEST_BLIND_SIDE = 2.0


def wall_pictures(
    wall_set: WallSet,
    openings: Sequence[Sequence[FoundOpening]],
    progress: Progress,
    notes: Sequence[BuildingNotes] = (),
) -> Iterator[PictureToWrite]:
    """Yields each searched, readable wall as the networks see it, with its labels. The lists are by building."""
    on_walls = openings_by_wall(wall_set, openings)
    numbers: dict[Surface, int] = {}
    for building, own_notes in zip(wall_set.buildings, notes or [BuildingNotes()] * len(openings), strict=True):
        for surface, number in wall_set.legible(building).items():
            if not needs_search(surface) and not is_marked_unreadable(surface, own_notes):
                numbers[surface] = number
    for index, (surface, number) in enumerate(numbers.items()):
        progress(index / len(numbers), surface.building.name)
        if surface in on_walls or surface.wall.size.min() > SHORTEST_BLIND_SIDE:
            yield _wall_picture(surface, number, on_walls.get(surface, []))


def _wall_picture(surface: Surface, number: int, openings: Sequence[Outline]) -> PictureToWrite:
    """Rectifies one wall. Pure black marks what is off the wall, so the wall's own black is raised by a level."""
    rgba = rectify_wall(surface, PIXELS_PER_METRE)
    rgb = np.maximum(rgba[..., :3], 1)
    rgb[rgba[..., 3] == 0] = 0
    outlines: dict[str, list[Floats]] = {name: [] for name in CLASSES}
    for opening in openings:
        if opening.kind == "window":
            outlines[_class_of(opening)].append(wall_to_pixels(opening.points, PIXELS_PER_METRE, len(rgb)))
    return PictureToWrite(
        file_name=f"{file_name(surface.building.name)}_{number}.png",
        rgb=rgb,
        outlines=outlines,
        details={"group": surface.building.name, "texel_m": round(1 / surface.density, 4)},
    )


def _class_of(window: Outline) -> str:
    """Returns a window's label. The picture does not show an inferred one, so that place teaches nothing."""
    if is_inferred(window):
        return "ignore"
    return "glazing" if window.layout is not None and window.layout.glazing else "window"
