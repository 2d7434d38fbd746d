"""Tells surfaces that face the open air from those that other geometry hides."""

from collections.abc import Sequence

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from ..model import Building
from ..util.arrays import Bools, Floats

#: Geometry further away than this, such as a sky dome, hides nothing.
REACH = 150.0
#: Rays start this far in front of the surface, so that doubled faces do not hide each other.
CLEARANCE = 0.04
#: A gap narrower than this, as between two party walls, is no open air.
NARROWEST_GAP = 0.5
#: Directions as (sideways, up, outward), likeliest to escape first. None points down: models often lack a floor.
_FAN = np.array([(0, 1, 1), (0, 0.02, 1), (0, 1, 0.04), (1, 0.4, 0.7), (-1, 0.4, 0.7), (1, 0.1, 0.15), (-1, 0.1, 0.15)])


class Occluders:
    """All triangles of a run's buildings, textured or not."""

    def __init__(self, buildings: Sequence[Building]) -> None:
        corners = np.concatenate([building.vertices[building.triangles] for building in buildings])
        corners = corners[np.isfinite(corners).all(axis=(1, 2))]
        # Embree works in float32, which is too coarse at map coordinates.
        self._middle = np.median(corners[:, 0], axis=0) if len(corners) else np.zeros(3)
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, (corners - self._middle).astype(np.float32))

    def sees_the_sky(self, points: Floats, normals: Floats) -> Bools:
        """For (n, 3) points on steep surfaces: whether any ray escapes from the side that the normal faces."""
        normals = np.broadcast_to(normals, points.shape)
        starts = (points - self._middle + CLEARANCE * normals).astype(np.float32)
        frames = np.stack([np.cross((0, 0, 1), normals), np.broadcast_to((0, 0, 1), points.shape), normals], axis=1)
        is_open = np.zeros(len(points), dtype=bool)
        asking = np.flatnonzero(self._is_clear(starts, normals, NARROWEST_GAP))
        for direction in _FAN / np.linalg.norm(_FAN, axis=1, keepdims=True):
            escaped = self._is_clear(starts[asking], direction @ frames[asking], REACH)
            is_open[asking[escaped]] = True
            asking = asking[~escaped]
        return is_open

    def _is_clear(self, starts: Floats, directions: Floats, reach: float) -> Bools:
        if not len(starts):
            return np.zeros(0, dtype=bool)
        limits = np.full(len(starts), reach, np.float32)
        rays = np.ascontiguousarray(directions, np.float32)
        return self._scene.run(starts, rays, dists=limits, query="DISTANCE") >= reach
