"""The one test of whether two outlines are the same window.

They are if they lie on the same wall, and their bounding rectangles share enough of the smaller one. Panes that only
touch are different windows. Outlines are (n, 3) in metres, counter-clockwise seen from outside.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..util.arrays import Bools, Boxes, Floats, Ints
from . import boxes as bx
from .neighbours import meeting_pairs
from .on_wall import SAME_WALL, distance_to_wall
from .rings import Rings

#: The share of the smaller window that two must have in common. Neighbours whose edges are a few texels off stay well
#: under it, and a window that was found again half its width away stays well over it.
LEAST_SHARED = 0.25
#: Square metres. A smaller outline is a line or a point, or is seen edge-on, and is the same as nothing.
SMALLEST_AREA = 1e-4


@dataclass(frozen=True)
class Matches:
    """The pairs of outlines that are the same window, with the closest likeness first."""

    #: For each pair, an index into the first list of outlines.
    indices: Ints
    #: For each pair, an index into the second list.
    other_indices: Ints


def is_same_box(boxes: Boxes, others: Boxes, least_shared: float = LEAST_SHARED) -> Bools:
    """Returns whether boxes in one plane are the same window, with NumPy's broadcasting."""
    smaller = np.minimum(bx.areas(boxes), bx.areas(others))
    return bx.overlap(boxes, others) > least_shared * smaller


def all_matches(
    outlines: Sequence[Floats], others: Sequence[Floats], *, unordered: bool = False, least_shared: float = LEAST_SHARED
) -> Matches:
    """Returns every pair of an outline and one of `others` that are the same window.

    Args:
        unordered: `others` are bare sets of points, such as the vertices of a window that the user has modelled. Which
            way they face is then not looked at.
        least_shared: A lower share finds the windows that would merely overlap.
    """
    rings = Rings(outlines)
    other_rings = Rings(others)
    axes = rings.axes()
    low, high = rings.bounds(rings.points)
    reach = abs(axes[:, 2]) * SAME_WALL.depth
    indices, other_indices = meeting_pairs(low - reach, high + reach, *other_rings.bounds(other_rings.points))

    # Each pair is measured along the axes of its first outline, from that outline's middle.
    middles = rings.middles(axes)[indices]
    boxes = bx.around(np.zeros(2), rings.sizes(axes))[indices]
    axes = axes[indices]
    paired = Rings([others[index] for index in other_indices.tolist()])
    local_points = np.einsum("nd,nkd->nk", paired.points - middles[paired.owner], axes[paired.owner, :2])
    other_boxes = np.hstack(paired.bounds(local_points))
    other_normals = None if unordered else other_rings.normals()[other_indices]
    distances = distance_to_wall(paired.middles(axes), other_normals, middles, axes[:, 2])

    has_area = np.minimum(bx.areas(boxes), bx.areas(other_boxes)) > SMALLEST_AREA
    same = np.flatnonzero(is_same_box(boxes, other_boxes, least_shared) & np.isfinite(distances) & has_area)
    # Of two windows one behind the other, the nearer is the better match.
    likeness = bx.iou(boxes[same], other_boxes[same]) - distances[same]
    best_first = same[np.lexsort((other_indices[same], indices[same], -likeness))]
    return Matches(indices=indices[best_first], other_indices=other_indices[best_first])


def best_matches(
    outlines: Sequence[Floats], others: Sequence[Floats], *, unordered: bool = False, least_shared: float = LEAST_SHARED
) -> Ints:
    """Returns, for each outline, the index of the one of `others` that is most nearly the same window, or -1."""
    matches = all_matches(outlines, others, unordered=unordered, least_shared=least_shared)
    matched, first_pairs = np.unique(matches.indices, return_index=True)
    best = np.full(len(outlines), -1)
    best[matched] = matches.other_indices[first_pairs]
    return best


def one_to_one_matches(outlines: Sequence[Floats], others: Sequence[Floats], *, unordered: bool = False) -> Ints:
    """Returns, for each outline, the index of its match or -1, giving each of `others` to its closest match only."""
    matches = all_matches(outlines, others, unordered=unordered)
    pairs = bx.greedy_pairs(matches.indices, matches.other_indices)
    partners = np.full(len(outlines), -1)
    partners[pairs[:, 0]] = pairs[:, 1]
    return partners


def distinct_windows(outlines: Sequence[Floats], *, least_shared: float = LEAST_SHARED) -> Ints:
    """Returns the indices that remain when each outline that repeats an earlier remaining one is dropped."""
    matches = all_matches(outlines, outlines, least_shared=least_shared)
    earlier = np.minimum(matches.indices, matches.other_indices)
    later = np.maximum(matches.indices, matches.other_indices)
    return unsuppressed(len(outlines), earlier[earlier < later], later[earlier < later])


def unsuppressed(count: int, earlier: Ints, later: Ints) -> Ints:
    """Returns which of `count` ranks remain when, of each pair, the earlier removes the later if it remains."""
    remains = np.ones(count, bool)
    order = np.argsort(earlier, kind="stable")
    for winner, loser in zip(earlier[order].tolist(), later[order].tolist(), strict=True):
        if remains[winner]:
            remains[loser] = False
    return np.flatnonzero(remains)
