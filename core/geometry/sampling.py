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


def sample_points(store: TextureStore, texture: Texture, mipmap_level: int, uvs: Floats) -> Pixels:
    """Returns the texture's RGB colour at each of (n, 2) UVs, as (n, 3)."""
    row_count = math.ceil(len(uvs) / ROW_LENGTH)
    grid = np.resize(uvs.astype(np.float32), (row_count, ROW_LENGTH, 2))
    colours = store.sample(texture, mipmap_level, grid[..., 0], grid[..., 1])
    return colours.reshape(-1, 3)[: len(uvs)]
