"""Builds a plain solid with flat, stepped roofs in place of a building whose own faces do not close."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..city.planes import polygons_in, rings_of
from ..util.arrays import Floats
from .flat_faces import FlatFace, triangles_of, without_gaps, without_strips

#: The upward part of a roof's unit normal is at least this. A mansard at 80° still counts.
LEAST_UPWARD = 0.15
#: Metres. Roofs that are lower above the building's foot are steps, terraces or the ground around it.
LOWEST_ROOF = 1.5


def stepped_solid(faces: Sequence[FlatFace], foot: float, detail: float, taken: shapely.Geometry) -> Floats:
    """Returns the (n, 3, 3) triangles of a stack of prisms under a building's roofs. There are none without a roof.

    A pitched roof becomes a flat one at its mean height, which keeps the volume under it.

    Args:
        foot: The height of the floor.
        detail: Metres. Narrower parts of the plan, and lower steps between roofs, are left out.
        taken: The ground on which other rooms stand.
    """
    plans = _plans_by_height(faces, foot, detail)
    storey = _simplified(_simplified(shapely.union_all(list(plans.values())), detail) - taken, detail)
    triangles = [np.zeros((0, 3, 3))]
    bottom = foot
    for top in sorted(plans):
        triangles += [_prism(polygon, bottom, top) for polygon in polygons_in(storey)]
        higher = _simplified(shapely.union_all([plan for height, plan in plans.items() if height > top]), detail)
        # Cutting the next prism out of this one keeps the walls that they share exactly in one plane.
        terraces = without_strips(storey - higher, detail / 2)
        storey = without_strips(storey - terraces, detail / 4)
        bottom = top
    return np.concatenate(triangles)


def _plans_by_height(faces: Sequence[FlatFace], foot: float, detail: float) -> dict[float, shapely.Geometry]:
    """Returns the ground under the roofs of each height. A roof takes the height of a larger one, if that is near."""
    roofs = [face for face in faces if face.plane.normal[2] > LEAST_UPWARD]
    plans: dict[float, list[shapely.Geometry]] = {}
    for roof in sorted(roofs, key=lambda roof: -roof.shape.area):
        height = float(roof.plane.lift(shapely.get_coordinates(roof.shape.centroid))[0, 2])
        if height > foot + LOWEST_ROOF:
            level = next((level for level in plans if abs(level - height) < 2 * detail), height)
            exterior, *holes = (ring[:, :2] for ring in roof.rings)
            plans.setdefault(level, []).append(shapely.make_valid(shapely.Polygon(exterior, holes), method="structure"))
    return {level: shapely.union_all(pieces) for level, pieces in plans.items()}


def _simplified(plan: shapely.Geometry, detail: float) -> shapely.Geometry:
    """Returns a plan without gaps, strips and kinks that are smaller than `detail`."""
    return without_strips(without_gaps(plan, detail / 2).simplify(detail / 4), detail / 2).simplify(detail / 10)


def _prism(polygon: shapely.Polygon, bottom: float, top: float) -> Floats:
    """Returns the outward triangles of a polygon that is drawn up from one height to another."""
    upward = triangles_of(polygon)
    triangles = [np.insert(upward, 2, top, axis=2), np.insert(upward[:, ::-1], 2, bottom, axis=2)]
    rise = np.array([0, 0, top - bottom])
    for ring in rings_of(polygon):
        left = np.insert(ring, 2, bottom, axis=1)
        right = np.roll(left, -1, axis=0)
        triangles += [
            np.stack([left, right, right + rise], axis=1),
            np.stack([left, right + rise, left + rise], axis=1),
        ]
    return np.concatenate(triangles)
