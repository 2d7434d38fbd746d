"""Cuts each window's picture from its wall, and writes the pictures singly or packed on atlas pages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import boxes as bx
from ..arrays import Floats, Pixels
from ..formats.pictures import encode_png
from ..model import Window
from ..packing import GUTTER, PAGE, shelves
from ..rings import Rings
from .rectify import rectify, without_holes
from .surface import Surface

#: A crop is filtered twice, here and in the renderer. Two pixels a texel keep that from blurring it.
PIXELS_PER_TEXEL = 2
#: Windows whose middles share a square of this many pixels, at one resolution, are cut from one picture of the wall.
SHARED = 256
#: Resolutions are rounded to so many steps for each doubling, so that neighbours have the same.
STEPS = 16


def _cut(surface: Surface, windows: Sequence[Window]) -> Iterator[tuple[int, Pixels, Floats]]:
    """Each window's index, its crop with the gutter, and its outline in the crop's pixels."""
    rings = Rings([window.outline for window in windows])
    points = surface.flatten(rings.points)
    boxes, outlines = np.hstack(rings.bounds(points)), rings.split(points)
    sharpest, (own, near) = np.zeros(len(windows)), surface.near_each(boxes)
    np.maximum.at(sharpest, own, surface.densities[near, 0])
    scales = np.clip(sharpest[:, None] * PIXELS_PER_TEXEL, 2 / bx.sizes(boxes), 0.95 * PAGE / bx.sizes(boxes))
    scales = 2 ** (np.ceil(np.log2(scales) * STEPS) / STEPS)
    spans = np.hstack([np.floor(boxes[:, :2] * scales) - GUTTER, np.ceil(boxes[:, 2:] * scales) + GUTTER]).astype(int)
    group_of = np.unique(np.hstack([scales, bx.centres(spans) // SHARED]), axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(group_of, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(group_of[order])) + 1):
        whole, scale = bx.bounds(spans[group].reshape(-1, 2)), scales[group[0]]
        picture, (left, _, _, top) = rectify(surface, whole / np.tile(scale, 2), *bx.sizes(whole)), whole.tolist()
        for index, (x0, y0, x1, y1) in zip(group.tolist(), spans[group].tolist(), strict=True):
            outline = (outlines[index] * scale - (x0, y1)) * (1, -1)
            yield index, without_holes(picture[top - y1 : top - y0, x0 - left : x1 - left]), outline


def write_crops(
    placed: Sequence[tuple[Surface, Window]], folder: Path, *, share: bool
) -> tuple[list[Window], list[Path]]:
    """The windows with their page and UVs, and the pages' files."""
    windows, paths, on_wall = [window for _, window in placed], [], defaultdict(list)
    for index, (surface, _) in enumerate(placed):
        on_wall[surface].append(index)
    crops = {
        own[number]: (crop, outline)
        for surface, own in on_wall.items()
        for number, crop, outline in _cut(surface, [windows[index] for index in own])
    }
    sizes = np.array([crops[index][0].shape[1::-1] for index in range(len(placed))])
    for number, layout in enumerate(shelves(sizes) if share else ({index: (0, 0)} for index in range(len(placed)))):
        extent = (sizes[list(layout)] + list(layout.values())).max(axis=0)
        page, pixel = np.zeros((extent[1], extent[0], 3), np.uint8), (1, -1) / extent
        for index, (x, y) in layout.items():
            crop, outline = crops.pop(index)
            page[y : y + crop.shape[0], x : x + crop.shape[1]] = crop
            windows[index] = replace(windows[index], page=number, uvs=np.add(outline, (x, y - len(page))) * pixel)
        paths.append(folder / f"page_{number}.png")
        paths[-1].write_bytes(encode_png(page))
    return windows, paths
