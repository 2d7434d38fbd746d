"""A polygon with the holes that windows make in it.

Cutting only divides a polygon: what is left of the wall and the fillings together are the polygon again. That is why
a closed solid stays closed.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..shapes import boxes as bx
from ..shapes.rings import Rings
from ..util.arrays import Boxes, Floats
from .model import Opening, Polygon
from .planes import FlatPolygon, polygons_in, rings_of

#: Metres. A point that is this near to an edge or a corner lies on it.
ON_EDGE = 1e-6


@dataclass(frozen=True)
class Hole:
    """Where an opening takes a panel's place."""

    opening: Opening
    #: (n, 3) in the panel's plane.
    outline: Floats
    #: Whether it runs over the panel's edge into the next, and so makes a notch and no interior ring.
    crosses_edge: bool


@dataclass(frozen=True)
class CutPanel:
    """A panel after its holes are cut."""

    #: What is left of it. A window across a narrow strip leaves two pieces.
    walls: list[Polygon]
    #: What was cut out, each with its opening.
    fillings: list[Polygon]


class Panel:
    """One polygon of the building or part with this id, and the holes that are planned in it."""

    def __init__(self, polygon: Polygon, object_id: str) -> None:
        self.flat = FlatPolygon(polygon)
        self.object_id = object_id
        self.holes: list[Hole] = []
        #: Those that `hole_boxes` has measured so far. A tower's wall has thousands.
        self._hole_boxes: Boxes = np.zeros((0, 4))

    def add_hole(self, hole: Hole) -> None:
        """Plans a hole, which must not touch another."""
        self.holes.append(hole)

    def hole_boxes(self) -> Boxes:
        """Returns the holes' bounding boxes in its plane."""
        if new_holes := self.holes[len(self._hole_boxes) :]:
            rings = Rings([hole.outline for hole in new_holes])
            new_boxes = np.hstack(rings.bounds(self.flat.plane.flatten(rings.points)))
            self._hole_boxes = np.vstack([self._hole_boxes, new_boxes])
        return self._hole_boxes

    def hole_outlines_near(self, points: Floats) -> list[Floats]:
        """Returns the outlines of the holes that reach into the bounding box of (n, 3) points."""
        box = bx.bounds(self.flat.plane.flatten(points))
        return [self.holes[index].outline for index in np.flatnonzero(bx.overlap(self.hole_boxes(), box) > 0)]

    @property
    def has_notches(self) -> bool:
        """Whether cutting puts new points on its edges."""
        return any(hole.crosses_edge for hole in self.holes)

    def cut(self) -> CutPanel:
        """Returns the wall with its holes, and the fillings. All face the same way as the panel."""
        if not self.holes:
            return CutPanel(walls=[self.flat.polygon], fillings=[])
        return self._cut_with_notches() if self.has_notches else self._cut_interior_rings()

    def _cut_interior_rings(self) -> CutPanel:
        """Cuts holes that all lie inside the panel, whose own rings then stay exactly as they are."""
        polygon = self.flat.polygon
        plane = self.flat.plane
        fillings = []
        for hole in self.holes:
            is_counter_clockwise = shapely.LinearRing(plane.flatten(hole.outline)).is_ccw
            ring = hole.outline if is_counter_clockwise else hole.outline[::-1]
            uvs = self.flat.uvs_on([plane.flatten(ring)])
            fillings.append(replace(polygon, rings=[ring], uvs=uvs, opening=hole.opening))
        rings = list(polygon.rings)
        uvs = list(polygon.uvs)
        for filling in fillings:
            interior = filling.reversed()
            rings += interior.rings
            uvs += interior.uvs
        return CutPanel(walls=[replace(polygon, rings=rings, uvs=uvs)], fillings=fillings)

    def _cut_with_notches(self) -> CutPanel:
        """Cuts holes of which some run over the panel's edge."""
        shapes = [self.flat.plane.shape_of([hole.outline]) for hole in self.holes]
        remainder = self.flat.shape.difference(shapely.union_all(shapes))
        walls = [self._lifted(part) for part in polygons_in(remainder)]
        fillings = []
        for hole, shape in zip(self.holes, shapes, strict=True):
            for part in polygons_in(self.flat.shape.intersection(shape)):
                fillings.append(replace(self._lifted(part), opening=hole.opening))
        return CutPanel(walls=walls, fillings=fillings)

    def _lifted(self, part: shapely.Polygon) -> Polygon:
        """Returns a piece of the panel's 2D shape as a polygon in space."""
        rings = rings_of(part)
        return replace(self.flat.polygon, rings=list(map(self._lift_ring, rings)), uvs=self.flat.uvs_on(rings))

    def _lift_ring(self, ring: Floats) -> Floats:
        """Returns an (n, 2) ring in space. A wall is seldom flat, so a point on its edge goes to the real edge."""
        flat = self.flat
        points = flat.plane.lift(ring)
        is_on_edge = shapely.distance(flat.shape.boundary, shapely.points(ring)) < ON_EDGE
        points[is_on_edge] = flat.interpolate(flat.points, ring[is_on_edge])
        distances, corners = KDTree(flat.flat_points).query(ring)
        is_corner = np.asarray(distances) < ON_EDGE
        points[is_corner] = flat.points[corners[is_corner]]
        return points
