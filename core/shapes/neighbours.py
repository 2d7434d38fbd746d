"""Finds the boxes in space that meet, without comparing all with all."""

import numpy as np

from ..util.arrays import Floats, Ints

#: Up to this many pairs, comparing them all is quicker than dividing the boxes further.
PAIRS_AT_ONCE = 16_384


def meeting_pairs(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> tuple[Ints, Ints]:
    """Returns the indices of each box and other box that touch or overlap, in no particular order.

    The first set is halved again and again, as in a k-d tree, and each half keeps only the other boxes near it.

    Args:
        low, high: (n, d) corners of the first set of axis-aligned boxes. One that is not finite meets nothing.
        other_low, other_high: (m, d) corners of the second set.
    """
    finite = np.flatnonzero(np.isfinite(low + high).all(axis=1))
    # With a row for each axis, since NumPy is slow along short rows.
    bounds = np.stack([low.T, high.T])
    other_bounds = np.stack([other_low.T, other_high.T])
    pairs = [np.zeros((2, 0), int)]
    waiting = [(finite, np.arange(len(other_low)))] if len(finite) else []
    while waiting:
        group, candidates = waiting.pop()
        group_bounds = bounds[:, :, group]
        lowest = group_bounds[0].min(axis=1, keepdims=True)
        highest = group_bounds[1].max(axis=1, keepdims=True)
        candidate_bounds = other_bounds[:, :, candidates]
        is_near = ((candidate_bounds[0] <= highest) & (candidate_bounds[1] >= lowest)).all(axis=0)
        candidates = candidates[is_near]
        if len(group) == 1 or len(group) * len(candidates) <= PAIRS_AT_ONCE:
            rows, columns = _compare_all(group_bounds, candidate_bounds[:, :, is_near])
            pairs.append(np.stack([group[rows], candidates[columns]]))
        else:
            longest_axis = (highest - lowest).argmax()
            in_order = group[np.argsort(group_bounds[0, longest_axis])]
            waiting += [(half, candidates) for half in np.array_split(in_order, 2)]
    indices, other_indices = np.hstack(pairs)
    return indices, other_indices


def _compare_all(bounds: Floats, other_bounds: Floats) -> tuple[Ints, ...]:
    """Returns the indices of the pairs that meet, given (low or high, axis, box) arrays."""
    meets = np.ones((bounds.shape[2], other_bounds.shape[2]), bool)
    for axis in range(bounds.shape[1]):
        meets &= bounds[0, axis, :, None] <= other_bounds[1, axis]
        meets &= bounds[1, axis, :, None] >= other_bounds[0, axis]
    return np.nonzero(meets)
