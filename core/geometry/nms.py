"""Non-maximum suppression (NMS): removes the weaker of two boxes that show the same thing."""

import numpy as np
import shapely

from ..shapes.same_window import LEAST_SHARED, is_same_box, unsuppressed
from ..util.arrays import Boxes, Floats, Ints


def touching(a: Boxes, b: Boxes) -> Ints:
    """Returns (2, n) indices into `a` and `b` of the pairs that meet, found without comparing all with all."""
    return shapely.STRtree(shapely.box(*b.T)).query(shapely.box(*a.T))


def non_max_suppression(boxes: Boxes, scores: Floats, most: float = LEAST_SHARED) -> Ints:
    """Returns the ascending indices that remain when the weaker of two boxes that share too much is removed.

    Args:
        most: The share of the smaller box that two may have in common.
    """
    strongest_first = np.argsort(-scores, kind="stable")
    ranked = boxes[strongest_first]
    stronger, weaker = touching(ranked, ranked)
    clashes = (stronger < weaker) & is_same_box(ranked[stronger], ranked[weaker], most)
    return np.sort(strongest_first[unsuppressed(len(boxes), stronger[clashes], weaker[clashes])])
