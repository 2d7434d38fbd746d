"""Lays rectangles out on atlas pages."""

from collections.abc import Iterator

from .arrays import Ints

PAGE = 2048
#: Pixels around each crop that go on as the wall does, so that filtering at its edge shows no neighbour.
GUTTER = 2


def shelves(sizes: Ints) -> Iterator[dict[int, tuple[int, int]]]:
    """For each page, the corner of each rectangle on it, by its index."""
    page: dict[int, tuple[int, int]] = {}
    x = y = shelf = 0
    for index, (width, height) in sorted(enumerate(sizes.tolist()), key=lambda entry: -entry[1][1]):
        if x + width > PAGE:
            x, y, shelf = 0, y + shelf, 0
        if y + height > PAGE:
            yield page
            page, x, y, shelf = {}, 0, 0, 0
        page[index] = x, y
        x, shelf = x + width, max(shelf, height)
    if page:
        yield page
