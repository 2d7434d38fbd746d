"""Names for the kinds of array, and grouping by one."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
#: uint8, (height, width, RGB or RGBA), top row first.
Pixels: TypeAlias = NDArray[Any]
#: (n, 4) as x0, y0, x1, y1. In a picture, pixel (0, 0) spans 0..1 and y points down.
Boxes: TypeAlias = NDArray[Any]


def grouped(keys: Floats) -> list[Ints]:
    """The indices of each distinct key, from the lowest key up."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
