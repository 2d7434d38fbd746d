"""Repeats windows along their row or column."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.errors import InputError
from ...core.shapes import boxes as bx
from ...core.shapes.on_wall import is_on_wall
from ...core.util.arrays import Boxes, Floats
from ..windows.index import index
from ..windows.properties import kind_of
from .editor import Editor
from .free_places import add_where_free
from .wall_plane import Direction, WallPlane

#: Windows that share less than this of their area only touch. It allows for a spacing typed in as the rounded size.
TOUCHING = 0.01
#: Where a window has no neighbour in line, its copies are this many of its own sizes apart.
SPACING_IN_SIZES = 2
#: A window whose middle is nearer than this share of a window's size lies over that window, and is no neighbour.
NEAREST_NEIGHBOUR = 0.9


def repeat(
    editor: Editor, windows: Sequence[Object], direction: Direction, *, count: int, spacing: float
) -> list[Object]:
    """Adds up to `count` copies of each window, skipping the places that are taken or off the wall.

    Args:
        count: Positive goes right or up, and negative goes left or down.
        spacing: Metres from middle to middle. With 0, each window takes the distance to its nearest neighbour in line.
    """
    shifts = _shifts(editor.building, windows, direction, spacing)
    originals = [editor.outline(window) for window in windows]
    outlines = []
    kinds = []
    # The nearest copies come first, so that they win where the copies of two windows meet.
    for number in range(1, abs(count) + 1):
        for window, original, shift in zip(windows, originals, shifts, strict=True):
            outlines.append(original + np.sign(count) * number * shift)
            kinds.append(kind_of(window))
    added = add_where_free(editor, outlines, kinds, least_shared=TOUCHING)
    if not added:
        raise InputError("Each copy would cover a window or leave the wall; choose another direction or spacing.")
    return added


def _shifts(building: Object, windows: Sequence[Object], direction: Direction, spacing: float) -> list[Floats]:
    """Returns, for each window, the vector from it to its first copy on the right or above."""
    middles, normals, _ = index.of(building).frames()
    shifts = []
    for window in windows:
        plane = WallPlane.through(window)
        box = plane.box_of(window)
        size = bx.sizes(box)[direction.along]
        if 0 < spacing < size * (1 - TOUCHING):
            raise InputError(f'The copies of "{window.name}" would overlap; choose a spacing of {size:.2f} m or more.')
        distance = spacing
        if not spacing:
            middles_on_wall = middles[is_on_wall(middles, normals, plane.origin, plane.normal)]
            distance = _usual_spacing(box, plane.flatten(middles_on_wall), direction)
        shifts.append(distance * plane.axes[direction.along])
    return shifts


def _usual_spacing(box: Boxes, middles: Floats, direction: Direction) -> float:
    """Returns the distance from a box to the nearest of (n, 2) middles in its line, but no less than its own size."""
    size = bx.sizes(box)
    offsets = abs(middles - bx.centres(box))
    is_in_line = offsets[:, direction.across] < size[direction.across] / 2
    is_apart = offsets[:, direction.along] > NEAREST_NEIGHBOUR * size[direction.along]
    distances = offsets[is_in_line & is_apart, direction.along]
    if not len(distances):
        return SPACING_IN_SIZES * size[direction.along]
    return max(distances.min(), size[direction.along])
