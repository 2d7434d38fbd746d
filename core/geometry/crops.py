"""Cuts each window's picture from its wall, and writes the pictures singly or packed on atlas pages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..formats.pictures import encode_png
from ..model import Window
from ..shapes import boxes as bx
from ..shapes.packing import ATLAS_PAGE, GUTTER, PAGE, bounds_of, pasted, shelf_pack
from ..util.arrays import Bools, Boxes, Floats, Pixels, group_indices
from .rectify import fill_holes, rectify
from .surface import Surface, apply_maps
from .twins import find_twins

#: A crop is filtered twice, here and in the renderer. Two pixels a texel keep that from blurring it.
PIXELS_PER_TEXEL = 2
#: A shared crop with more texels than this along a side gets one pixel for each. The blur is too fine to see there,
#: and a game's one large window would otherwise outgrow its whole texture.
MOST_DOUBLED_TEXELS = 200
#: A triangle that is thinner than this share of a window is a sliver. A city model may squeeze a whole texture into
#: one, which would give each window near it a page of its own.
SLIVER_SHARE = 0.01
#: A crop's sides in pixels. The longest still fits on a page once it is rounded up and has its gutter.
SHORTEST_SIDE = 2
LONGEST_SIDE = 0.95 * PAGE
#: Windows whose middles share a square of this many pixels, at one resolution, are cut from one picture of the wall.
SHARED_SQUARE = 256
#: Resolutions are rounded up to so many steps for each doubling, so that neighbours have the same.
STEPS_PER_DOUBLING = 16
#: Crops are held in memory until they would fill so many pages.
PAGES_AT_ONCE = 16


@dataclass(frozen=True)
class _Subject:
    """The part of a wall that one crop shows."""

    surface: Surface
    #: The window that lies there and its twins, each with its outline on this wall, in metres.
    outlines: dict[Window, Floats]


@dataclass(frozen=True)
class _Crop:
    """The picture of one window and its twins."""

    #: RGB, with the gutter.
    pixels: Pixels
    #: Each window's outline, in pixels from the top left corner.
    outlines: dict[Window, Floats]


#: The crops on one page, each with the x and y of its top left corner.
_Page = list[tuple[_Crop, tuple[int, int]]]


def write_crops(
    placed: Sequence[tuple[Surface, Window]], folder: Path, *, share: bool
) -> tuple[list[Window], list[Path]]:
    """Writes the windows' pictures as PNG files. Windows that show the same texels share one.

    Args:
        placed: Each window with the surface to cut it from.
        share: Pack the pictures on atlas pages. Otherwise each is a page of its own.

    Returns:
        The windows in the same order, with their page and UVs, and the pages' files.
    """
    crops = _cut_all(_subjects(placed))
    pages = _packed_pages(crops) if share else ([(crop, (0, 0))] for crop in crops)
    cropped = {}
    paths = []
    for number, page in enumerate(pages):
        # An export can then copy an atlas page as it is.
        picture = pasted([(crop.pixels, corner) for crop, corner in page], 0, powers_of_two=len(page) > 1)
        height, width = picture.shape[:2]
        uv_per_pixel = np.array([1 / width, -1 / height])
        for crop, (x, y) in page:
            for window, outline in crop.outlines.items():
                from_bottom_left = np.add(outline, (x, y - height))
                cropped[window] = replace(window, page=number, uvs=from_bottom_left * uv_per_pixel)
        path = folder / f"{ATLAS_PAGE if len(page) > 1 else 'crop'}_{number}.png"
        path.write_bytes(encode_png(picture))
        paths.append(path)
    return [cropped[window] for _, window in placed], paths


def _subjects(placed: Sequence[tuple[Surface, Window]]) -> list[_Subject]:
    """Returns what is to be cut: a part of the wall for each window that is not the twin of another."""
    if not placed:
        return []
    surfaces = [surface for surface, _ in placed]
    outlines = [surface.flatten(window.outline) for surface, window in placed]
    twins = find_twins(surfaces, bounds_of(outlines))
    subjects: dict[int, _Subject] = {}
    for index, (surface, window) in enumerate(placed):
        if twin := twins.get(index):
            subjects[twin.first].outlines[window] = apply_maps(twin.to_first, outlines[index])
        else:
            subjects[index] = _Subject(surface=surface, outlines={window: outlines[index]})
    return list(subjects.values())


def _cut_all(subjects: Sequence[_Subject]) -> Iterator[_Crop]:
    """Yields every crop, wall by wall."""
    on_wall = defaultdict(list)
    for subject in subjects:
        on_wall[subject.surface].append(subject)
    for surface, own_subjects in on_wall.items():
        yield from _cut_from_wall(surface, own_subjects)


def _cut_from_wall(surface: Surface, subjects: Sequence[_Subject]) -> Iterator[_Crop]:
    """Yields the crops of one wall, in any order. Neighbours are rectified together, which is quicker."""
    boxes = bounds_of([np.concatenate(list(subject.outlines.values())) for subject in subjects])
    is_shared = np.array([len(subject.outlines) > 1 for subject in subjects])
    scales = _pixels_per_metre(surface, boxes, is_shared)
    # These count pixels from the wall's origin, with y up.
    bottom_lefts = np.floor(boxes[:, :2] * scales) - GUTTER
    top_rights = np.ceil(boxes[:, 2:] * scales) + GUTTER
    pixel_boxes = np.hstack([bottom_lefts, top_rights])

    group_keys = np.hstack([scales, bx.centres(pixel_boxes) // SHARED_SQUARE])
    _, group_of = np.unique(group_keys, axis=0, return_inverse=True)
    for group in group_indices(group_of.ravel()):
        scale = scales[group[0]]
        group_box = bx.bounds(pixel_boxes[group].reshape(-1, 2))
        left, bottom, right, top = group_box.astype(int).tolist()
        picture = rectify(surface, group_box / np.tile(scale, 2), right - left, top - bottom)
        for index, (x0, y0, x1, y1) in zip(group.tolist(), pixel_boxes[group].astype(int).tolist(), strict=True):
            yield _Crop(
                pixels=fill_holes(picture[top - y1 : top - y0, x0 - left : x1 - left]),
                outlines={
                    window: (outline * scale - (x0, y1)) * (1, -1)
                    for window, outline in subjects[index].outlines.items()
                },
            )


def _pixels_per_metre(surface: Surface, boxes: Boxes, is_shared: Bools) -> Floats:
    """Returns each box's resolution across and up, as (n, 2), from the sharpest texture under it."""
    sharpest = _sharpest_density(surface, boxes)
    sizes = bx.sizes(boxes)
    is_large = sharpest * sizes.max(axis=1) > MOST_DOUBLED_TEXELS
    wanted = sharpest * np.where(is_shared & is_large, 1, PIXELS_PER_TEXEL)
    scales = np.clip(wanted[:, None], SHORTEST_SIDE / sizes, LONGEST_SIDE / sizes)
    return 2 ** (np.ceil(np.log2(scales) * STEPS_PER_DOUBLING) / STEPS_PER_DOUBLING)


def _sharpest_density(surface: Surface, boxes: Boxes) -> Floats:
    """Returns the most texels a metre under each box. Slivers count only where there is nothing else."""
    box_indices, rows = surface.near_each(boxes)
    corners = surface.flat[rows]
    longest_sides = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(axis=1)
    is_broad = 2 * surface.areas[rows] / longest_sides > SLIVER_SHARE * bx.sizes(boxes).min(axis=1)[box_indices]
    counts = is_broad | ~np.isin(box_indices, box_indices[is_broad])
    sharpest = np.zeros(len(boxes))
    np.maximum.at(sharpest, box_indices[counts], surface.densities[rows[counts], 0])
    return sharpest


def _packed_pages(crops: Iterable[_Crop]) -> Iterator[_Page]:
    """Yields atlas pages that hold the crops."""
    for batch in _batches(crops):
        for corners in shelf_pack([crop.pixels for crop in batch]):
            yield [(batch[index], corner) for index, corner in corners.items()]


def _batches(crops: Iterable[_Crop]) -> Iterator[list[_Crop]]:
    """Yields the crops in lists that would fill `PAGES_AT_ONCE` pages."""
    batch = []
    pixel_count = 0
    for crop in crops:
        batch.append(crop)
        pixel_count += crop.pixels.shape[0] * crop.pixels.shape[1]
        if pixel_count >= PAGES_AT_ONCE * PAGE**2:
            yield batch
            batch = []
            pixel_count = 0
    if batch:
        yield batch
