"""Draws boxes that show no window, for the verifier to learn from."""

import numpy as np
from numpy.random import Generator

from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Floats
from .sample import Label, Sample

#: Random places that are tried for each box.
TRIES = 20


def possible_glass(wall: Sample) -> Boxes:
    """Returns the labelled boxes in which a crop may show a window."""
    return wall.boxes_of(Label.WINDOW, Label.GLAZING, Label.UNSURE)


def random_negatives(rng: Generator, wall: Sample, sizes: Floats) -> Boxes:
    """Returns, for each of (n, 2) sizes, a random box on the wall that touches no glass, where one is found."""
    extent = np.array(wall.image.shape[1::-1])
    sizes = np.minimum(sizes, extent)[:, None]
    middles = sizes / 2 + rng.random((len(sizes), TRIES, 2)) * (extent - sizes)
    tries = bx.around(middles, sizes)
    x, y = np.moveaxis(middles.astype(int), -1, 0)
    is_free = ~bx.overlap(tries[:, :, None], possible_glass(wall)).any(axis=-1) & (wall.image[y, x, 3] > 0)
    first_free = tries[np.arange(len(tries)), is_free.argmax(axis=1)]
    return first_free[is_free.any(axis=1)]
