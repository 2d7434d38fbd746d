"""Cuts each window's picture from its wall, and writes the pictures singly or packed on atlas pages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..formats.pictures import encode_png
from ..model import Window
from ..shapes import boxes as bx
from ..shapes.packing import GUTTER, PAGE, pasted, shelf_pack
from ..shapes.rings import Rings
from ..util.arrays import Floats, Pixels, group_indices
from .rectify import fill_holes, rectify
from .surface import Surface

#: A crop is filtered twice, here and in the renderer. Two pixels a texel keep that from blurring it.
PIXELS_PER_TEXEL = 2
#: Windows whose middles share a square of this many pixels, at one resolution, are cut from one picture of the wall.
SHARED = 256
#: Resolutions are rounded to so many steps for each doubling, so that neighbours have the same.
STEPS = 16
#: Crops are held in memory until they would fill so many pages.
PAGES_AT_ONCE = 16


@dataclass(frozen=True)
class _Crop:
    window: Window
    #: With the gutter.
    pixels: Pixels
    #: The window's outline in those pixels.
    outline: Floats


def _cut(surface: Surface, windows: Sequence[Window]) -> Iterator[_Crop]:
    """In any order."""
    rings = Rings([window.outline for window in windows])
    points = surface.flatten(rings.points)
    boxes, outlines = np.hstack(rings.bounds(points)), rings.split(points)
    sharpest, (own, near) = np.zeros(len(windows)), surface.near_each(boxes)
    np.maximum.at(sharpest, own, surface.densities[near, 0])
    scales = np.clip(sharpest[:, None] * PIXELS_PER_TEXEL, 2 / bx.sizes(boxes), 0.95 * PAGE / bx.sizes(boxes))
    scales = 2 ** (np.ceil(np.log2(scales) * STEPS) / STEPS)
    spans = np.hstack([np.floor(boxes[:, :2] * scales) - GUTTER, np.ceil(boxes[:, 2:] * scales) + GUTTER]).astype(int)
    group_of = np.unique(np.hstack([scales, bx.centres(spans) // SHARED]), axis=0, return_inverse=True)[1].ravel()
    for group in group_indices(group_of):
        whole, scale = bx.bounds(spans[group].reshape(-1, 2)), scales[group[0]]
        picture, (left, _, _, top) = rectify(surface, whole / np.tile(scale, 2), *bx.sizes(whole)), whole.tolist()
        for index, (x0, y0, x1, y1) in zip(group.tolist(), spans[group].tolist(), strict=True):
            pixels = fill_holes(picture[top - y1 : top - y0, x0 - left : x1 - left])
            yield _Crop(windows[index], pixels, (outlines[index] * scale - (x0, y1)) * (1, -1))


def _by_page(crops: Iterable[_Crop]) -> Iterator[list[tuple[_Crop, tuple[int, int]]]]:
    """Each crop with its corner."""
    waiting = iter(crops)
    while True:
        held, area = [], 0
        while area < PAGES_AT_ONCE * PAGE**2 and (crop := next(waiting, None)):
            held.append(crop)
            area += crop.pixels[..., 0].size
        if not held:
            return
        for layout in shelf_pack([crop.pixels for crop in held]):
            yield [(held[index], corner) for index, corner in layout.items()]


def write_crops(
    placed: Sequence[tuple[Surface, Window]], folder: Path, *, share: bool
) -> tuple[list[Window], list[Path]]:
    """The windows with their page and UVs, and the pages' files."""
    on_wall, cropped, paths = defaultdict(list), {}, list[Path]()
    for surface, window in placed:
        on_wall[surface].append(window)
    crops = (crop for surface, windows in on_wall.items() for crop in _cut(surface, windows))
    for number, layout in enumerate(_by_page(crops) if share else ([(crop, (0, 0))] for crop in crops)):
        page = pasted([(crop.pixels, corner) for crop, corner in layout], 0)
        pixel = np.divide((1, -1), page.shape[1::-1])
        for crop, (x, y) in layout:
            uvs = np.add(crop.outline, (x, y - len(page))) * pixel
            cropped[crop.window] = replace(crop.window, page=number, uvs=uvs)
        paths.append(folder / f"page_{number}.png")
        paths[-1].write_bytes(encode_png(page))
    return [cropped[window] for _, window in placed], paths
