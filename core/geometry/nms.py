"""Finds boxes that meet, and removes duplicates."""

import numpy as np
import shapely

from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints


def touching(a: Boxes, b: Boxes) -> Ints:
    """(2, n) indices of the pairs that meet, found without comparing all with all."""
    return shapely.STRtree(shapely.box(*b.T)).query(shapely.box(*a.T))


def non_max_suppression(boxes: Boxes, scores: Floats, most: float = 0.25) -> Ints:
    """The indices that remain when, of two boxes that share over `most` of the smaller, the weaker one goes."""
    first, second = touching(boxes, boxes)
    smaller = np.minimum(bx.areas(boxes[first]), bx.areas(boxes[second]))
    clash = (first != second) & (bx.overlap(boxes[first], boxes[second]) > most * smaller)
    rank = np.argsort(np.argsort(-scores, kind="stable"))
    stronger_first = clash & (rank[first] < rank[second])
    alive = np.ones(len(boxes), dtype=bool)
    for _, strong, weak in sorted(zip(*(v[stronger_first] for v in (rank[first], first, second)), strict=True)):
        alive[weak] &= not alive[strong]
    return np.flatnonzero(alive)
