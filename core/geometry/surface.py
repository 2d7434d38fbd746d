"""A wall together with its textures: the link between places on the wall and places in the images."""

from functools import cached_property

import numpy as np
import shapely

from ..model import Building, Wall
from ..util.arrays import Bools, Boxes, Floats, Ints
from .textures import TextureStore

MOST_TO_UNITE = 2000


def affine_maps(sources: Floats, targets: Floats) -> Floats:
    """(n, 3, k) matrices that take [x, y, 1] in each source triangle to its target: barycentric interpolation."""
    return np.linalg.solve(np.concatenate([sources, np.ones_like(sources[..., :1])], axis=-1), targets)


def apply_maps(maps: Floats, points: Floats) -> Floats:
    return np.einsum("...i,...ik->...k", points, maps[..., :2, :]) + maps[..., 2, :]


def signed_areas(triangles: Floats) -> Floats:
    a, b = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2


class Surface:
    """Its arrays hold one row for each triangle of the wall, from the back to the front."""

    def __init__(self, building: Building, wall: Wall, store: TextureStore) -> None:
        self.building, self.wall, self.store = building, wall, store
        areas = abs(signed_areas(wall.corners))
        rows = np.argsort(wall.corners[..., 2].mean(axis=1).round(3), kind="stable")
        rows = rows[areas[rows] > 1e-9]
        self.areas, self.corners = areas[rows], wall.corners[rows]
        self.flat = self.corners[..., :2]
        self.triangles = wall.triangles[rows]
        self.texture_of, self.uvs = building.texture_of[self.triangles], building.uvs[self.triangles].astype(float)
        maps = affine_maps(self.flat, np.dstack([self.uvs, self.corners[..., 2]]))
        self.to_uv, self.to_depth = maps[..., :2], maps[..., 2:]
        self.shapes = shapely.polygons(self.flat)
        self._index = shapely.STRtree(self.shapes)

    @cached_property
    def densities(self) -> Floats:
        """(n, 2) texels a metre, along the sharpest direction and the most blurred one."""
        used, slot = np.unique(self.texture_of, return_inverse=True)
        sizes = np.array([self.store.size(self.building.textures[index]) for index in used])
        (a, b), (c, d) = np.moveaxis(self.to_uv[:, :2] * sizes[slot, None], 0, -1)
        # The singular values of a 2 x 2 matrix, from its turning part and its mirroring part.
        turning, mirroring = np.hypot(a + d, b - c) / 2, np.hypot(a - d, b + c) / 2
        return np.column_stack([turning + mirroring, abs(turning - mirroring)])

    @cached_property
    def density(self) -> float:
        """Texels a metre on the wall as a whole."""
        each = np.sqrt(self.densities.prod(axis=1))
        order = np.argsort(each)
        return float(each[order][np.searchsorted(np.cumsum(self.areas[order]), self.areas.sum() / 2)])

    def flatten(self, points: Floats) -> Floats:
        """(..., 3) points in the world as (..., 2) points on the wall."""
        return (points - self.wall.origin) @ self.wall.axes[:2].T

    @cached_property
    def shape(self) -> shapely.Geometry | None:
        """All of it as one polygon; None for a scanned wall, whose many triangles would take long to unite."""
        if len(self.shapes) > MOST_TO_UNITE:
            return None
        united = shapely.union_all(self.shapes)
        shapely.prepare(united)
        return united

    def holds(self, boxes: Boxes) -> Bools:
        return shapely.contains(self.shape, shapely.box(*boxes.T))

    def near_each(self, boxes: Boxes) -> Ints:
        """(2, n): pairs of a box and a row whose bounds meet it."""
        return self._index.query(shapely.box(*boxes.T))

    def near(self, box: Boxes) -> Ints:
        """The rows whose bounds meet `box`, from the back to the front."""
        return np.sort(self._index.query(shapely.box(*box)))

    def row_at(self, points: Floats) -> Ints:
        """The foremost triangle at each of (n, 2) points, or -1."""
        rows = np.full(len(points), -1)
        np.maximum.at(rows, *self._index.query(shapely.points(points), "intersects"))
        return rows
