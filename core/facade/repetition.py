"""Facades repeat. This finds the candidates that look alike."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints, Pixels

SAMPLES = 12
CONTEXT = 1.6
NEIGHBOURS = 24
#: Sizes count as equal within this factor.
SIZE_SLACK = 1.3
TWIN = 0.6


def describe(picture: Pixels, boxes: Boxes) -> Floats:
    """A unit vector for each box and its surroundings. The dot product of two is their correlation."""
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY).astype(np.float32), (0, 0), 0.8)
    steps = ((np.arange(SAMPLES) + 0.5) / SAMPLES - 0.5) * CONTEXT
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    spots = bx.centres(boxes)[:, None] + bx.sizes(boxes)[:, None] * grid - 0.5
    looks = map_coordinates(grey, (spots[..., 1], spots[..., 0]), order=1, mode="nearest")
    looks -= looks.mean(axis=1, keepdims=True)
    return looks / (np.linalg.norm(looks, axis=1, keepdims=True) + 1e-3)


def _same_size(a: Boxes, b: Boxes) -> Bools:
    return (abs(np.log(bx.sizes(a) / bx.sizes(b))) < np.log(SIZE_SLACK)).all(axis=-1)


@dataclass(frozen=True)
class Neighbours:
    """For each box, the nearest others. Every array is (n, k)."""

    index: Ints
    #: Their correlation with the box; 0 where the size differs.
    likeness: Floats
    same_row: Bools
    same_column: Bools

    @staticmethod
    def of(boxes: Boxes, looks: Floats) -> "Neighbours":
        middles = bx.centres(boxes)
        index = KDTree(middles).query(middles, k=np.arange(1, min(NEIGHBOURS + 1, len(boxes)) + 1))[1][:, 1:]
        likeness = np.einsum("nd,nkd->nk", looks, looks[index]).clip(0) * _same_size(boxes[:, None], boxes[index])
        aligned = abs(middles[index] - middles[:, None]) < 0.25 * bx.sizes(boxes)[:, None]
        return Neighbours(index, likeness, aligned[..., 1], aligned[..., 0])

    def support(self, scores: Floats) -> Floats:
        """0 to 1: how far a likely twin in its row, and one in its column, vouch for each box."""
        vouching = self.likeness * scores[self.index]
        return np.mean([(vouching * line).max(axis=1, initial=0) for line in (self.same_row, self.same_column)], axis=0)


def leaders(boxes: Boxes, looks: Floats, scores: Floats, least_likeness: float) -> Ints:
    """For each box, the index of the look-alike that stands for its group."""
    leader = np.arange(len(boxes))
    waiting = np.argsort(-scores, kind="stable")
    while len(waiting):
        first = waiting[0]
        alike = (looks[waiting] @ looks[first] >= least_likeness) & _same_size(boxes[waiting], boxes[first])
        alike[0] = True
        group = waiting[alike]
        # The most ordinary member speaks for the group, not the best.
        leader[group] = group[(looks[group] @ looks[group].mean(axis=0)).argmax()]
        waiting = waiting[~alike]
    return leader


def agreed(boxes: Boxes, near: Neighbours, scores: Floats) -> Boxes:
    """Look-alikes come to one size, and those that nearly share a row or a column come to share it."""
    votes = np.where(near.likeness > TWIN, near.likeness * scores[near.index], 0)
    middles, sizes = bx.centres(boxes), bx.sizes(boxes)
    size_change, shift = sizes[near.index] - sizes[:, None], middles[near.index] - middles[:, None]
    # A larger difference is in the picture, and stays.
    size_votes = votes[..., None] * (abs(size_change) < np.maximum(0.15 * sizes[:, None], 2))
    shift_votes = votes[..., None] * (abs(shift) < 1.5)

    def mean(change: Floats, weights: Floats) -> Floats:
        return (change * weights).sum(axis=1) / (1 + weights.sum(axis=1))

    return bx.around(middles + mean(shift, shift_votes), sizes + mean(size_change, size_votes))
