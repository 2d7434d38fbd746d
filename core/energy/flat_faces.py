"""Merges a building's triangles into flat faces."""

from dataclasses import dataclass

import numpy as np
import shapely

from ..city.planes import Plane, polygons_in, rings_of
from ..shapes.triangles import signed_areas, triangle_areas
from ..util.arrays import Floats

#: Metres. Triangles that keep this close to a plane lie in it. It leaves room within Honeybee's centimetre.
IN_PLANE = 0.004
#: Metres. Gaps and strips of less than twice this width are rounding errors.
HAIRLINE = 0.004
#: Square metres. A smaller triangle is three points in a line.
NO_AREA = 1e-8
#: Lets a corner as sharp as a degree keep its tip when a shape is shrunk and grown again.
_MITRE_LIMIT = 120


@dataclass(frozen=True, eq=False)
class FlatFace:
    """A polygon in space, which faces along its plane's normal."""

    plane: Plane
    #: In the plane's coordinates, with its exterior counter-clockwise.
    shape: shapely.Polygon

    @staticmethod
    def through(rings: list[Floats]) -> "FlatFace":
        """Returns the face that (n, 3) rings bound: the exterior, and then the holes."""
        plane = Plane.through(rings[0])
        exterior, *holes = map(plane.flatten, rings)
        return FlatFace(plane=plane, shape=shapely.Polygon(exterior, holes))

    @property
    def rings(self) -> list[Floats]:
        """Its exterior and its holes, each (n, 3)."""
        return [self.plane.lift(ring) for ring in rings_of(self.shape)]


def flat_faces(triangles: Floats) -> list[FlatFace]:
    """Returns the faces that (n, 3, 3) triangles make up.

    Where two lie back to back, as between the wings of a building, both are left out: they are inside it.
    """
    areas = triangle_areas(triangles)
    largest_first = np.argsort(-areas, kind="stable")
    remaining = triangles[largest_first[areas[largest_first] > NO_AREA]]
    faces = []
    while len(remaining):
        plane = Plane.through(remaining[0])
        is_in_plane = abs((remaining - plane.origin) @ plane.normal).max(axis=1) < IN_PLANE
        faces += _faces_in(plane, remaining[is_in_plane])
        remaining = remaining[~is_in_plane]
    return faces


def _faces_in(plane: Plane, triangles: Floats) -> list[FlatFace]:
    """Returns the faces of triangles that lie in a plane, on either of its sides."""
    flat = plane.flatten(triangles)
    areas = signed_areas(flat)
    front = without_gaps(shapely.union_all(shapely.polygons(flat[areas > NO_AREA])), HAIRLINE)
    back = without_gaps(shapely.union_all(shapely.polygons(flat[areas < -NO_AREA])), HAIRLINE)
    faces = [FlatFace(plane=plane, shape=shape) for shape in tidied(front - back)]
    for shape in tidied(back - front):
        faces.append(FlatFace.through([plane.lift(ring[::-1]) for ring in rings_of(shape)]))
    return faces


def tidied(shape: shapely.Geometry) -> list[shapely.Polygon]:
    """Returns a shape's polygons without the hairlines and the needless corners that cutting has left."""
    return polygons_in(without_strips(shape, HAIRLINE).simplify(HAIRLINE / 2))


def triangles_of(shape: shapely.Geometry) -> Floats:
    """Returns (n, 3, 2) counter-clockwise triangles that cover a shape, and have its corners as theirs."""
    triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shape))
    return shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]


def grown(shape: shapely.Geometry, distance: float) -> shapely.Geometry:
    """Moves a shape's edges outwards, or inwards by a negative distance. Its corners stay sharp."""
    return shape.buffer(distance, join_style="mitre", mitre_limit=_MITRE_LIMIT)


def without_gaps(shape: shapely.Geometry, half_width: float) -> shapely.Geometry:
    """Fills the gaps in a shape that are narrower than twice a distance."""
    return grown(grown(shape, half_width), -half_width)


def without_strips(shape: shapely.Geometry, half_width: float) -> shapely.Geometry:
    """Removes the parts of a shape that are narrower than twice a distance."""
    return grown(grown(shape, -half_width), half_width)
