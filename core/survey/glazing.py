"""A facade's window ratio, type and storeys, from its outline and its windows'. Any unit of length will do."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import NDArray

from ..model import USUAL_STOREY
from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats
from .facade import CURTAIN_WALL, OTHER, REPEATED_SINGLE, Facade

#: The survey paper sorts ratios into classes of this many per cent.
CLASS_WIDTH = 25

#: Glazing that covers this share of a facade is a curtain wall. The paper names no value for its threshold.
CURTAIN_SHARE = 0.75
#: Windows closer than this share of their shorter side have only a mullion between them, and form one field of glass.
MULLION = 0.16
#: Only fields of more than this share of the facade add up to a curtain wall, which piers or floors may divide.
LEAST_CURTAIN_FIELD = 0.1
#: A field is a band if it joins this many windows, since two make only a double window,
BAND_WINDOWS = 3
#: or is this many times as wide as it is high, which no single window is,
BAND_ASPECT = 4.5
#: or runs along this share of the facade, across or upwards,
BAND_REACH = 0.7
#: while being this many times as long as it is broad.
LONG_BAND_ASPECT = 2.5
#: A single window is under this many times the area of the facade's typical one,
LARGEST_SINGLE_FACTOR = 8
#: and under this share of the facade. Anything larger is a shop front or a glazed hall.
LARGEST_SINGLE_SHARE = 0.3
#: Windows are repeated from this many on,
FEWEST_REPEATED = 2
#: if the single ones make up this share of the glazing.
SINGLE_SHARE = 0.7

#: Metres. Windows whose centres are closer in height than the lowest storey stand in one row.
LOWEST_STOREY_M = 2.2
#: Metres. Rows that are further apart have a blind storey between them.
HIGHEST_STOREY_M = 5.5
#: The storey height is this percentile of the rows' spacings: under the median, since a missed row doubles one.
SPACING_PERCENTILE = 40
#: The topmost storey counts even if it lacks this share of a storey's height.
SHORT_STOREY = 0.3


def with_glazing(
    facade: Facade, windows: Sequence[Floats], extent: Boxes, area: float, *, in_metres: bool, as_the_paper: bool
) -> Facade:
    """Returns the facade with the figures that its windows decide.

    Args:
        facade: Its other figures.
        windows: Each window's (n, 2) outline.
        extent: The box around the facade.
        area: How much of the facade is visible.
        in_metres: Whether lengths are metres, so that the usual heights of storeys apply. Otherwise they are pixels.
        as_the_paper: Whether to follow the survey paper's equations.
    """
    boxes = np.reshape([bx.bounds(outline) for outline in windows], (-1, 4))
    size = bx.sizes(extent)
    if not windows:
        glazed_area = 0.0
        facade_type = OTHER
    elif as_the_paper:
        glazed_area = float(bx.areas(boxes).sum())
        facade_type = _type_as_the_paper(boxes, area)
    else:
        glazed_area = _covered_area(windows, extent)
        facade_type = CURTAIN_WALL if glazed_area >= CURTAIN_SHARE * area else _facade_type(boxes, size, area)
    ratio = round(min(glazed_area / area, 1), 4)
    return replace(
        facade,
        has_windows=bool(windows),
        window_count=len(windows),
        window_ratio=ratio,
        ratio_class=CLASS_WIDTH * max(math.ceil(ratio * (100 / CLASS_WIDTH)), 1),
        facade_type=facade_type,
        storeys=_count_storeys(boxes, size[1], in_metres=in_metres) if windows else None,
    )


def _covered_area(windows: Sequence[Floats], extent: Boxes) -> float:
    """Returns the area inside `extent` that the windows cover. Where they overlap, it counts once."""
    polygons = shapely.make_valid([shapely.Polygon(outline) for outline in windows])
    return float(shapely.clip_by_rect(shapely.union_all(polygons), *extent).area)


def _type_as_the_paper(boxes: Boxes, area: float) -> str:
    """Returns the survey paper's type: one window that fills the facade is a curtain wall, and any two are repeated."""
    if (bx.areas(boxes) >= CURTAIN_SHARE * area).any():
        return CURTAIN_WALL
    return REPEATED_SINGLE if len(boxes) >= FEWEST_REPEATED else OTHER


def _facade_type(boxes: Boxes, facade_size: Floats, facade_area: float) -> str:
    """Returns the type that follows from the fields of glass, which are windows joined across their mullions."""
    half_mullion = MULLION * np.median(bx.sizes(boxes).min(axis=1)) / 2
    panes = shapely.box(*(boxes + np.array([-1, -1, 1, 1]) * half_mullion).T)
    joined = shapely.get_parts(shapely.union_all(panes))
    # A pane that was missed leaves a hole, which is filled.
    fields = shapely.polygons(shapely.get_exterior_ring(joined))
    areas = shapely.area(fields)

    if areas[areas > LEAST_CURTAIN_FIELD * facade_area].sum() >= CURTAIN_SHARE * facade_area:
        return CURTAIN_WALL

    field_sizes = bx.sizes(shapely.bounds(fields)) - 2 * half_mullion
    is_band = _is_long(field_sizes, facade_size) | _joins_many(fields, boxes)
    largest_single = min(LARGEST_SINGLE_FACTOR * np.median(shapely.area(panes)), LARGEST_SINGLE_SHARE * facade_area)
    is_single = ~is_band & (areas < largest_single)
    is_repeated = is_single.sum() >= FEWEST_REPEATED and areas[is_single].sum() >= SINGLE_SHARE * areas.sum()
    return REPEATED_SINGLE if is_repeated else OTHER


def _is_long(field_sizes: Floats, facade_size: Floats) -> Bools:
    """Returns which of the (n, 2) widths and heights have the shape of a band."""
    aspects = field_sizes / field_sizes[:, ::-1]
    is_wide = aspects[:, 0] > BAND_ASPECT
    runs_along_facade = (field_sizes > BAND_REACH * facade_size) & (aspects > LONG_BAND_ASPECT)
    return is_wide | runs_along_facade.any(axis=1)


def _joins_many(fields: NDArray[np.object_], boxes: Boxes) -> Bools:
    """Returns which of the polygons hold the centres of enough windows to be a band."""
    _, holding_fields = shapely.STRtree(fields).query(shapely.points(bx.centres(boxes)), "within")
    return np.bincount(holding_fields, minlength=len(fields)) >= BAND_WINDOWS


def _count_storeys(boxes: Boxes, facade_height: float, *, in_metres: bool) -> int:
    """Returns how many storeys fit the facade. Rows may be missing, so their spacing counts more than their number."""
    window_height = float(np.median(bx.sizes(boxes)[:, 1]))
    rows = _row_heights(boxes, LOWEST_STOREY_M if in_metres else window_height)
    if len(rows) == 1:
        return max(int(facade_height / USUAL_STOREY), 1) if in_metres else 1
    storey_height = float(np.percentile(np.diff(rows), SPACING_PERCENTILE))
    if in_metres:
        storey_height = min(storey_height, HIGHEST_STOREY_M)
    return max(len(rows), int(facade_height / storey_height + SHORT_STOREY))


def _row_heights(boxes: Boxes, least_spacing: float) -> list[float]:
    """Returns the height of each row of windows, in rising order."""
    rows: list[float] = []
    for height in np.sort(bx.centres(boxes)[:, 1]).tolist():
        if not rows or height - rows[-1] > least_spacing:
            rows.append(height)
    return rows
