"""Lays pictures out on atlas pages."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..util.arrays import Boxes, Floats, Pixels

#: Pixels along a page's side. Unity imports a texture of this size without shrinking it.
PAGE = 2048
#: Pixels around each crop that go on as the wall does, so that filtering at its edge shows no neighbour.
GUTTER = 2
#: How the name of a file with several crops starts.
ATLAS_PAGE = "page"


def bounds_of(outlines: Sequence[Floats]) -> Boxes:
    """Returns the box around each of some (n, 2) outlines, of which there is at least one."""
    starts = np.cumsum([0, *map(len, outlines[:-1])])
    points = np.concatenate(outlines)
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def shelf_pack(pictures: Sequence[Pixels]) -> Iterator[dict[int, tuple[int, int]]]:
    """Packs pictures in rows, tallest first. Yields, for each page, the x and y of each picture by its index."""
    corners: dict[int, tuple[int, int]] = {}
    x = y = row_height = 0
    for index in sorted(range(len(pictures)), key=lambda index: -len(pictures[index])):
        height, width = pictures[index].shape[:2]
        if x + width > PAGE:
            y += row_height
            x = row_height = 0
        if y + height > PAGE:
            yield corners
            corners = {}
            x = y = row_height = 0
        corners[index] = (x, y)
        x += width
        row_height = max(row_height, height)
    if corners:
        yield corners


def pasted(placed: Sequence[tuple[Pixels, tuple[int, int]]], fill: int, *, powers_of_two: bool = False) -> Pixels:
    """Returns the smallest page that holds each picture with its top left corner at the given x and y.

    Args:
        fill: The value of every channel between the pictures.
        powers_of_two: Round the page's sides up to powers of two, as game engines prefer.
    """
    height = max(y + picture.shape[0] for picture, (_, y) in placed)
    width = max(x + picture.shape[1] for picture, (x, _) in placed)
    if powers_of_two:
        height = next_power_of_two(height)
        width = next_power_of_two(width)
    first_picture, _ = placed[0]
    page = np.full((height, width, first_picture.shape[2]), fill, np.uint8)
    for picture, (x, y) in placed:
        page[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return page


def next_power_of_two(number: int) -> int:
    """Returns the lowest power of two that is at least `number`."""
    return 2 ** math.ceil(math.log2(number))
