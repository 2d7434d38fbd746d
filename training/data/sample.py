"""A labelled picture of a wall, and how its labels follow when the picture is warped or covered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import cv2
import numpy as np

from ...core.networks.prompter import MapClass
from ...core.shapes import boxes as bx
from ...core.util.arrays import Bools, Boxes, Floats, Ints, Pixels

#: A box that a new frame leaves less of than this share can no longer be taught.
WHOLE_SHARE = 0.85
#: A box that is covered by more than the first share is doubted, and by more than the second is gone.
DOUBTED_COVER = 0.25
GONE_COVER = 0.85


class Label(IntEnum):
    """What a labelled box is. The first three are the prompter's `KINDS`, in their order."""

    WINDOW = 0
    DOOR = 1
    BALCONY = 2
    #: No box is taught or scored inside it.
    UNSURE = 3
    GLAZING = 4
    HIDDEN = 5
    #: One pane of generated glazing.
    PANE = 6
    #: A whole facade in a view of a street.
    FACADE = 7


def class_bits(*classes: MapClass) -> int:
    """Returns the value of a class map's pixel that may be any of `classes`."""
    return sum(1 << map_class for map_class in classes)


ANY_CLASS = class_bits(*MapClass)
#: What each label paints into the class map. Later ones paint over earlier ones.
_PAINTED_BITS = {
    Label.HIDDEN: class_bits(MapClass.HIDDEN),
    Label.GLAZING: class_bits(MapClass.GLAZING),
    Label.UNSURE: ANY_CLASS,
    Label.DOOR: class_bits(MapClass.DOOR),
    Label.WINDOW: class_bits(MapClass.WINDOW),
    Label.BALCONY: class_bits(MapClass.BALCONY),
}
PLAIN_WALL = class_bits(MapClass.WALL)


@dataclass(frozen=True)
class Sample:
    """A picture with its labelled boxes, and with what each of its pixels may show."""

    #: RGBA, with alpha marking the wall.
    image: Pixels
    boxes: Boxes
    #: A `Label` for each box.
    labels: Ints
    #: (h, w) `class_bits`. A pixel has several bits where the labels do not tell those classes apart.
    class_map: Pixels

    @staticmethod
    def of(
        picture: Pixels,
        boxes: Boxes | Sequence[Sequence[float]] = (),
        labels: Ints | Sequence[int] = (),
        background: int = PLAIN_WALL,
    ) -> "Sample":
        """Makes a sample of an RGB or RGBA picture. `background` gives the class bits outside all boxes."""
        image = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
        if picture.shape == image.shape:
            image[..., 3] = picture[..., 3]
        box_array = np.array(boxes, dtype=float).reshape(-1, 4)
        label_array = np.array(labels, dtype=int)
        class_map = np.full(picture.shape[:2], background, np.uint8)
        for label, bits in _PAINTED_BITS.items():
            for x0, y0, x1, y1 in np.round(box_array[label_array == label]).astype(int).clip(0):
                class_map[y0:y1, x0:x1] = bits
        return Sample(image=image, boxes=box_array, labels=label_array, class_map=class_map)

    def boxes_of(self, *labels: Label) -> Boxes:
        """Returns the boxes that have any of these labels."""
        return self.boxes[np.isin(self.labels, labels)]

    def warped(self, matrix: Floats, width: int, height: int) -> "Sample":
        """Returns the sample under a 2 x 3 affine map. Openings that the new frame cuts become UNSURE."""
        linear = matrix[:, :2]
        # OpenCV counts from pixel centres, boxes from pixel corners.
        shifted = np.column_stack([linear, matrix[:, 2] + linear.sum(axis=1) / 2 - 0.5])
        size = (width, height)
        image = cv2.warpAffine(self.image, shifted, size, borderMode=cv2.BORDER_REPLICATE)
        image[..., 3] = cv2.warpAffine(self.image[..., 3], shifted, size, flags=cv2.INTER_NEAREST)
        class_map = cv2.warpAffine(self.class_map, shifted, size, flags=cv2.INTER_NEAREST, borderValue=ANY_CLASS)

        # A slightly sheared window keeps its own width and height, not those of its bounding box.
        centres = bx.centres(self.boxes) @ linear.T + matrix[:, 2]
        moved = bx.around(centres, bx.sizes(self.boxes) * abs(linear.diagonal()))
        inside = bx.clipped(moved, width, height)
        labels = self._doubting(bx.areas(inside) < WHOLE_SHARE * bx.areas(moved))
        is_seen = bx.areas(inside) > 0
        return Sample(image=image, boxes=inside[is_seen], labels=labels[is_seen], class_map=class_map)

    def resized(self, factor: float) -> "Sample":
        """Returns the sample enlarged `factor` times."""
        old_size = np.array(self.image.shape[1::-1])
        new_size = np.maximum(np.round(old_size * factor), 1).astype(int)
        interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        return Sample(
            image=cv2.resize(self.image, new_size.tolist(), interpolation=interpolation),
            boxes=self.boxes * np.tile(new_size / old_size, 2),
            labels=self.labels,
            class_map=cv2.resize(self.class_map, new_size.tolist(), interpolation=cv2.INTER_NEAREST_EXACT),
        )

    def covered(self, is_covered: Bools, bits: int) -> "Sample":
        """Relabels the pixels that something now covers as `bits`. Boxes under it go, or become UNSURE."""
        spans = np.round(self.boxes).astype(int).clip(0)
        counts = np.array([is_covered[y0 : y1 + 1, x0 : x1 + 1].sum() for x0, y0, x1, y1 in spans])
        shares = counts / (bx.sizes(spans) + 1).prod(axis=1)
        labels = self._doubting(shares > DOUBTED_COVER)
        is_kept = shares < GONE_COVER
        class_map = np.where(is_covered, np.uint8(bits), self.class_map)
        return replace(self, boxes=self.boxes[is_kept], labels=labels[is_kept], class_map=class_map)

    def _doubting(self, is_cut: Bools) -> Ints:
        """Returns the labels with each cut box as UNSURE. What can run along a whole wall stays what it is."""
        is_area = np.isin(self.labels, (Label.GLAZING, Label.HIDDEN, Label.BALCONY))
        return np.where(is_cut & ~is_area, Label.UNSURE, self.labels)
