"""A canvas measured in metres, and the random colours, grain and choices to paint it with."""

from typing import TypeAlias, TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats

#: Left, top, right and bottom, in metres, with y pointing down.
Rect: TypeAlias = tuple[float, float, float, float]
Option = TypeVar("Option")

_WALL_COLOURS = np.array(
    [
        *[(225, 222, 215), (240, 238, 235), (190, 188, 185), (150, 150, 152), (105, 106, 110)],  # render, concrete
        *[(222, 205, 170), (205, 185, 160), (225, 200, 130), (210, 165, 140), (200, 195, 180)],  # stone, plaster
        *[(155, 85, 65), (120, 75, 60), (175, 115, 85), (85, 65, 58)],  # brick, tile
        *[(170, 185, 165), (160, 175, 195), (65, 68, 75)],  # paint, metal
    ],
    dtype=float,
)


class Canvas:
    """A picture of float RGB in 0..255 that is painted in metres. It starts as one `colour`."""

    def __init__(self, width: float, height: float, pixels_per_metre: float, colour: Floats) -> None:
        self.width = width
        self.height = height
        self.scale = pixels_per_metre
        self.rgb = np.empty((round(height * self.scale), round(width * self.scale), 3), np.float32)
        self.fill((0, 0, width, height), colour)

    def snap(self, rect: Rect) -> tuple[int, int, int, int]:
        """Returns the whole pixels that `fill` paints for a rectangle, which is what makes the labels exact."""
        x0, y0, x1, y1 = rect
        return round(x0 * self.scale), round(y0 * self.scale), round(x1 * self.scale), round(y1 * self.scale)

    def patch(self, rect: Rect) -> Floats:
        """Returns a writable view of the rectangle's pixels, as far as they are on the canvas."""
        x0, y0, x1, y1 = self.snap(rect)
        return self.rgb[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]

    def fill(self, rect: Rect, colour: Floats) -> None:
        """Paints a rectangle in one colour."""
        x0, y0, x1, y1 = self.snap(rect)
        if x1 > x0 and y1 > y0:
            cv2.rectangle(self.rgb, (x0, y0), (x1 - 1, y1 - 1), colour.tolist(), cv2.FILLED)

    def shade(self, rect: Rect, factor: float) -> None:
        """Multiplies a rectangle's brightness."""
        self.patch(rect)[...] *= factor


def grown(rect: Rect, by: float) -> Rect:
    """Returns the rectangle with each edge moved outward by so many metres."""
    return rect[0] - by, rect[1] - by, rect[2] + by, rect[3] + by


def chance(rng: Generator, probability: float) -> bool:
    """Returns true with this probability."""
    return rng.random() < probability


def sometimes(rng: Generator, probability: float, low: float, high: float) -> float:
    """Draws a number between `low` and `high` with this probability, and is otherwise 0."""
    return rng.uniform(low, high) if chance(rng, probability) else 0.0


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draws a number between `low` and `high`, with each doubling as likely as any other."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick(rng: Generator, shares: dict[Option, float]) -> Option:
    """Draws one of the keys, each with its share of the total."""
    chances = np.array(list(shares.values()))
    return list(shares)[rng.choice(len(shares), p=chances / chances.sum())]


def grain(rng: Generator, shape: tuple[int, ...], cell_x: float, cell_y: float) -> Floats:
    """Draws smooth noise of unit strength whose blobs measure about `cell_x` by `cell_y` pixels."""
    coarse = rng.standard_normal((int(shape[0] / cell_y) + 2, int(shape[1] / cell_x) + 2), dtype=np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_LINEAR)


def grey(rng: Generator, low: float, high: float, tint: float = 0.04) -> Floats:
    """Draws a colour with a level between `low` and `high`, whose channels differ by about the share `tint`."""
    return rng.uniform(low, high) * (1 + rng.normal(0, tint, 3))


def wall_colour(rng: Generator) -> Floats:
    """Draws the colour of a usual wall material."""
    return _WALL_COLOURS[rng.integers(len(_WALL_COLOURS))] * grey(rng, 0.85, 1.08, 0.025)


def weather(canvas: Canvas, rng: Generator, strength: float = 1.0) -> None:
    """Adds stains, streaks and surface grain."""
    shape = canvas.rgb.shape
    metre = canvas.scale
    stains = grain(rng, shape, 3 * metre, 3 * metre) * rng.uniform(0, 0.06)
    streaks = grain(rng, shape, 0.3 * metre, 3 * metre) * rng.uniform(0, 0.03)
    surface = grain(rng, shape, 0.2 * metre, 0.12 * metre) * rng.uniform(0, 0.05)
    canvas.rgb *= (1 + strength * (stains + streaks + surface))[..., None]
