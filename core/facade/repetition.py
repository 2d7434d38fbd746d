"""Measures how alike candidates look, and how far their twins in a row or a column vouch for them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints, Pixels

#: A descriptor samples a square grid of this side, over a box that is grown by this factor.
DESCRIPTOR_SIDE = 12
DESCRIPTOR_CONTEXT = 1.6
#: Each candidate is compared with so many of the nearest others, which reach two rows and columns each way.
NEIGHBOURS = 24
#: Two boxes can show the same kind of window if their sides differ by less than this factor.
SIZE_SLACK = 1.25
#: Boxes share a row or a column if their middles differ by less than this share of their size.
ALIGNED_SHARE = 0.25
#: A twin whose middle is within this many pixels of a box's row or column is meant to be exactly on it.
ALIGNMENT_NOISE = 1.5


def describe(picture: Pixels, boxes: Boxes) -> Floats:
    """Returns a unit vector for each box and its surroundings. The dot product of two is their correlation."""
    if not len(boxes):
        return np.zeros((0, DESCRIPTOR_SIDE**2), np.float32)
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY).astype(np.float32), (0, 0), 0.8)
    steps = ((np.arange(DESCRIPTOR_SIDE) + 0.5) / DESCRIPTOR_SIDE - 0.5) * DESCRIPTOR_CONTEXT
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    points = bx.centres(boxes)[:, None] + bx.sizes(boxes)[:, None] * grid - 0.5
    descriptors = map_coordinates(grey, (points[..., 1], points[..., 0]), order=1, mode="nearest")
    descriptors -= descriptors.mean(axis=1, keepdims=True)
    return descriptors / (np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-3)


def have_similar_sizes(first: Boxes, second: Boxes) -> Bools:
    """Tells whether boxes are about as wide and as tall as each other, with NumPy's broadcasting."""
    return (abs(np.log(bx.sizes(first) / bx.sizes(second))) < np.log(SIZE_SLACK)).all(axis=-1)


@dataclass(frozen=True)
class Neighbours:
    """The nearest others of each box on one wall. Every array is (n, k)."""

    indices: Ints
    #: Their correlation with the box, or 0 where their size differs.
    likeness: Floats
    in_same_row: Bools
    in_same_column: Bools

    @staticmethod
    def of(boxes: Boxes, descriptors: Floats) -> "Neighbours":
        """Finds the neighbours of at least one box."""
        middles = bx.centres(boxes)
        ranks = np.arange(1, min(NEIGHBOURS + 1, len(boxes)) + 1)
        _, nearest = KDTree(middles).query(middles, k=ranks)
        indices = nearest[:, 1:]
        correlation = np.einsum("nd,nkd->nk", descriptors, descriptors[indices])
        is_aligned = abs(middles[indices] - middles[:, None]) < ALIGNED_SHARE * bx.sizes(boxes)[:, None]
        return Neighbours(
            indices=indices,
            likeness=correlation.clip(0) * have_similar_sizes(boxes[:, None], boxes[indices]),
            in_same_row=is_aligned[..., 1],
            in_same_column=is_aligned[..., 0],
        )

    def support(self, scores: Floats) -> Floats:
        """Returns, from 0 to 1, how far a likely twin in its row and one in its column vouch for each box."""
        vouching = self.likeness * scores[self.indices]
        from_row = (vouching * self.in_same_row).max(axis=1, initial=0)
        from_column = (vouching * self.in_same_column).max(axis=1, initial=0)
        return (from_row + from_column) / 2

    def aligned_middles(self, boxes: Boxes) -> Floats:
        """Returns each box's middle, averaged with those of the twins that nearly share its row or its column."""
        middles = bx.centres(boxes)
        shifts = middles[self.indices] - middles[:, None]
        votes = self.likeness[..., None] * (abs(shifts) < ALIGNMENT_NOISE)
        return middles + (shifts * votes).sum(axis=1) / (1 + votes.sum(axis=1))
