"""Arithmetic on axis-aligned boxes, given as (..., 4) arrays of x0, y0, x1, y1."""

import numpy as np

from ..util.arrays import Boxes, Floats, Ints

#: An area is divided by at least this, so that two empty boxes have an IoU of 0.
SMALLEST_UNION = 1e-12


def sizes(boxes: Boxes) -> Floats:
    """Returns each box's width and height, as (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Boxes) -> Floats:
    """Returns the x and y of each box's middle, as (..., 2)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Boxes) -> Floats:
    """Returns each box's area, which is 0 for one that is inside out."""
    return np.maximum(sizes(boxes), 0).prod(axis=-1)


def around(middle: Floats, size: Floats) -> Boxes:
    """Returns the boxes that have these (..., 2) middles, widths and heights."""
    return np.concatenate([middle - size / 2, middle + size / 2], axis=-1)


def grown(boxes: Boxes, distance: float) -> Boxes:
    """Returns the boxes with each side moved outward."""
    return boxes + np.array([-1, -1, 1, 1]) * distance


def bounds(points: Floats) -> Boxes:
    """Returns the bounding box of each (..., n, 2) set of points."""
    return np.concatenate([points.min(axis=-2), points.max(axis=-2)], axis=-1)


def corners(boxes: Boxes) -> Floats:
    """Returns each box's corners as (..., 4, 2), counter-clockwise from (x0, y0) when y points up."""
    return boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def clipped(boxes: Boxes, width: float, height: float) -> Boxes:
    """Returns the boxes cut to a picture of this size."""
    return np.clip(boxes, 0, [width, height, width, height])


def overlap(a: Boxes, b: Boxes) -> Floats:
    """Returns the area that two boxes share, with NumPy's broadcasting: pass `a[:, None], b[None]` for all pairs."""
    extent = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.maximum(extent, 0).prod(axis=-1)


def iou(a: Boxes, b: Boxes) -> Floats:
    """Returns the intersection over union of two boxes, broadcasting as `overlap` does."""
    shared = overlap(a, b)
    union = areas(a) + areas(b) - shared
    return shared / np.maximum(union, SMALLEST_UNION)


def pair_up(a: Boxes, b: Boxes, least_iou: float) -> Ints:
    """Returns (n, 2) indices that pair boxes of `a` and `b` one to one, best overlap first."""
    table = iou(a[:, None], b[None])
    in_a, in_b = np.nonzero(table >= least_iou)
    best_first = np.argsort(-table[in_a, in_b], kind="stable")
    return greedy_pairs(in_a[best_first], in_b[best_first])


def greedy_pairs(lefts: Ints, rights: Ints) -> Ints:
    """Goes through candidate pairs in order, and returns as (n, 2) those whose two members are both still free."""
    partners: dict[int, int] = {}
    taken_rights: set[int] = set()
    for left, right in zip(lefts.tolist(), rights.tolist(), strict=True):
        if left not in partners and right not in taken_rights:
            partners[left] = right
            taken_rights.add(right)
    return np.array(list(partners.items()), dtype=int).reshape(-1, 2)
