"""The dense map of what a wall shows: plain wall, windows, glazing, doors, balconies, or something that hides it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from ..networks.prompter import STRIDE, MapClass
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats

GLASS = (MapClass.WINDOW, MapClass.GLAZING)


@dataclass(frozen=True)
class FacadeMap:
    """The chance of each `MapClass` in each of the prompter's cells. Off the wall all chances are 0."""

    #: (rows, columns, len(MapClass)).
    chances: Floats

    def chance_of(self, *classes: MapClass) -> Floats:
        """Returns each cell's chance of showing any of these classes."""
        total = np.zeros(self.chances.shape[:2], np.float32)
        for map_class in classes:
            total += self.chances[..., map_class]
        return total

    def enlarged(self, classes: tuple[MapClass, ...], shape: tuple[int, ...]) -> Floats:
        """Returns that chance for each pixel of the wall's picture, which has this `shape`."""
        smooth = cv2.resize(self.chance_of(*classes), None, fx=STRIDE, fy=STRIDE, interpolation=cv2.INTER_LINEAR)
        return smooth[: shape[0], : shape[1]]

    def mean_in(self, boxes: Boxes, *classes: MapClass) -> Floats:
        """Returns the mean chance of these classes in each of (n, 4) boxes, given in pixels."""
        return box_means(self.chance_of(*classes), boxes / STRIDE) if len(boxes) else np.zeros(0)


def box_means(values: Floats, boxes: Boxes) -> Floats:
    """Returns the mean of a 2D array in each of (n, 4) boxes, whose edges may lie between its elements."""
    boxes = bx.clipped(boxes, values.shape[1], values.shape[0])
    corners = bx.corners(boxes)
    sums_up_to = map_coordinates(cv2.integral(values, sdepth=cv2.CV_64F), (corners[..., 1], corners[..., 0]), order=1)
    return sums_up_to @ np.array([1, -1, 1, -1]) / np.maximum(bx.areas(boxes), 1e-9)
