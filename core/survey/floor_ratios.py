"""Divides a building into floors by where its windows lie, and measures the window ratio of each."""

import itertools
from collections.abc import Sequence

import numpy as np
import shapely

from ..facade.grid import number_floors
from ..geometry.scale import PIXELS_PER_METRE
from ..model import USUAL_STOREY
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
    height, width = view.on_wall.shape
    seen_by_row = (view.on_wall & ~view.in_pixels(is_hidden)).sum(axis=1)
    wall_by_row = view.on_wall.sum(axis=1)
    panes = shapely.make_valid(np.array([shapely.Polygon(view.to_pixels(one.points)) for one in view.windows], object))

    storeys = np.diff(borders, append=np.inf)
    has_windows_above = borders < _window_levels(view).max(initial=-np.inf)
    own_borders = borders[has_windows_above | (borders + PARAPET_SHARE * storeys < _top(view))]
    border_rows = ((_top(view) - own_borders) * PIXELS_PER_METRE).round().astype(int).clip(0, height)
    ratios: list[float | None] = []
    for bottom, top in itertools.pairwise([height, *border_rows.tolist(), 0]):
        seen = seen_by_row[top:bottom].sum()
        if seen > LEAST_VISIBLE_SHARE * wall_by_row[top:bottom].sum():
            glass = shapely.area(shapely.clip_by_rect(panes, 0, top, width, bottom)).sum()
            ratios.append(min(float(glass / seen), 1))
        else:
            ratios.append(None)
    return ratios
