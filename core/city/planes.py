"""Polygons in their own planes, where they can be triangulated and cut."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geometry.surface import affine_maps, apply_maps
from ..shapes.outlines import axes_facing, normal_of
from ..shapes.triangles import signed_areas
from ..util.arrays import Floats, Ints
from .model import Polygon

#: Square metres. A smaller triangle is three points in a line.
_NO_AREA = 1e-12
_QUAD_POINTS = 4


@dataclass(frozen=True)
class Plane:
    """A plane with coordinates in metres, as someone in front of it sees them."""

    origin: Floats
    #: Rows: right, up, and the normal.
    axes: Floats

    @staticmethod
    def through(ring: Floats) -> "Plane":
        """Returns the plane that fits an (n, 3) ring, seen from where the ring runs counter-clockwise."""
        return Plane(origin=ring.mean(axis=0), axes=axes_facing(normal_of(ring)))

    @property
    def normal(self) -> Floats:
        """The unit vector towards the viewer."""
        return self.axes[2]

    def flatten(self, points: Floats) -> Floats:
        """Returns the (n, 2) places on the plane that lie nearest to (n, 3) points."""
        return (points - self.origin) @ self.axes[:2].T

    def lift(self, flat: Floats) -> Floats:
        """Returns (n, 2) places on the plane as points in space."""
        return self.origin + flat @ self.axes[:2]

    def project(self, points: Floats, direction: Floats) -> Floats:
        """Returns where (n, 3) points meet the plane when they move along a direction, or each along its own."""
        distances = (self.origin - points) @ self.normal / (direction @ self.normal)
        return points + distances[:, None] * direction

    def shape_of(self, rings: list[Floats]) -> shapely.Geometry:
        """Returns the valid 2D shape that an exterior ring and its holes cast on the plane."""
        exterior, *holes = map(self.flatten, rings)
        return shapely.make_valid(shapely.Polygon(exterior, holes), method="structure", keep_collapsed=False)


def polygons_in(shape: shapely.Geometry) -> list[shapely.Polygon]:
    """Returns the parts of a shape that have an area, each with its exterior counter-clockwise."""
    parts = shapely.orient_polygons(shapely.get_parts(shape))
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def rings_of(shape: shapely.Polygon) -> list[Floats]:
    """Returns a shape's exterior and holes as (n, 2) arrays without their closing points."""
    return [np.array(ring.coords)[:-1] for ring in (shape.exterior, *shape.interiors)]


class FlatPolygon:
    """A polygon in its own plane."""

    def __init__(self, polygon: Polygon) -> None:
        self.polygon = polygon
        self.plane = Plane.through(polygon.rings[0])
        #: (n, 3): the points of all its rings.
        self.points = np.concatenate(polygon.rings)
        #: (n, 2): the same in its plane.
        self.flat_points = self.plane.flatten(self.points)

    @cached_property
    def shape(self) -> shapely.Geometry:
        """Its valid 2D shape."""
        return self.plane.shape_of(self.polygon.rings)

    @cached_property
    def triangles(self) -> Ints:
        """(t, 3) indices into `points`, turning as the exterior ring does."""
        flat = self.flat_points
        if len(flat) <= _QUAD_POINTS:
            # A convex quad is split as mesh formats split it, so that its texture lies as it does there.
            fan = np.array([[0, 1, 2], [0, 2, 3]])[: len(flat) - 2]
            if (signed_areas(flat[fan]) > _NO_AREA).all():
                return fan
        closed_rings = shapely.get_coordinates(shapely.constrained_delaunay_triangles(self.shape)).reshape(-1, 4, 2)
        _, nearest = KDTree(flat).query(closed_rings[:, :3])
        triangles = nearest.reshape(-1, 3)
        areas = signed_areas(flat[triangles])
        counter_clockwise = np.where(areas[:, None] > 0, triangles, triangles[:, ::-1])
        return counter_clockwise[abs(areas) > _NO_AREA]

    @cached_property
    def _to_weights(self) -> Floats:
        """For each triangle, the affine map from a place on the plane to the weights of its three corners."""
        corners = self.flat_points[self.triangles]
        return affine_maps(corners, np.broadcast_to(np.eye(3), (len(corners), 3, 3)))

    def interpolate(self, values: Floats, places: Floats) -> Floats:
        """Returns values at (m, 2) places, from (n, d) values at `points`, as its triangles spread them."""
        weights = apply_maps(self._to_weights, places[:, None])
        holders = weights.min(axis=2).argmax(axis=1)
        holder_weights = weights[np.arange(len(places)), holders]
        return np.einsum("mk,mkd->md", holder_weights, values[self.triangles[holders]])

    def uvs_on(self, rings: list[Floats]) -> list[Floats]:
        """Returns the texture coordinates along (m, 2) rings in its plane; nothing if it has no texture."""
        if not self.polygon.texture:
            return []
        uvs = np.concatenate(self.polygon.uvs)
        return [self.interpolate(uvs, ring) for ring in rings]
