"""Turns a SAM2 mask into a box and a clean shape: a rectangle, an arch, an ellipse or a parallelogram."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats

#: A shape in the unit square, with y pointing down.
RECTANGLE = bx.corners(np.array([0.0, 0, 1, 1]))
#: Shapes are compared with a mask on a square grid of this side.
GRID = 48
#: A mask's box holds the rows and columns that are this full, as a share of the fullest. That is high for a rectangle,
#: to be unmoved by ragged edges, and low for a curve, which ends in a thin cap.
RECTANGLE_FILL = 0.3
CURVE_FILL = 0.08
#: Another shape wins if it misses under this share of what the nearest rectangle misses, and under this of the box.
BETTER_FIT = 0.6
WORST_FIT = 0.07
#: Segments in a half circle.
ARC_SEGMENTS = 12


def mask_box(is_inside: Bools, least_fill: float = RECTANGLE_FILL) -> Boxes:
    """Returns the box, in its own pixels, of a mask that is not empty."""
    spans = []
    for profile in (is_inside.sum(axis=0), is_inside.sum(axis=1)):
        filled = np.flatnonzero(profile >= least_fill * profile.max())
        spans.append((filled[0], filled[-1] + 1))
    return np.array(spans, dtype=float).T.ravel()


def _round_arch(rise: float) -> Floats:
    """Makes a rectangle whose top is half an ellipse, which takes the share `rise` of its height."""
    angles = np.linspace(np.pi, 0, ARC_SEGMENTS + 1)
    arc = np.column_stack([(1 + np.cos(angles)) / 2, rise * (1 - np.sin(angles))])
    return np.vstack([arc, (1, 1), (0, 1)])


def _pointed_arch(rise: float) -> Floats:
    """Makes a rectangle whose top is two arcs that meet in a point, and take the share `rise` of its height."""
    angles = np.linspace(0, np.pi / 3, ARC_SEGMENTS // 2 + 1)
    left = np.column_stack([1 - np.cos(angles), rise * (1 - np.sin(angles) / np.sin(np.pi / 3))])
    right = left[-2::-1] * (-1, 1) + (1, 0)
    return np.vstack([left, right, (1, 1), (0, 1)])


def _ellipse(squareness: float = 1) -> Floats:
    """Makes an ellipse, or with a `squareness` above 1 a rectangle with rounded corners."""
    angles = np.linspace(0, 2 * np.pi, 2 * ARC_SEGMENTS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return (np.sign(circle) * abs(circle) ** (1 / squareness) + 1) / 2


def _parallelograms(shear: float) -> Iterator[Floats]:
    """Makes the two with upright sides and the two with level ones, whose other sides slant by this share."""
    slanted = np.array([(0, shear), (1, 0), (1, 1 - shear), (0, 1)])
    mirrored = (slanted * (-1, 1) + (1, 0))[::-1]
    for shape in (slanted, mirrored):
        yield shape
        yield shape[::-1, ::-1]


def _rasterised(shapes: list[Floats]) -> Floats:
    """Returns the share of each grid cell that each shape covers, as (n, GRID * GRID)."""
    fine = 4 * GRID
    pictures = [
        cv2.fillPoly(np.zeros((fine, fine), np.float32), [np.round(shape * (fine - 1)).astype(np.int32)], 1)
        for shape in shapes
    ]
    return np.array([cv2.resize(picture, (GRID, GRID), interpolation=cv2.INTER_AREA).ravel() for picture in pictures])


@cache
def _other_shapes() -> tuple[list[Floats], Floats]:
    """Returns every shape that is not a rectangle, and the same rasterised."""
    shapes = [_ellipse()]
    shapes += [_round_arch(rise) for rise in (0.12, 0.17, 0.23, 0.3, 0.38, 0.48, 0.6, 0.8)]
    shapes += [_pointed_arch(rise) for rise in (0.2, 0.28, 0.38, 0.5, 0.62)]
    shapes += [shape for shear in (0.14, 0.2, 0.28) for shape in _parallelograms(shear)]
    return shapes, _rasterised(shapes)


@cache
def _blurred_rectangles() -> Floats:
    """Returns what a rectangle can look like in a mask, rasterised: blur rounds its corners."""
    return _rasterised([RECTANGLE, _ellipse(squareness=5), _ellipse(squareness=3), _ellipse(squareness=2)])


def fit_shape(is_inside: Bools) -> Floats | None:
    """Returns the clean shape of a mask within its `mask_box` at `CURVE_FILL`, or None if it is a rectangle."""
    x0, y0, x1, y1 = mask_box(is_inside, CURVE_FILL).astype(int)
    cut = is_inside[y0:y1, x0:x1].astype(np.float32)
    # Mullions and tracery leave notches in a mask. Filling each row between its ends takes out those that reach up.
    cut = np.minimum(np.maximum.accumulate(cut, axis=1), np.maximum.accumulate(cut[:, ::-1], axis=1)[:, ::-1])
    seen = cv2.resize(cut, (GRID, GRID), interpolation=cv2.INTER_AREA).ravel()
    shapes, templates = _other_shapes()
    misses = abs(templates - seen).mean(axis=1)
    rectangle_miss = abs(_blurred_rectangles() - seen).mean(axis=1).min()
    if misses.min() > min(BETTER_FIT * rectangle_miss, WORST_FIT):
        return None
    return shapes[misses.argmin()]


def stretched(shape: Floats, box: Boxes) -> Floats:
    """Returns a shape in the unit square as an outline that fills `box`."""
    return box[:2] + shape * bx.sizes(box)
