"""Cuts a wall's picture of any size into tiles, each of which goes through a network in one piece."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..networks.prompter import ALIGN
from ..util.arrays import Bools, Ints, Pixels

#: The side of a tile, in pixels.
TILE = 960
#: Context around each tile. A window belongs to the tile that holds its centre, and is seen whole from there.
HALO = 96
#: No window fits where the wall holds no square of this many pixels. It is half a metre.
SMALLEST_WINDOW = 7


@dataclass(frozen=True)
class Tile:
    """A part of a wall's picture that goes through the network in one piece."""

    picture_number: int
    #: The box of the picture that it answers for.
    owned: Ints
    #: The top left corner of its pixels, which include the halo.
    corner: Ints
    pixels: Pixels


def _spans(is_wall: Bools) -> Iterator[tuple[int, int]]:
    """Divides one axis of a picture among tiles, and leaves out the stretches without wall that exceed a halo."""
    positions = np.flatnonzero(is_wall)
    for run in np.split(positions, np.flatnonzero(np.diff(positions) > HALO) + 1):
        if len(run):
            start = int(run[0])
            end = int(run[-1]) + 1
            # The last tile also owns a rest that its halo would show anyway.
            yield from itertools.pairwise([*range(start, max(end - HALO, start + 1), TILE), end])


def cut_into_tiles(picture_number: int, picture: Pixels) -> Iterator[Tile]:
    """Cuts a picture into tiles, without the space beside a gable, or between the scraps of a scanned wall."""
    alpha = cv2.extractChannel(picture, 3)
    if not cv2.countNonZero(alpha):
        return
    smallest = np.ones((SMALLEST_WINDOW, SMALLEST_WINDOW), np.uint8)
    has_room = cv2.morphologyEx(alpha, cv2.MORPH_OPEN, smallest, borderValue=0)
    for top, bottom in _spans(has_room.any(axis=1)):
        for left, right in _spans(has_room[top:bottom].any(axis=0)):
            x, y, width, height = cv2.boundingRect(has_room[top:bottom, left:right])
            if not width:
                continue
            owned = np.array([left + x, top + y, left + x + width, top + y + height])
            x0, y0, x1, y1 = _with_halo(owned, has_room)
            yield Tile(picture_number, owned=owned, corner=np.array([x0, y0]), pixels=picture[y0:y1, x0:x1])


def _with_halo(owned: Ints, has_room: Pixels) -> Ints:
    """Returns a tile's box grown by as much of the halo as shows any wall. Its corner lies on the coarsest grid."""
    x0, y0, x1, y1 = np.maximum(owned + np.array([-1, -1, 1, 1]) * HALO, 0)
    x, y, width, height = cv2.boundingRect(has_room[y0:y1, x0:x1])
    corner = np.array([x0 + x, y0 + y])
    return np.concatenate([corner // ALIGN * ALIGN, corner + np.array([width, height])])
