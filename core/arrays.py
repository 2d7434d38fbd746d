"""Names for the array types that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
#: uint8, (height, width, RGB or RGBA), top row first.
Pixels: TypeAlias = NDArray[Any]
#: (n, 4) as x0, y0, x1, y1. In a picture, pixel (0, 0) spans 0..1 and y points down.
Boxes: TypeAlias = NDArray[Any]
