"""Puts together the LoD3 that an export adds to a building."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from ..survey.building_figures import sum_up_building
from ..survey.facade import Facade
from .model import LOD_WITH_OPENINGS, SEARCHED_ATTRIBUTE, WALL, Attributes, Geometry, Lod3, Polygon


def is_wall(polygon: Polygon) -> bool:
    """Returns whether a polygon is part of a wall, and not of one of its openings."""
    return polygon.opening is None and polygon.surface is not None and polygon.surface.type == WALL


def lod3_from(polygons: Sequence[Polygon], facades: Sequence[Facade]) -> Lod3:
    """Returns the LoD3 of a building's cut polygons, with the survey's figures as its attributes.

    A wall surface at LoD3 without openings says that the wall is blind. So a wall whose image was not searched is not
    written as one: its polygons only close the building. A wall with no image at all keeps its surface. Both are
    marked as not searched.
    """
    unsearched = [polygon for polygon in polygons if is_wall(polygon) and not polygon.is_searched]
    walls_with_openings = {polygon.surface for polygon in polygons if polygon.opening}
    unknown = {polygon for polygon in unsearched if polygon.texture and polygon.surface not in walls_with_openings}
    written = [replace(polygon, surface=None) if polygon in unknown else polygon for polygon in polygons]

    windows = {polygon.opening for polygon in polygons if polygon.opening and polygon.opening.kind == "window"}
    seen_windows = [window for window in windows if not window.attributes.get("inferred")]
    figures = asdict(sum_up_building(facades))
    figures["checked"] = figures["checked"] or None
    # With no window, only the survey knows whether the walls are blind or could not be read.
    if seen_windows:
        figures["window_count"] = len(seen_windows)
    attributes: Attributes = {f"windowsmith_{name}": value for name, value in figures.items() if value is not None}
    if any(polygon.texture for polygon in unsearched):
        attributes[SEARCHED_ATTRIBUTE] = "partly"

    # A surface that the file does not have, and that keeps no polygon, is not written at all.
    marked = [polygon.surface for polygon in unsearched if polygon.surface]
    kept_surfaces = {polygon.surface for polygon in written}
    marked = [surface for surface in marked if surface.listing is not None or surface in kept_surfaces]
    return Lod3(
        geometry=Geometry(lod=LOD_WITH_OPENINGS, polygons=written),
        attributes=attributes,
        unsearched_walls=list(dict.fromkeys(marked)),
    )
