"""A wall as detection sees it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.repeats import Pattern
from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints, Pixels


@dataclass(frozen=True)
class Repeats:
    """Where a wall shows images that its building repeats."""

    #: (n, 3, 2): all the wall's triangles in its picture's pixels, from the back to the front.
    triangles: Floats
    #: (n, 3, 2): each one's affine map from those pixels to its UV.
    to_uv: Floats
    #: The indices of the triangles that show each pattern.
    faces: Mapping[Pattern, Ints]


@dataclass(frozen=True, eq=False)
class WallPicture:
    """An upright picture of one wall, with what is known of where it came from."""

    #: RGBA at `PIXELS_PER_METRE`, with alpha marking the wall.
    pixels: Pixels
    #: Texels a metre of the texture that it was made from.
    density: float
    #: Equal for the walls of one building, which share their floors and their window types.
    building: Hashable = None
    #: Metres from the building's foot up to the picture's bottom edge.
    elevation: float = 0
    #: Takes a box in these pixels, a width and a height, and renders that part anew from the texture, as RGBA.
    render: Callable[[Boxes, int, int], Pixels] | None = None
    repeats: Repeats | None = None

    def close_up(self, box: Boxes, width: int, height: int) -> Pixels:
        """Returns the part inside `box` at another size, as sharp as the texture allows."""
        if self.render and self.density > PIXELS_PER_METRE:
            return self.render(box, width, height)
        return resample(self.pixels, box, width, height)


def resample(rgba: Pixels, box: Boxes, width: int, height: int) -> Pixels:
    """Returns the part of a picture inside `box` at another size. It is transparent beyond the picture."""
    step = bx.sizes(box) / (width, height)
    # OpenCV counts from pixel centres, boxes from pixel corners.
    to_source = np.column_stack([np.diag(step), box[:2] + step / 2 - 0.5])
    size = (width, height)
    part = cv2.warpAffine(
        rgba, to_source, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    part[..., 3] = cv2.warpAffine(rgba, to_source, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)[..., 3]
    return part
