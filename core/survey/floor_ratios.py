"""Divides a building into floors by where its windows lie, and measures the window ratio of each."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..facade.grid import USUAL_STOREY, number_floors
from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Bools, Floats
from .facade_view import FacadeView

#: A floor of which less is visible has no ratio.
LEAST_VISIBLE_SHARE = 0.35
#: What is left of a wall above its last floor is a parapet, and counts with that floor, if it is lower than this share
#: of a storey.
PARAPET_SHARE = 0.7


def floor_borders(views: Sequence[FacadeView]) -> Floats:
    """Returns the metres above a building's foot at which each floor above the ground floor starts.

    They lie halfway between the rows of windows, and go on at the same spacing to above the highest wall.
    """
    levels = np.concatenate([np.zeros(0), *map(_window_levels, views)])
    top = max(map(_top, views), default=0)
    if not len(levels):
        return np.arange(USUAL_STOREY, top + USUAL_STOREY, USUAL_STOREY)
    floor_of = number_floors(levels, np.ones(len(levels), bool))
    numbers = np.unique(floor_of)
    rows = np.array([np.median(levels[floor_of == number]) for number in numbers])
    storey = np.ptp(rows) / np.ptp(numbers) if len(numbers) > 1 else USUAL_STOREY
    between = np.arange(numbers[-1] + (top - rows[-1]) / storey + 1) + 0.5
    return np.interp(between, numbers, rows) + storey * (between - between.clip(numbers[0], numbers[-1]))


def _top(view: FacadeView) -> float:
    return view.elevation + len(view.picture) / PIXELS_PER_METRE


def _window_levels(view: FacadeView) -> Floats:
    """Returns the height of each window's middle above the building's foot."""
    return _top(view) - bx.centres(view.pixel_boxes(view.windows))[:, 1] / PIXELS_PER_METRE


def ratios_by_floor(view: FacadeView, is_hidden: Bools, borders: Floats) -> list[float | None]:
    """Returns a facade's ratio on each floor from the ground up. It is None where the floor is not seen."""
    is_seen = view.on_wall & ~view.in_pixels(is_hidden)
    glass_by_row = (view.pixels_under(view.windows) & is_seen).sum(axis=1)
    seen_by_row = is_seen.sum(axis=1)
    wall_by_row = view.on_wall.sum(axis=1)
    heights = _top(view) - (np.arange(len(wall_by_row)) + 0.5) / PIXELS_PER_METRE

    storeys = np.diff(borders, append=np.inf)
    has_glass_above = borders < heights[glass_by_row > 0].max(initial=-np.inf)
    own_borders = borders[has_glass_above | (borders + PARAPET_SHARE * storeys < _top(view))]
    ratios: list[float | None] = []
    for low, high in itertools.pairwise([-np.inf, *own_borders, np.inf]):
        rows = (heights >= low) & (heights < high)
        seen = seen_by_row[rows].sum()
        is_measured = seen > LEAST_VISIBLE_SHARE * wall_by_row[rows].sum()
        ratios.append(float(glass_by_row[rows].sum() / seen) if is_measured else None)
    return ratios
