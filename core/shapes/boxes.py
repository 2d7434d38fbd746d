"""Arithmetic on axis-aligned boxes."""

import numpy as np

from ..util.arrays import Boxes, Floats, Ints


def sizes(boxes: Boxes) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Boxes) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Boxes) -> Floats:
    return np.maximum(sizes(boxes), 0).prod(axis=-1)


def around(middle: Floats, size: Floats) -> Boxes:
    return np.concatenate([middle - size / 2, middle + size / 2], axis=-1)


def bounds(points: Floats) -> Boxes:
    """The box of each (..., n, 2) set of points."""
    return np.concatenate([points.min(axis=-2), points.max(axis=-2)], axis=-1)


def corners(boxes: Boxes) -> Floats:
    """(..., 4, 2), counter-clockwise from (x0, y0) when y points up."""
    return boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def clipped(boxes: Boxes, width: float, height: float) -> Boxes:
    return np.clip(boxes, 0, [width, height, width, height])


def overlap(a: Boxes, b: Boxes) -> Floats:
    """Shared area, with NumPy's broadcasting: pass `a[:, None], b[None]` for all pairs."""
    extent = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.maximum(extent, 0).prod(axis=-1)


def iou(a: Boxes, b: Boxes) -> Floats:
    shared = overlap(a, b)
    return shared / np.maximum(areas(a) + areas(b) - shared, 1e-12)


def pair_up(a: Boxes, b: Boxes, least_iou: float) -> Ints:
    """(n, 2) indices that pair boxes of `a` and `b` one to one, best overlap first."""
    table = iou(a[:, None], b[None])
    options = np.argwhere(table >= least_iou)
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for i, j in options[np.argsort(-table[tuple(options.T)], kind="stable")].tolist():
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return np.array(list(pairs.items()), dtype=int).reshape(-1, 2)
