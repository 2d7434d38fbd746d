"""A labelled picture of a wall."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Floats, Ints, Pixels

WINDOW, DOOR, UNSURE = 0, 1, 2


@dataclass(frozen=True)
class Sample:
    #: RGBA, with alpha marking the wall.
    image: Pixels
    boxes: Boxes
    #: WINDOW, DOOR or UNSURE for each box. Nothing is taught or scored inside an UNSURE one.
    kinds: Ints

    @staticmethod
    def of(rgb: Pixels, boxes: object = (), kinds: object = ()) -> "Sample":
        rgba = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
        return Sample(rgba, np.array(boxes, dtype=float).reshape(-1, 4), np.array(kinds, dtype=int))

    def warped(self, matrix: Floats, width: int, height: int) -> "Sample":
        """The sample under a 2 x 3 affine map. Boxes that the new frame cuts become UNSURE."""
        linear = matrix[:, :2]
        # OpenCV counts from pixel centres, boxes from pixel corners.
        shifted = np.column_stack([linear, matrix[:, 2] + linear.sum(axis=1) / 2 - 0.5])
        image = cv2.warpAffine(self.image, shifted, (width, height), borderMode=cv2.BORDER_REPLICATE)
        image[..., 3] = cv2.warpAffine(self.image[..., 3], shifted, (width, height), flags=cv2.INTER_NEAREST)
        # A slightly sheared window keeps its own width and height, not those of its bounding box.
        moved = bx.around(
            bx.centres(self.boxes) @ linear.T + matrix[:, 2], bx.sizes(self.boxes) * abs(linear.diagonal())
        )
        inside = bx.clipped(moved, width, height)
        kinds = np.where(bx.areas(inside) < 0.85 * bx.areas(moved), UNSURE, self.kinds)
        seen = bx.areas(inside) > 0
        return Sample(image, inside[seen], kinds[seen])

    def resized(self, factor: float) -> "Sample":
        height, width = self.image.shape[:2]
        size = max(1, round(width * factor)), max(1, round(height * factor))
        image = cv2.resize(self.image, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
        return Sample(image, self.boxes * np.tile([size[0] / width, size[1] / height], 2), self.kinds)

    def hidden_by(self, cover: Floats) -> "Sample":
        """Drops the boxes that `cover` (0..1 for each pixel) hides, and doubts those that it hides in part."""
        spans = np.round(self.boxes).astype(int)
        share = np.array([cover[y0 : y1 + 1, x0 : x1 + 1].sum() for x0, y0, x1, y1 in spans])
        share = share / (bx.sizes(spans) + 1).prod(axis=1)
        kinds = np.where(share > 0.25, UNSURE, self.kinds)
        return replace(self, boxes=self.boxes[share < 0.85], kinds=kinds[share < 0.85])
