"""The two ways to cut the crop that the verifier sees: the window paper's, and our own."""

import cv2
import numpy as np

from ..geometry.rectify import fill_holes
from ..geometry.scale import PIXELS_PER_METRE
from ..networks.verifier import INPUT_SIZE
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Pixels
from .wall_picture import WallPicture

#: The window paper's fixed margin, in pixels.
PAPER_MARGIN = 7
#: Context on each side of a box, as a share of its size.
MARGIN_SHARE = 0.45
#: A crop with so many pixels each way is nearer to the input's size as it is than doubled, and needs no SRIM.
LARGE_ENOUGH = 2 * INPUT_SIZE // 3
#: No side is cut with fewer or more pixels, so that a sliver shows something and a band of glass fits in memory.
SIDES = (8, 2 * INPUT_SIZE)


def paper_crop(picture: Pixels, box: Boxes) -> Pixels:
    """Cuts a box with the window paper's margin, as far as that lies in the picture."""
    with_margin = box + np.array([-1, -1, 1, 1]) * PAPER_MARGIN
    x0, y0, x1, y1 = np.round(bx.clipped(with_margin, picture.shape[1], picture.shape[0])).astype(int)
    return fill_holes(picture[y0:y1, x0:x1])


def context_crop(wall: WallPicture, box: Boxes) -> Pixels:
    """Cuts a box with a margin that scales with it, as sharp as the texture is, and in an even contrast.

    The box lies exactly in the middle, so that the verifier can tell how far its edges are off.
    """
    with_margin = bx.around(bx.centres(box), bx.sizes(box) * (1 + 2 * MARGIN_SHARE))
    zoom = max(wall.density / PIXELS_PER_METRE, 1)
    size = np.round(zoom * bx.sizes(with_margin)).astype(int).clip(*SIDES)
    crop = fill_holes(wall.close_up(with_margin, *size.tolist()))
    fitted = [INPUT_SIZE] * 2 if size.min() >= LARGE_ENOUGH else size.clip(max=INPUT_SIZE).tolist()
    crop = cv2.resize(crop, fitted, interpolation=cv2.INTER_AREA)
    detail = crop.astype(np.float32) - crop.mean(dtype=np.float32)
    return (120 + detail * (55 / (detail.std() + 4))).clip(0, 255).astype(np.uint8)
