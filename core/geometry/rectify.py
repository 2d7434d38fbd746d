"""Resamples a wall's textures into one upright picture at a known scale."""

import itertools

import cv2
import numpy as np

from ..util.arrays import Boxes, Floats, Pixels
from .surface import Surface

BLOCK = 512
_SUBPIXEL_BITS = 6


def rectify(surface: Surface, box: Boxes, width: int, height: int) -> Pixels:
    """The part of the wall inside `box` (in metres, y up) as RGBA, transparent where there is no wall."""
    picture = np.zeros((height, width, 4), np.uint8)
    pixel = np.array([(box[2] - box[0]) / width, (box[1] - box[3]) / height])
    for top, left in itertools.product(range(0, height, BLOCK), range(0, width, BLOCK)):
        corner = np.array([box[0], box[3]]) + pixel * (left, top)
        _fill_block(surface, picture[top : top + BLOCK, left : left + BLOCK], corner, pixel)
    return picture


def rectify_wall(surface: Surface, pixels_per_metre: float) -> Pixels:
    """The whole wall. Its origin is the picture's bottom left corner."""
    width, height = np.ceil(surface.wall.size * pixels_per_metre - 1e-3).astype(int)
    return rectify(surface, np.array([0, 0, width, height]) / pixels_per_metre, width, height)


def _fill_block(surface: Surface, block: Pixels, corner: Floats, pixel: Floats) -> None:
    """`corner` is the block's top left on the wall, and `pixel` the step to the right and down."""
    height, width = block.shape[:2]
    far = corner + pixel * (width, height)
    rows = surface.near(np.array([corner[0], far[1], far[0], corner[1]]))
    if not len(rows):
        return
    first_centre = corner + pixel / 2
    owner = np.full((height, width), -1, np.int32)
    drawn = np.round((surface.flat[rows] - first_centre) / pixel * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    for index, triangle in enumerate(drawn):
        cv2.fillConvexPoly(owner, triangle, index, cv2.LINE_8, _SUBPIXEL_BITS)
    on_wall = owner >= 0

    maps = surface.to_uv[rows]
    steps, start = (maps[:, :2] * pixel[:, None]).astype(np.float32), (first_centre @ maps[:, :2] + maps[:, 2])
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    u, v = (
        steps[:, 0, axis][owner] * x + steps[:, 1, axis][owner] * y + start[:, axis].astype(np.float32)[owner]
        for axis in (0, 1)
    )
    # A texture much sharper than the picture is read from a halved copy, or its bricks would alias.
    texels_per_pixel = surface.densities[rows, 1] * abs(pixel).min()
    mipmap_level = np.log2(np.clip(texels_per_pixel * 1.3, 1, 1 << 15)).astype(int)
    sources, source_of = np.unique(surface.texture_of[rows] * 16 + mipmap_level, return_inverse=True)
    source_at = source_of[owner]
    for index, source in enumerate(sources.tolist()):
        colours = surface.store.sample(surface.building.textures[source // 16], source % 16, u, v)
        cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), ((source_at == index) & on_wall).view(np.uint8), block)


def fill_holes(rgba: Pixels) -> Pixels:
    """RGB in which every pixel off the wall repeats the nearest one on it."""
    if rgba.shape[2] == 3:
        return np.ascontiguousarray(rgba)
    off_wall = rgba[..., 3] == 0
    if np.count_nonzero(off_wall) in (0, off_wall.size):
        return cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
    _, nearest = cv2.distanceTransformWithLabels(
        off_wall.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return rgba[~off_wall, :3][nearest - 1]
