"""The one order in which windows are numbered: wall by wall, row by row from the top, and from left to right."""

from collections.abc import Sequence

import numpy as np

from ..util.arrays import Floats, Ints, group_indices
from .outlines import axes_facing, unit_vectors
from .rings import Rings


def reading_order(outlines: Sequence[Floats], walls: Ints | None = None) -> Ints:
    """Returns the indices of the outlines in reading order.

    Args:
        outlines: Each is (n, 3) with Z up, counter-clockwise seen from outside.
        walls: For each outline, a number or a row of numbers that names its wall. Walls come in ascending order, with
            the first column counting most. Without them, all outlines are on one wall.
    """
    if not len(outlines):
        return np.zeros(0, int)
    wall_ranks = np.zeros(len(outlines), int)
    if walls is not None:
        wall_ranks = np.unique(walls, axis=0, return_inverse=True)[1].ravel()
    rings = Rings(outlines)
    middles = rings.middles(rings.axes())
    bottoms, _ = rings.bounds(rings.points[:, 2])
    ordered = []
    for on_wall in group_indices(wall_ranks):
        # One direction serves the whole wall, since the windows of a scan each face a slightly different way.
        right = axes_facing(unit_vectors(rings.area_normals[on_wall].sum(axis=0)))[0]
        rows = _row_numbers(middles[on_wall, 2], bottoms[on_wall])
        ordered.append(on_wall[np.lexsort((middles[on_wall] @ right, rows))])
    return np.concatenate(ordered)


def _row_numbers(levels: Floats, bottoms: Floats) -> Ints:
    """Numbers each window's row from the top. A row holds every middle above the bottom edge of its highest window."""
    rows = np.zeros(len(levels), int)
    row = -1
    row_bottom = np.inf
    for index in np.argsort(-levels, kind="stable").tolist():
        if levels[index] < row_bottom:
            row += 1
            row_bottom = bottoms[index]
        rows[index] = row
    return rows
