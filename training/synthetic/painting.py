"""A canvas measured in metres, and random colours and grain to paint it with."""

import cv2
import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats

Rect = tuple[float, float, float, float]


class Canvas:
    """Float RGB in 0..255, with y pointing down."""

    def __init__(self, width: float, height: float, pixels_per_metre: float, colour: Floats) -> None:
        self.width, self.height, self.scale = width, height, pixels_per_metre
        self.rgb = np.empty((round(height * self.scale), round(width * self.scale), 3), np.float32)
        self.fill((0, 0, width, height), colour)

    def snap(self, rect: Rect) -> tuple[int, int, int, int]:
        """The whole pixels that `fill` paints, which is what makes the labels exact."""
        x0, y0, x1, y1 = rect
        return round(x0 * self.scale), round(y0 * self.scale), round(x1 * self.scale), round(y1 * self.scale)

    def patch(self, rect: Rect) -> Floats:
        x0, y0, x1, y1 = self.snap(rect)
        return self.rgb[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]

    def fill(self, rect: Rect, colour: Floats) -> None:
        x0, y0, x1, y1 = self.snap(rect)
        if x1 > x0 and y1 > y0:
            cv2.rectangle(self.rgb, (x0, y0), (x1 - 1, y1 - 1), colour.tolist(), cv2.FILLED)

    def shade(self, rect: Rect, factor: float) -> None:
        self.patch(rect)[...] *= factor


def grown(rect: Rect, by: float) -> Rect:
    return rect[0] - by, rect[1] - by, rect[2] + by, rect[3] + by


def grain(rng: Generator, shape: tuple[int, ...], cell_x: float, cell_y: float) -> Floats:
    """Smooth noise of unit strength whose blobs measure about `cell_x` by `cell_y` pixels."""
    coarse = rng.standard_normal((int(shape[0] / cell_y) + 2, int(shape[1] / cell_x) + 2), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)


def grey(rng: Generator, low: float, high: float, tint: float = 0.04) -> Floats:
    return rng.uniform(low, high) * (1 + rng.normal(0, tint, 3))


_WALLS = np.array(
    [
        *[(225, 222, 215), (240, 238, 235), (190, 188, 185), (150, 150, 152), (105, 106, 110)],  # render, concrete
        *[(222, 205, 170), (205, 185, 160), (225, 200, 130), (210, 165, 140), (200, 195, 180)],  # stone, plaster
        *[(155, 85, 65), (120, 75, 60), (175, 115, 85), (85, 65, 58)],  # brick, tile
        *[(170, 185, 165), (160, 175, 195), (65, 68, 75)],  # paint, metal
    ],
    dtype=float,
)


def wall_colour(rng: Generator) -> Floats:
    return _WALLS[rng.integers(len(_WALLS))] * grey(rng, 0.85, 1.08, 0.025)
