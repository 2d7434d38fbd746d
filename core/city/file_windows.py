"""Describes the windows and doors that a city model already has."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..formats.report import ReportedWindow, window_id
from ..geometry.placing import from_bottom_left
from ..shapes.rings import Rings
from ..shapes.same_window import one_to_one_matches
from ..util.arrays import Floats
from .holes import CRACK, MARGIN
from .model import CityObject, Opening, Polygon
from .planes import FlatPolygon, Plane, polygons_in

#: Sizes are reported to a tenth of a millimetre.
_SIZE_DECIMALS = 4


def with_outlines(windows: Sequence[ReportedWindow], outlines: Sequence[Floats]) -> list[ReportedWindow]:
    """Returns each window with another (n, 3) outline in metres, and the width and height of that."""
    rings = Rings(outlines)
    sizes = rings.sizes(rings.axes()).round(_SIZE_DECIMALS).tolist()
    return [
        replace(window, outline=outline.tolist(), width=width, height=height)
        for window, outline, (width, height) in zip(windows, outlines, sizes, strict=True)
    ]


def opening_for(window: ReportedWindow, unique_id: str) -> Opening:
    """Returns what an export says about a window."""
    attributes: dict[str, object] = {
        "name": window.name,
        "width": window.width,
        "height": window.height,
        "score": window.score,
    }
    if window.layout:
        # In CityJSON `type` says that the surface is a window.
        attributes.update(floor=window.floor, column=window.column, window_type=window.type)
    if window.glazing:
        attributes["glazing"] = True
    if window.inferred:
        attributes["inferred"] = True
    return Opening(id=unique_id, kind=window.kind, attributes=attributes)


def windows_in_file(obj: CityObject) -> list[ReportedWindow]:
    """Returns an object's openings at the finest level that has windows. Their `name` is empty and their `wall` -1."""
    finest = max((geometry.lod for geometry in obj.geometries if geometry.has_windows), default=-1)
    # One opening may be spread over two of CityJSON's geometries, which then give it the same id.
    fillings: dict[str | Opening, list[Polygon]] = {}
    for geometry in obj.geometries:
        for polygon in geometry.polygons:
            if polygon.opening and geometry.lod == finest:
                fillings.setdefault(polygon.opening.id or polygon.opening, []).append(polygon)
    taken_ids: set[str] = set()
    windows = []
    outlines = []
    for polygons in fillings.values():
        outline = _outline_of(polygons)
        if outline is not None and polygons[0].opening:
            fallback_id = window_id(obj.id, outline.mean(axis=0), taken_ids)
            windows.append(_described(polygons[0].opening, fallback_id))
            outlines.append(outline)
    return with_outlines(windows, outlines)


def _described(opening: Opening, fallback_id: str) -> ReportedWindow:
    """Returns an opening as a window without an outline, with the figures that an earlier export gave it."""
    attributes = opening.attributes
    score = attributes.get("score")
    numbers = [attributes.get(name) for name in ("floor", "column", "window_type")]
    floor, column, window_type = (number if isinstance(number, int) else None for number in numbers)
    return ReportedWindow(
        name="",
        id=opening.id.removeprefix(f"{opening.kind}_") or fallback_id,
        kind=opening.kind,
        score=score if isinstance(score, float) else 1.0,
        wall=-1,
        width=0,
        height=0,
        outline=[],
        floor=floor,
        column=column,
        type=window_type,
        glazing=attributes.get("glazing") in (True, "true"),
        inferred=attributes.get("inferred") in (True, "true"),
    )


def _outline_of(polygons: list[Polygon]) -> Floats | None:
    """Returns the outline of an opening's polygons, such as panes and a frame, in the plane of the largest.

    Returns None if they have no area.
    """
    largest = max(map(FlatPolygon, polygons), key=lambda flat: flat.shape.area)
    if len(polygons) == 1:
        shape = largest.shape
    else:
        points = np.concatenate([polygon.rings[0] for polygon in polygons])
        shape = shapely.multipoints(largest.plane.flatten(points)).convex_hull
    parts = polygons_in(shape.simplify(CRACK / 2))
    return largest.plane.lift(from_bottom_left(parts[0])) if parts else None


def are_same_windows(windows: Sequence[ReportedWindow], others: Sequence[ReportedWindow]) -> bool:
    """Returns whether two lists hold the same openings, apart from the trimming that an export does."""
    if len(windows) != len(others):
        return False
    outlines = [np.array(window.outline) for window in windows]
    other_outlines = [np.array(window.outline) for window in others]
    for index, match in enumerate(one_to_one_matches(outlines, other_outlines).tolist()):
        if match < 0 or windows[index].kind != others[match].kind:
            return False
        plane = Plane.through(outlines[index])
        distance = shapely.hausdorff_distance(
            plane.shape_of([outlines[index]]), plane.shape_of([other_outlines[match]])
        )
        if distance > 2 * MARGIN:
            return False
    return True
