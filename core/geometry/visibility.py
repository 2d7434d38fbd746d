"""Tells surfaces that face the open air from those that other geometry hides."""

from collections.abc import Sequence

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from ..model import Building
from ..shapes.outlines import unit_vectors
from ..util.arrays import Bools, Floats

#: Metres. Geometry further away than this, such as a sky dome, hides nothing.
REACH = 150.0
#: Rays start this many metres in front of the surface, so that doubled faces do not hide each other.
CLEARANCE = 0.04
#: A gap of fewer metres, as between two party walls, is no open air.
NARROWEST_GAP = 0.5
#: Directions as (sideways, up, outward), likeliest to escape first. None points down: models often lack a floor.
_RAY_FAN = unit_vectors(
    np.array([(0, 1, 1), (0, 0.02, 1), (0, 1, 0.04), (1, 0.4, 0.7), (-1, 0.4, 0.7), (1, 0.1, 0.15), (-1, 0.1, 0.15)])
)


class Occluders:
    """All the triangles of some buildings, textured or not, ready for casting rays. Without any, nothing is hidden."""

    def __init__(self, buildings: Sequence[Building]) -> None:
        corners = np.concatenate([np.zeros((0, 3, 3)), *(building.corners() for building in buildings)])
        corners = corners[np.isfinite(corners).all(axis=(1, 2))]
        self._is_empty = not len(corners)
        # Embree works in float32, which is too coarse at map coordinates.
        self._middle = np.zeros(3) if self._is_empty else np.median(corners[:, 0], axis=0)
        self._scene = EmbreeScene(robust=True)
        if not self._is_empty:
            TriangleMesh(self._scene, (corners - self._middle).astype(np.float32))

    def sees_the_sky(self, points: Floats, normals: Floats) -> Bools:
        """Returns whether any ray escapes from each point, on the side that its normal faces.

        Args:
            points: (n, 3) on steep surfaces.
            normals: (n, 3), or (3,) for all of them.
        """
        normals = np.broadcast_to(normals, points.shape)
        ups = np.broadcast_to((0.0, 0.0, 1.0), points.shape)
        frames = np.stack([np.cross(ups, normals), ups, normals], axis=1)
        starts = (points - self._middle + CLEARANCE * normals).astype(np.float32)
        is_open = np.zeros(len(points), dtype=bool)
        undecided = np.flatnonzero(self._is_clear(starts, normals, NARROWEST_GAP))
        for direction in _RAY_FAN:
            if not len(undecided):
                break
            escaped = self._is_clear(starts[undecided], direction @ frames[undecided], REACH)
            is_open[undecided[escaped]] = True
            undecided = undecided[~escaped]
        return is_open

    def is_clear(self, points: Floats, directions: Floats, reach: float) -> Bools:
        """Returns whether a ray from each of (n, 3) points travels `reach` metres without hitting anything."""
        return self._is_clear((points - self._middle).astype(np.float32), directions, reach)

    def _is_clear(self, starts: Floats, directions: Floats, reach: float) -> Bools:
        """Does what `is_clear` does, for float32 points that are measured from the scene's middle."""
        if self._is_empty or not len(starts):
            return np.ones(len(starts), dtype=bool)
        limits = np.full(len(starts), reach, np.float32)
        rays = np.ascontiguousarray(directions, np.float32)
        return self._scene.run(starts, rays, dists=limits, query="DISTANCE") >= reach
