"""A facade's window ratio, type and storeys, from its outline and its windows'. Any unit of length will do."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats
from .facade import CURTAIN_WALL, OTHER, REPEATED_SINGLE

#: Glazing that covers this share of a facade is a curtain wall.
CURTAIN_SHARE = 0.75
#: Windows closer than this share of their shorter side have only a mullion between them.
MULLION = 0.16
#: A band joins three windows or more, is this many times as long as it is high, or runs along this share of the facade.
BAND_ASPECT, BAND_REACH = 4.5, 0.7
#: Of the glazed area, in a facade of repeated single windows.
SINGLE_SHARE = 0.7


def _rows(boxes: Boxes, closest: float) -> list[float]:
    """The heights of the rows of windows."""
    rows: list[float] = []
    for level in np.sort(bx.centres(boxes)[:, 1]).tolist():
        if not rows or level - rows[-1] > closest:
            rows.append(level)
    return rows


def _storeys(boxes: Boxes, height: float, in_metres: bool) -> int:
    """Rows may be missing, so their spacing counts for more than their number."""
    rows = _rows(boxes, 2.2 if in_metres else float(np.median(bx.sizes(boxes)[:, 1])))
    if len(rows) == 1:
        return max(int(height / 3.2), 1) if in_metres else 1
    spacing = np.percentile(np.diff(rows), 40)
    return max(len(rows), int(height / (min(spacing, 5.5) if in_metres else spacing) + 0.3))


def _type(boxes: Boxes, size: Floats, area: float) -> str:
    half_gap = MULLION * np.median(bx.sizes(boxes).min(axis=1)) / 2
    grown = shapely.box(*(boxes + np.array([-1, -1, 1, 1]) * half_gap).T)
    # A pane that was missed leaves a hole, which is filled.
    fields = shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(shapely.union_all(grown))))
    extents, areas = bx.sizes(shapely.bounds(fields)) - 2 * half_gap, shapely.area(fields)
    if areas[areas > 0.1 * area].sum() >= CURTAIN_SHARE * area:
        return CURTAIN_WALL
    aspects = extents / extents[:, ::-1]
    is_band = (aspects[:, 0] > BAND_ASPECT) | ((extents > BAND_REACH * size) & (aspects > 2.5)).any(axis=1)
    is_band |= (
        np.bincount(
            shapely.STRtree(fields).query(shapely.points(bx.centres(boxes)), "within")[1], minlength=len(fields)
        )
        > 2
    )
    is_single = ~is_band & (areas < 8 * np.median(shapely.area(grown))) & (areas < 0.3 * area)
    return REPEATED_SINGLE if is_single.sum() >= 2 and areas[is_single].sum() >= SINGLE_SHARE * areas.sum() else OTHER


def _type_as_the_paper(boxes: Boxes, area: float) -> str:
    """The paper names no value for its threshold; this takes a quarter of the facade."""
    if (area - bx.areas(boxes) <= (1 - CURTAIN_SHARE) * area).any():
        return CURTAIN_WALL
    return REPEATED_SINGLE if len(boxes) >= 2 else OTHER


def glazing_figures(
    outlines: Sequence[Floats], box: Boxes, area: float, *, in_metres: bool, as_the_paper: bool
) -> dict[str, Any]:
    """The fields of a `Facade` that its windows decide. `box` bounds the facade, and `area` is what shows of it."""
    boxes = np.reshape([bx.bounds(outline) for outline in outlines], (-1, 4))
    if as_the_paper:
        glazed, kind = bx.areas(boxes).sum(), _type_as_the_paper(boxes, area)
    elif len(boxes):
        shapes = shapely.make_valid([shapely.Polygon(outline) for outline in outlines])
        glazed, kind = shapely.clip_by_rect(shapely.union_all(shapes), *box).area, _type(boxes, bx.sizes(box), area)
    else:
        glazed, kind = 0, OTHER
    ratio = round(min(float(glazed) / area, 1), 4)
    return {
        "has_windows": bool(len(boxes)),
        "window_count": len(boxes),
        "window_ratio": ratio,
        "ratio_class": 25 * max(math.ceil(4 * ratio), 1),
        "facade_type": kind,
        "storeys": _storeys(boxes, bx.sizes(box)[1], in_metres) if len(boxes) else None,
        "windows": np.column_stack([boxes[:, :2], bx.sizes(boxes)]).round(3).tolist(),
    }
