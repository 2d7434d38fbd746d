"""Reads colours from textures at scattered points."""

import math

import numpy as np

from ..model import Texture
from ..util.arrays import Floats, Ints, Pixels
from .textures import TextureStore

#: The next mipmap is read once a pixel covers 2 / 1.3 texels, and not only at 2, since fine patterns alias before that.
MIPMAP_BIAS = 1.3
#: No texture can be halved more often than this.
MIPMAP_LEVELS = 16
#: OpenCV samples grids with sides under 32,767, so a list of points is folded into rows of this length.
ROW_LENGTH = 1024


def mipmap_levels(texels_per_pixel: Floats) -> Ints:
    """Returns how often a texture should be halved before it is read at each of these rates."""
    return np.log2(np.clip(texels_per_pixel * MIPMAP_BIAS, 1, 2 ** (MIPMAP_LEVELS - 1))).astype(int)


def sample_points(store: TextureStore, texture: Texture, mipmap_level: int, u: Floats, v: Floats) -> Pixels:
    """Returns the texture's RGB colour at each of n points, as (n, 3)."""
    colours = store.sample(texture, mipmap_level, _in_rows(u), _in_rows(v))
    return colours.reshape(-1, 3)[: len(u)]


def _in_rows(values: Floats) -> Floats:
    """Folds a list of numbers into a float32 grid, whose last row is filled up with zeros."""
    grid = np.zeros((math.ceil(len(values) / ROW_LENGTH), ROW_LENGTH), np.float32)
    grid.ravel()[: len(values)] = values
    return grid
