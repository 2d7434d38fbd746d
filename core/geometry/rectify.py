"""Resamples a wall's textures into one upright picture at a known scale."""

import itertools

import cv2
import numpy as np

from ..model import Texture
from ..util.arrays import Boxes, Floats, Ints, Pixels
from .sampling import MIPMAP_LEVELS, mipmap_levels, sample_points
from .surface import Surface

#: A picture is made in squares of this many pixels, so that each looks only at its own triangles and textures.
BLOCK = 512
#: A wall that overshoots a whole number of pixels by less than this gets no further, empty column or row.
PIXEL_ROUNDING = 1e-3
#: A wall that fills less than this share of a block, as a scan's does, is read only at its own pixels.
_SPARSE_SHARE = 0.6
#: OpenCV draws triangles in fixed point, with this many bits after the point.
_SUBPIXEL_BITS = 6
_RGB_CHANNELS = 3


class _UvMaps:
    """The affine maps from a block's pixels to the UVs of some triangles, in float32.

    Args:
        to_uv: (n, 3, 2): each triangle's map from the wall's metres.
        first_centre: The middle of the block's top left pixel on the wall.
        pixel_step: As for `_fill_block`.
    """

    def __init__(self, to_uv: Floats, first_centre: Floats, pixel_step: Floats) -> None:
        self._per_column = (to_uv[:, 0] * pixel_step[0]).astype(np.float32)
        self._per_row = (to_uv[:, 1] * pixel_step[1]).astype(np.float32)
        self._at_first_pixel = (first_centre @ to_uv[:, :2] + to_uv[:, 2]).astype(np.float32)

    def at(self, triangles: Ints, x: Ints, y: Ints) -> list[Floats]:
        """Returns the u and the v of some pixels, given the triangle at each. `x` and `y` may broadcast."""
        # NumPy would otherwise widen the indices anew for each look-up.
        indices = triangles.astype(np.intp)
        columns = x.astype(np.float32)
        rows = y.astype(np.float32)
        coordinates = []
        # One coordinate at a time, since NumPy is slow along an axis of two.
        for axis in range(2):
            values = self._per_column[:, axis].take(indices) * columns
            values += self._per_row[:, axis].take(indices) * rows
            values += self._at_first_pixel[:, axis].take(indices)
            coordinates.append(values)
        return coordinates


def rectify(surface: Surface, box: Boxes, width: int, height: int) -> Pixels:
    """Returns the part of the wall inside `box` (in metres, y up) as RGBA, transparent where there is no wall."""
    left, bottom, right, top = box
    picture = np.zeros((height, width, 4), np.uint8)
    pixel_step = np.array([(right - left) / width, (bottom - top) / height])
    for y, x in itertools.product(range(0, height, BLOCK), range(0, width, BLOCK)):
        top_left = np.array([left, top]) + pixel_step * (x, y)
        _fill_block(surface, picture[y : y + BLOCK, x : x + BLOCK], top_left, pixel_step)
    return picture


def rectify_wall(surface: Surface, pixels_per_metre: float) -> Pixels:
    """Returns the whole wall as RGBA. The wall's origin is the picture's bottom left corner."""
    width, height = np.ceil(surface.wall.size * pixels_per_metre - PIXEL_ROUNDING).astype(int)
    return rectify(surface, np.array([0, 0, width, height]) / pixels_per_metre, width, height)


def _fill_block(surface: Surface, block: Pixels, top_left: Floats, pixel_step: Floats) -> None:
    """Paints the wall into one block of a picture.

    Args:
        top_left: The block's corner on the wall, in metres.
        pixel_step: Metres along the wall's x and y for one pixel to the right and one down.
    """
    height, width = block.shape[:2]
    bottom_right = top_left + pixel_step * (width, height)
    rows = surface.near(np.array([top_left[0], bottom_right[1], bottom_right[0], top_left[1]]))
    if not len(rows):
        return
    first_centre = top_left + pixel_step / 2
    triangle_at = rasterise((surface.flat[rows] - first_centre) / pixel_step, width, height)
    is_on_wall = triangle_at >= 0
    uv_maps = _UvMaps(surface.to_uv[rows], first_centre, pixel_step)

    # A texture much sharper than the picture is read from a mipmap, or its bricks would alias.
    levels = mipmap_levels(surface.densities[rows, 1] * abs(pixel_step).min())
    mipmap_of = surface.texture_of[rows] * MIPMAP_LEVELS + levels
    if (mipmap_of == mipmap_of[0]).all() and np.count_nonzero(is_on_wall) >= _SPARSE_SHARE * is_on_wall.size:
        u, v = uv_maps.at(triangle_at, np.arange(width), np.arange(height)[:, None])
        colours = surface.store.sample(*_texture_and_level(surface, mipmap_of[0]), u, v)
        cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), is_on_wall.view(np.uint8), block)
    else:
        block[:] = _pixel_by_pixel(surface, triangle_at, uv_maps, mipmap_of)


def _pixel_by_pixel(surface: Surface, triangle_at: Ints, uv_maps: _UvMaps, mipmap_of: Ints) -> Pixels:
    """Returns a block as RGBA, reading each mipmap only at the pixels that show it. `mipmap_of` is by triangle."""
    height, width = triangle_at.shape
    on_wall = np.flatnonzero(triangle_at >= 0)
    mipmaps = mipmap_of.take(triangle_at.take(on_wall))
    # NumPy moves a pixel far more quickly as one number than as four.
    packed = np.zeros(height * width, np.uint32)
    for mipmap in set(mipmap_of.tolist()):
        pixels = on_wall[mipmaps == mipmap]
        if not len(pixels):
            continue
        y = pixels // width
        u, v = uv_maps.at(triangle_at.take(pixels), pixels - y * width, y)
        colours = sample_points(surface.store, *_texture_and_level(surface, mipmap), u, v)
        packed[pixels] = cv2.cvtColor(colours[None], cv2.COLOR_RGB2RGBA).view(np.uint32).ravel()
    return packed.view(np.uint8).reshape(height, width, 4)


def _texture_and_level(surface: Surface, mipmap: int) -> tuple[Texture, int]:
    """Returns what a mipmap's number stands for."""
    texture_index, level = divmod(int(mipmap), MIPMAP_LEVELS)
    return surface.building.textures[texture_index], level


def rasterise(triangles: Floats, width: int, height: int) -> Ints:
    """Returns the index of the last of (n, 3, 2) triangles that covers each pixel, or -1."""
    triangle_at = np.full((height, width), -1, np.int32)
    fixed_point = np.round(triangles * 2**_SUBPIXEL_BITS).astype(np.int32)
    for index, triangle in enumerate(fixed_point):
        cv2.fillConvexPoly(triangle_at, triangle, index, cv2.LINE_8, _SUBPIXEL_BITS)
    return triangle_at


def fill_holes(picture: Pixels) -> Pixels:
    """Returns an RGB or RGBA picture as RGB, in which each transparent pixel repeats the nearest opaque one."""
    if picture.shape[2] == _RGB_CHANNELS:
        return np.ascontiguousarray(picture)
    is_hole = picture[..., 3] == 0
    if np.count_nonzero(is_hole) in (0, is_hole.size):
        return cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)
    # OpenCV numbers the opaque pixels from 1, in the order in which NumPy lists them.
    _, nearest = cv2.distanceTransformWithLabels(is_hole.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return picture[~is_hole, :3][nearest - 1]
