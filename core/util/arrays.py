"""Names for the kinds of array, and grouping by one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Bools: TypeAlias = NDArray[np.bool_]
#: uint8, (height, width, RGB or RGBA), top row first.
Pixels: TypeAlias = NDArray[np.uint8]
#: (n, 4) as x0, y0, x1, y1. In a picture, pixel (0, 0) spans 0..1 and y points down.
Boxes: TypeAlias = Floats


def group_indices(keys: Floats | Ints) -> list[Ints]:
    """The indices of each distinct key, from the lowest key up."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
