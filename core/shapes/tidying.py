"""Straightens the boxes of one wall's windows. Boxes are left, bottom, right and top, in metres."""

import numpy as np

from ..util.arrays import Bools, Boxes, Floats, Ints, group_indices
from . import boxes as bx

#: Metres. A window of the same type whose width or height differs by more than twice this is meant to differ, and so
#: is one that stands further than this out of its row or its column.
USUAL_REACH = 0.15
#: A window that a box is drawn on keeps its other parts only if it is this many times as wide as the box,
JOINED_WIDTH_FACTOR = 1.5
#: and holds this share of the box.
LEAST_INSIDE = 0.6
#: Metres of wall that are left between the box and those parts, and the width under which a part is no window.
PIER_WIDTH = 0.2
NARROWEST_PART = 0.4


def snapped(values: Floats, reach: float, leads: Bools) -> Floats:
    """Returns the values with each cluster made equal. None changes by more than `reach`.

    Args:
        leads: The values that others go to first, and that do not change.
    """
    result = values.copy()
    is_led = np.zeros(len(values), bool)
    if leads.any():
        leading = np.unique(values[leads])
        nearest = leading[np.searchsorted((leading[1:] + leading[:-1]) / 2, values)]
        is_led = abs(values - nearest) <= reach
        result[is_led] = nearest[is_led]

    waiting = np.flatnonzero(~is_led)
    waiting = waiting[np.argsort(values[waiting])]
    while len(waiting):
        ordered = values[waiting]
        # The cluster with the most members goes first, so that no stray value pulls it apart.
        counts = np.searchsorted(ordered, ordered + reach, "right") - np.searchsorted(ordered, ordered - reach)
        middle = np.median(ordered[abs(ordered - ordered[counts.argmax()]) <= reach])
        is_member = abs(ordered - middle) <= reach
        result[waiting[is_member]] = middle
        waiting = waiting[~is_member]
    return result


def tidied(boxes: Boxes, types: Ints, leads: Bools, reach: float = USUAL_REACH) -> Boxes:
    """Returns the boxes with one size for each type, and with their middles in straight rows and columns.

    Args:
        leads: The boxes that the others follow, and that stay as they are.
        reach: Metres that a middle may move each way, and that a change of size may move an edge.
    """
    sizes = bx.sizes(boxes)
    middles = bx.centres(boxes)
    for axis in (0, 1):
        for members in group_indices(types):
            sizes[members, axis] = snapped(sizes[members, axis], 2 * reach, leads[members])
        middles[:, axis] = snapped(middles[:, axis], reach, leads)
    return bx.around(middles, sizes)


def parts_beside(joined: Boxes, drawn: Boxes) -> list[Boxes]:
    """Returns the windows that remain to the left and the right when one of several joined windows is drawn.

    They get the height of the drawn one. If `joined` was only a poor outline of that window, none remains.
    """
    is_wider = bx.sizes(joined)[0] >= JOINED_WIDTH_FACTOR * bx.sizes(drawn)[0]
    if not is_wider or bx.overlap(joined, drawn) < LEAST_INSIDE * bx.areas(drawn):
        return []
    left, bottom, right, top = drawn
    parts = [
        np.array([joined[0], bottom, left - PIER_WIDTH, top]),
        np.array([right + PIER_WIDTH, bottom, joined[2], top]),
    ]
    return [part for part in parts if bx.sizes(part)[0] >= NARROWEST_PART]
