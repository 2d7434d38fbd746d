"""Lays pictures out on atlas pages."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..util.arrays import Pixels

PAGE = 2048
#: Pixels around each crop that go on as the wall does, so that filtering at its edge shows no neighbour.
GUTTER = 2


def shelf_pack(pictures: Sequence[Pixels]) -> Iterator[dict[int, tuple[int, int]]]:
    """For each page, the corner of each picture on it, by its index."""
    page: dict[int, tuple[int, int]] = {}
    x = y = shelf = 0
    for index in sorted(range(len(pictures)), key=lambda index: -len(pictures[index])):
        height, width = pictures[index].shape[:2]
        if x + width > PAGE:
            x, y, shelf = 0, y + shelf, 0
        if y + height > PAGE:
            yield page
            page, x, y, shelf = {}, 0, 0, 0
        page[index] = x, y
        x, shelf = x + width, max(shelf, height)
    if page:
        yield page


def pasted(placed: Sequence[tuple[Pixels, tuple[int, int]]], fill: int, *, powers_of_two: bool = False) -> Pixels:
    """The smallest page that holds each picture at its corner."""
    extent = np.max([(y + picture.shape[0], x + picture.shape[1]) for picture, (x, y) in placed], axis=0)
    extent = 2 ** np.ceil(np.log2(extent)).astype(int) if powers_of_two else extent
    page = np.full((*extent, placed[0][0].shape[2]), fill, np.uint8)
    for picture, (x, y) in placed:
        page[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return page
