"""Cuts each window's picture from its wall, and writes the pictures singly or packed on atlas pages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import boxes as bx
from ..arrays import Floats, Ints, Pixels
from ..formats.pictures import encode_png
from ..model import Window
from ..packing import GUTTER, PAGE, shelves
from .rectify import rectify, without_holes
from .surface import Surface

#: A crop is filtered twice, here and in the renderer. Two pixels a texel keep that from blurring it.
PIXELS_PER_TEXEL = 2


def _crop_size(surface: Surface, window: Window) -> Ints:
    """Width and height with the gutter."""
    box = bx.bounds(surface.flatten(window.outline))
    density = surface.densities[surface.near(box), 0].max() * PIXELS_PER_TEXEL
    return np.clip(np.ceil(bx.sizes(box) * density), 2, PAGE - 2 * GUTTER).astype(int) + 2 * GUTTER


def _cut(surface: Surface, window: Window, size: Ints) -> tuple[Pixels, Floats]:
    """The crop, and the outline in its pixels."""
    outline = surface.flatten(window.outline)
    box = bx.bounds(outline)
    pixel = bx.sizes(box) / (size - 2 * GUTTER)
    box = bx.around(bx.centres(box), size * pixel)
    return without_holes(rectify(surface, box, *size)), (outline - (box[0], box[3])) / pixel * (1, -1)


def write_crops(
    placed: Sequence[tuple[Surface, Window]], folder: Path, *, share: bool
) -> tuple[list[Window], list[Path]]:
    """The windows with their page and UVs, and the pages' files."""
    sizes = [_crop_size(surface, window) for surface, window in placed]
    layouts = shelves(sizes) if share else ({index: (0, 0)} for index in range(len(placed)))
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
