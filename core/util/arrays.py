"""Names for the kinds of array, and two helpers for groups of indices."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: Of any width: geometry is float64, while pictures and networks work in float32.
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
#: uint8, (height, width, RGB or RGBA), top row first.
Pixels: TypeAlias = NDArray[np.uint8]
#: (n, 4) as x0, y0, x1, y1. In a picture, pixel (0, 0) spans 0..1 and y points down.
Boxes: TypeAlias = Floats


def group_indices(keys: Floats | Ints) -> list[Ints]:
    """Returns the indices of each distinct key, from the lowest key up."""
    if not len(keys):
        return []
    order = np.argsort(keys, kind="stable")
    group_starts = np.flatnonzero(np.diff(keys[order])) + 1
    return np.split(order, group_starts)


def ranks_within(counts: Ints) -> Ints:
    """Counts from 0 within each of several groups of these sizes: sizes 2 and 3 give 0, 1, 0, 1, 2."""
    group_starts = np.cumsum(counts) - counts
    return np.arange(counts.sum()) - np.repeat(group_starts, counts)
