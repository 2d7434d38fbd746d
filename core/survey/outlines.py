"""Works out the polygons that the survey keeps of a wall and of a building."""

import numpy as np
import shapely

from ..geometry.surface import Surface
from ..model import Building
from ..shapes.triangles import signed_areas
from ..util.arrays import Floats
from .building_shape import BuildingShape, Polygon

#: A tenth of a millimetre, which keeps a polygon as planar as energy models ask.
DECIMALS = 4
#: A building with more triangles is a scan, whose mesh would swell the database and closes no room.
MOST_TRIANGLES = 5000
#: Metres. Corners that stand out of a straight edge by less are dropped.
STRAIGHTNESS = 0.001
#: Metres. Gaps of less than twice this between triangles are rounding errors.
CRACK = 0.005
#: Square metres. A triangle that covers less of the ground is part of a wall.
UPRIGHT_AREA = 1e-4


def wall_outline(surface: Surface) -> list[Polygon]:
    """Returns a wall as polygons in space. A scanned wall gets its convex hull."""
    flat = _hull(surface.flat) if surface.shape is None else surface.shape
    outline = []
    for rings in _rings_of(flat):
        outline.append([surface.wall.to_world(ring).round(DECIMALS).tolist() for ring in rings])
    return outline


def shape_of(building: Building) -> BuildingShape:
    """Returns a building's footprint, heights and triangles. It is not placed on the map yet."""
    corners = building.corners()
    corners = corners[np.isfinite(corners).all(axis=(1, 2))]
    is_scan = len(corners) > MOST_TRIANGLES
    covering = corners[abs(signed_areas(corners)) > UPRIGHT_AREA, :, :2]
    if is_scan or not len(covering):
        plan = _hull(corners[..., :2])
    else:
        united = shapely.union_all(shapely.polygons(covering))
        plan = united.buffer(CRACK, join_style="mitre").buffer(-CRACK, join_style="mitre")
    return BuildingShape(
        footprint=[[ring.round(DECIMALS).tolist() for ring in rings] for rings in _rings_of(plan)],
        foot=round(float(corners[..., 2].min()), DECIMALS),
        top=round(float(corners[..., 2].max()), DECIMALS),
        triangles=[] if is_scan else corners.round(DECIMALS).tolist(),
    )


def _hull(points: Floats) -> shapely.Geometry:
    """Returns the convex hull of (..., 2) points."""
    return shapely.convex_hull(shapely.linestrings(points.reshape(-1, 2)))


def _rings_of(shape: shapely.Geometry) -> list[list[Floats]]:
    """Returns the open rings of each of a shape's polygons: the exterior counter-clockwise, and then the holes."""
    polygons = []
    for part in shapely.get_parts(shape.simplify(STRAIGHTNESS)):
        if isinstance(part, shapely.Polygon) and not part.is_empty:
            oriented = shapely.geometry.polygon.orient(part)
            polygons.append([shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(oriented)])
    return polygons
