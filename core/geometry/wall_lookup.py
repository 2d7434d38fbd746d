"""Finds the wall that a point or a window lies on."""

from collections.abc import Sequence

import numpy as np

from ..shapes import boxes as bx
from ..shapes.on_wall import SAME_WALL, Tolerance, distance_to_wall
from ..shapes.rings import Rings
from ..util.arrays import Floats, Ints
from .surface import Surface

#: Where a window is tried, as shares of its width and height from its middle. The middle comes first. It can miss the
#: wall of a window that crosses the border between two meshes, so points towards the corners follow.
_PROBES = np.vstack([np.zeros(2), bx.corners(np.array([-0.3, -0.3, 0.3, 0.3]))])


def surfaces_under(surfaces: Sequence[Surface], outlines: Sequence[Floats], tolerance: Tolerance = SAME_WALL) -> Ints:
    """Returns, for each (n, 3) outline in the world, the index of the surface that it lies on, or -1."""
    rings = Rings(outlines)
    axes = rings.axes()
    middles = rings.middles(axes)
    sizes = rings.sizes(axes)
    found = np.full(len(outlines), -1)
    for probe in _PROBES:
        missing = np.flatnonzero(found < 0)
        if not len(missing):
            break
        points = middles[missing] + np.einsum("nk,nkd->nd", sizes[missing] * probe, axes[missing, :2])
        found[missing] = nearest_surfaces(surfaces, points, axes[missing, 2], tolerance)
    return found


def nearest_surfaces(
    surfaces: Sequence[Surface], points: Floats, normals: Floats | None = None, tolerance: Tolerance = SAME_WALL
) -> Ints:
    """Returns, for each of (n, 3) points, the index of the nearest surface straight behind or before it, or -1.

    Args:
        normals: (n, 3). If given, only a surface that faces the same way counts.
    """
    nearest = np.full(len(points), -1)
    nearest_distances = np.full(len(points), np.inf)
    for index, surface in enumerate(surfaces):
        wall = surface.wall
        distances = distance_to_wall(points, normals, wall.origin, wall.normal, tolerance)
        nearer = np.flatnonzero(distances < nearest_distances)
        on_plane = surface.flatten(points[nearer])
        # The wall's rectangle rules out most points, far more quickly than its triangles would.
        is_in_rectangle = ((on_plane >= 0) & (on_plane <= wall.size)).all(axis=1)
        if is_in_rectangle.any():
            nearer = nearer[is_in_rectangle][surface.row_at(on_plane[is_in_rectangle]) >= 0]
            nearest[nearer] = index
            nearest_distances[nearer] = distances[nearer]
    return nearest
