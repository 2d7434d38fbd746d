"""What of a building carries over from one format to the other."""

from dataclasses import replace

from .model import LOD_WITH_OPENINGS, CityObject, Geometry


def convertible_geometries(obj: CityObject) -> list[Geometry]:
    """Returns the geometries that CityGML 3.0 and CityJSON 2.0 can hold.

    Neither has the older LoD4. That becomes the LoD3 of a building that has none, so that its windows are kept.
    """
    geometries = [geometry for geometry in obj.geometries if geometry.polygons]
    if any(geometry.lod == LOD_WITH_OPENINGS for geometry in geometries):
        return [geometry for geometry in geometries if geometry.lod <= LOD_WITH_OPENINGS]
    return [replace(geometry, lod=min(geometry.lod, LOD_WITH_OPENINGS)) for geometry in geometries]
