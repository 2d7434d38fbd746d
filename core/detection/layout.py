"""Gives each opening of a run its floor, its column and its type's number within its building."""

from collections.abc import Sequence

import numpy as np

from ..facade.grid import number_columns, number_floors
from ..geometry.scale import PIXELS_PER_METRE
from ..model import Layout
from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Ints, group_indices
from .openings import Openings
from .wall_picture import WallPicture


def lay_out(
    walls: Sequence[WallPicture], openings: Openings, rows: Ints, boxes: Boxes, *, is_window: Bools, is_inferred: Bools
) -> list[Layout]:
    """Returns a layout for each box.

    Args:
        rows: For each box, its row in `openings`. An inferred window has the row of one that it is modelled on.
        boxes: The finished boxes, in their walls' pixels.
        is_window: Which of them are accepted windows. Only these tell where the floors and the columns are, so that
            a window's numbers do not depend on whether doors were asked for.
    """
    wall_of = openings.wall_of[rows]
    tops = np.array([wall.elevation + len(wall.pixels) / PIXELS_PER_METRE for wall in walls])
    x, down = bx.centres(boxes).T / PIXELS_PER_METRE
    levels = tops[wall_of] - down
    widths = bx.sizes(boxes)[:, 0] / PIXELS_PER_METRE

    floors = np.zeros(len(rows), int)
    columns = np.zeros(len(rows), int)
    types = np.zeros(len(rows), int)
    for members in group_indices(openings.building_of[rows]):
        floors[members] = number_floors(levels[members], is_window[members])
        types[members] = _number_types(openings.type_of[rows[members]], is_window[members] & ~is_inferred[members])
    for members in group_indices(wall_of):
        columns[members] = number_columns(x[members], widths[members], is_window[members])
    values = np.column_stack([floors, columns, types, openings.is_pane[rows], is_inferred]).tolist()
    return [
        Layout(floor=floor, column=column, type=number, glazing=bool(is_pane), inferred=bool(inferred))
        for floor, column, number, is_pane, inferred in values
    ]


def _number_types(type_of: Ints, counts: Bools) -> Ints:
    """Renumbers one building's types from 0, beginning with the one that has most windows that count."""
    _, slots = np.unique(type_of, return_inverse=True)
    order = np.argsort(-np.bincount(slots, counts), kind="stable")
    return np.argsort(order)[slots]
