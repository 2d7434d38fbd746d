"""Cuts each window's picture from its wall, and writes the pictures singly or packed on atlas pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import boxes as bx
from ..arrays import Floats, Ints, Pixels
from ..formats.pictures import encode_png
from ..model import Window
from .rectify import rectify, without_holes
from .surface import Surface

PAGE = 2048
#: Pixels of the real wall around each crop, so that filtering at its edge matches the wall.
GUTTER = 2
#: A crop is filtered twice, here and in the renderer. Two pixels a texel keep that from blurring it.
PIXELS_PER_TEXEL = 2


def _on_wall(surface: Surface, window: Window) -> Floats:
    return (window.outline - surface.wall.origin) @ surface.wall.axes[:2].T


def _crop_size(surface: Surface, window: Window) -> Ints:
    """Width and height with the gutter."""
    box = bx.bounds(_on_wall(surface, window))
    density = surface.densities[surface.near(box), 0].max() * PIXELS_PER_TEXEL
    return np.clip(np.ceil(bx.sizes(box) * density), 2, PAGE - 2 * GUTTER).astype(int) + 2 * GUTTER


def _cut(surface: Surface, window: Window, size: Ints) -> tuple[Pixels, Floats]:
    """The crop, and the outline in its pixels."""
    outline = _on_wall(surface, window)
    box = bx.bounds(outline)
    pixel = bx.sizes(box) / (size - 2 * GUTTER)
    box = bx.around(bx.centres(box), size * pixel)
    return without_holes(rectify(surface, box, *size)), (outline - (box[0], box[3])) / pixel * (1, -1)


def _shelves(sizes: Sequence[Ints]) -> Iterator[dict[int, tuple[int, int]]]:
    """For each page, the top left corner of the crops on it."""
    page: dict[int, tuple[int, int]] = {}
    x = y = shelf = 0
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index][1]):
        width, height = sizes[index]
        if x + width > PAGE:
            x, y, shelf = 0, y + shelf, 0
        if y + height > PAGE:
            yield page
            page, x, y, shelf = {}, 0, 0, 0
        page[index] = x, y
        x, shelf = x + width, max(shelf, height)
    if page:
        yield page


def write_crops(
    placed: Sequence[tuple[Surface, Window]], folder: Path, *, share: bool
) -> tuple[list[Window], list[Path]]:
    """The windows with their page and UVs, and the pages' files."""
    sizes = [_crop_size(surface, window) for surface, window in placed]
    layouts = _shelves(sizes) if share else ({index: (0, 0)} for index in range(len(placed)))
    windows, paths = [window for _, window in placed], []
    for number, layout in enumerate(layouts):
        extent = np.max([sizes[index] + corner for index, corner in layout.items()], axis=0)
        page = np.zeros((extent[1], extent[0], 3), np.uint8)
        # In the order of the walls, so that each texture is needed once a page.
        for index, (x, y) in sorted(layout.items()):
            crop, outline = _cut(*placed[index], sizes[index])
            page[y : y + crop.shape[0], x : x + crop.shape[1]] = crop
            uvs = (outline + np.array([x, y])) / extent * (1, -1) + (0, 1)
            windows[index] = replace(windows[index], page=number, uvs=uvs)
        paths.append(folder / f"page_{number}.png")
        paths[-1].write_bytes(encode_png(page))
    return windows, paths
