"""A wall together with its textures: the link between places on the wall and places in the images."""

from functools import cached_property

import numpy as np
import shapely

from ..model import Building, Wall
from ..shapes.triangles import signed_areas
from ..util.arrays import Bools, Boxes, Floats, Ints
from .textures import TextureStore

#: A wall with more triangles is a scan, and uniting them into one polygon would take too long.
MOST_TO_UNITE = 2000
#: Square metres below which a triangle is seen edge-on, and no affine map can be solved for it.
EDGE_ON_AREA = 1e-9


def affine_maps(sources: Floats, targets: Floats) -> Floats:
    """Returns the (n, 3, k) matrices that take [x, y, 1] in each source triangle to its target.

    This is barycentric interpolation, solved once for each triangle.

    Args:
        sources: (n, 3, 2) corners.
        targets: (n, 3, k) values at those corners.
    """
    homogeneous = np.concatenate([sources, np.ones_like(sources[..., :1])], axis=-1)
    return np.linalg.solve(homogeneous, targets)


def apply_maps(maps: Floats, points: Floats) -> Floats:
    """Returns (..., 2) points taken through (..., 3, k) affine maps, as (..., k)."""
    return np.einsum("...i,...ik->...k", points, maps[..., :2, :]) + maps[..., 2, :]


class Surface:
    """A wall with the maps from its metres to its textures.

    Its arrays have one *row* for each triangle of the wall, ordered from the back to the front, so that where triangles
    overlap the highest row is the one that shows.
    """

    def __init__(self, building: Building, wall: Wall, store: TextureStore) -> None:
        self.building = building
        self.wall = wall
        self.store = store
        areas = abs(signed_areas(wall.corners))
        # Depths are rounded to the millimetre, so that noise does not reorder triangles in one plane.
        back_to_front = np.argsort(wall.corners[..., 2].mean(axis=1).round(3), kind="stable")
        kept = back_to_front[areas[back_to_front] > EDGE_ON_AREA]
        self.areas = areas[kept]
        #: (n, 3, 3): each corner's x and y on the wall, and its distance in front of the plane.
        self.corners = wall.corners[kept]
        self.flat = self.corners[..., :2]
        #: Indices into the building's triangles.
        self.triangles = wall.triangles[kept]
        self.texture_of = building.texture_of[self.triangles]
        self.uvs = building.uvs[self.triangles].astype(float)
        maps = affine_maps(self.flat, np.dstack([self.uvs, self.corners[..., 2]]))
        #: Affine maps from a point on the wall to its UV, and to its distance in front of the plane.
        self.to_uv = maps[..., :2]
        self.to_depth = maps[..., 2:]
        self.shapes = shapely.polygons(self.flat)
        self._index = shapely.STRtree(self.shapes)

    @cached_property
    def densities(self) -> Floats:
        """Each triangle's texels a metre, along its sharpest direction and its most blurred one, as (n, 2)."""
        used_textures = np.unique(self.texture_of)
        slot_of = used_textures.searchsorted(self.texture_of)
        sizes = np.array([self.store.size(self.building.textures[index]) for index in used_textures])
        to_texels = self.to_uv[:, :2] * sizes[slot_of, None]
        # These are the singular values of each 2 x 2 matrix, in a closed form that is quicker than NumPy's SVD.
        (a, b), (c, d) = np.moveaxis(to_texels, 0, -1)
        turning_part = np.hypot(a + d, b - c) / 2
        mirroring_part = np.hypot(a - d, b + c) / 2
        return np.column_stack([turning_part + mirroring_part, abs(turning_part - mirroring_part)])

    @cached_property
    def density(self) -> float:
        """Texels a metre on the wall as a whole: the median over its area."""
        by_triangle = np.sqrt(self.densities.prod(axis=1))
        order = np.argsort(by_triangle)
        halfway = np.searchsorted(np.cumsum(self.areas[order]), self.areas.sum() / 2)
        return float(by_triangle[order[halfway]])

    @cached_property
    def shape(self) -> shapely.Geometry | None:
        """The whole wall as one polygon, or None for a scanned wall."""
        if len(self.shapes) > MOST_TO_UNITE:
            return None
        united = shapely.union_all(self.shapes)
        shapely.prepare(united)
        return united

    def flatten(self, points: Floats) -> Floats:
        """Returns (..., 3) points in the world as (..., 2) points on the wall."""
        return (points - self.wall.origin) @ self.wall.axes[:2].T

    def lift(self, points: Floats, rows: Ints) -> Floats:
        """Returns (n, 2) points on the wall as (n, 3) points in the world, each on the triangle of its row."""
        depths = apply_maps(self.to_depth[rows], points)
        return self.wall.to_world(np.column_stack([points, depths]))

    def holds(self, boxes: Boxes) -> Bools:
        """Returns whether each box lies wholly on the wall. On a scanned wall that is not known, and none does."""
        return shapely.contains(self.shape, shapely.box(*boxes.T))

    def near_each(self, boxes: Boxes) -> Ints:
        """Returns (2, n) pairs of a box's index and a row whose bounds meet that box."""
        return self._index.query(shapely.box(*boxes.T))

    def near(self, box: Boxes) -> Ints:
        """Returns the rows whose bounds meet `box`, from the back to the front."""
        return np.sort(self._index.query(shapely.box(*box)))

    def row_at(self, points: Floats) -> Ints:
        """Returns the row of the foremost triangle at each of (n, 2) points, or -1 off the wall."""
        point_indices, hit_rows = self._index.query(shapely.points(points), "intersects")
        rows = np.full(len(points), -1)
        np.maximum.at(rows, point_indices, hit_rows)
        return rows

    def row_nearest(self, points: Floats) -> Ints:
        """Returns the row at each of (n, 2) points, or the nearest row for a point off the wall."""
        rows = self.row_at(points)
        is_off = rows < 0
        rows[is_off] = self._index.nearest(shapely.points(points[is_off]))
        return rows
