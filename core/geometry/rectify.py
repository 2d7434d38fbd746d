"""Resamples a wall's textures into one upright picture at a known scale."""

import itertools

import cv2
import numpy as np

from ..model import Texture
from ..util.arrays import Bools, Boxes, Floats, Ints, Pixels
from .sampling import MIPMAP_LEVELS, mipmap_levels, sample_points
from .surface import Surface
from .textures import TextureStore

#: A picture is made in squares of this many pixels, so that each looks only at its own triangles and textures.
BLOCK = 512
#: A wall that overshoots a whole number of pixels by less than this gets no further, empty column or row.
PIXEL_ROUNDING = 1e-3
#: A texture that fills less than this share of a block, as on a scan, is read only at the pixels that show it.
_SPARSE_SHARE = 0.6
#: OpenCV draws triangles in fixed point, with this many bits after the point.
_SUBPIXEL_BITS = 6
_RGB_CHANNELS = 3
_ROW_AT, _COLUMN_AT = np.indices((BLOCK, BLOCK), np.float32)


class _UvMaps:
    """Gives the u and the v of a block's pixels, in float32, by the affine map of the triangle at each.

    Args:
        to_uv: (n, 3, 2): each triangle's map from the wall's metres.
        triangle_at: Each pixel's triangle.
        first_centre: The middle of the top left pixel on the wall.
        pixel_step: As for `_fill_block`.
    """

    def __init__(self, to_uv: Floats, triangle_at: Ints, first_centre: Floats, pixel_step: Floats) -> None:
        self._triangle_at = triangle_at
        self._per_column = (to_uv[:, 0] * pixel_step[0]).astype(np.float32)
        self._per_row = (to_uv[:, 1] * pixel_step[1]).astype(np.float32)
        self._at_first_pixel = (first_centre @ to_uv[:, :2] + to_uv[:, 2]).astype(np.float32)

    def everywhere(self) -> list[Floats]:
        """Returns a grid of u and a grid of v."""
        height, width = self._triangle_at.shape
        return self._at(self._triangle_at, _COLUMN_AT[0, :width], _ROW_AT[:height, :1])

    def inside(self, mask: Bools) -> list[Floats]:
        """Returns a list of u and a list of v, for the pixels in `mask`."""
        height, width = mask.shape
        return self._at(self._triangle_at[mask], _COLUMN_AT[:height, :width][mask], _ROW_AT[:height, :width][mask])

    def _at(self, triangles: Ints, columns: Floats, rows: Floats) -> list[Floats]:
        coordinates = []
        # One coordinate at a time, since NumPy is slow along an axis of two.
        for axis in range(2):
            values = self._per_column[:, axis].take(triangles) * columns
            values += self._per_row[:, axis].take(triangles) * rows
            values += self._at_first_pixel[:, axis].take(triangles)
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
    # NumPy would otherwise widen the indices anew for each look-up.
    triangle_at = rasterise((surface.flat[rows] - first_centre) / pixel_step, width, height).astype(np.intp)
    is_on_wall = triangle_at >= 0
    uv_maps = _UvMaps(surface.to_uv[rows], triangle_at, first_centre, pixel_step)

    # A texture much sharper than the picture is read from a mipmap, or its bricks would alias.
    levels = mipmap_levels(surface.densities[rows, 1] * abs(pixel_step).min())
    mipmaps, mipmap_of = np.unique(surface.texture_of[rows] * MIPMAP_LEVELS + levels, return_inverse=True)
    for index, mipmap in enumerate(mipmaps.tolist()):
        texture_index, level = divmod(mipmap, MIPMAP_LEVELS)
        shows_it = is_on_wall if len(mipmaps) == 1 else (mipmap_of == index).take(triangle_at) & is_on_wall
        _paint(block, shows_it, surface.store, surface.building.textures[texture_index], level, uv_maps)


def _paint(block: Pixels, mask: Bools, store: TextureStore, texture: Texture, level: int, uv_maps: _UvMaps) -> None:
    """Gives the pixels of an RGBA block that are in `mask` their colours from a texture's mipmap."""
    count = np.count_nonzero(mask)
    if count >= _SPARSE_SHARE * mask.size:
        colours = store.sample(texture, level, *uv_maps.everywhere())
        cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), mask.view(np.uint8), block)
    elif count:
        colours = sample_points(store, texture, level, *uv_maps.inside(mask))
        opaque = cv2.cvtColor(colours[None], cv2.COLOR_RGB2RGBA)
        # NumPy moves a pixel far more quickly as one number than as four.
        block.view(np.uint32)[..., 0][mask] = opaque.view(np.uint32).ravel()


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
