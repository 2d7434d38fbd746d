"""Finds which part of a mesh lies under a window."""

import numpy as np
from bpy.types import Mesh
from mathutils.bvhtree import BVHTree

from ...core.util.arrays import Floats, Ints
from ..mesh_arrays import read_array, vertex_positions


def triangles_of(mesh: Mesh) -> Floats:
    """Returns a mesh's (n, 3, 3) triangles."""
    return vertex_positions(mesh)[read_array(mesh.loop_triangles, "vertices", np.int32, 3)]


def face_of_each_triangle(mesh: Mesh) -> Ints:
    """Returns the index of the face that each of a mesh's triangles is part of."""
    return read_array(mesh.loop_triangle_polygons, "value", np.int32)


class NearestTriangles:
    """Finds the nearest of some (n, 3, 3) triangles to points."""

    def __init__(self, triangles: Floats) -> None:
        # Blender's tree is float32, so far coordinates are brought to the origin first.
        triangles = np.nan_to_num(triangles, posinf=0, neginf=0)
        self._origin = triangles[0, 0] if len(triangles) else np.zeros(3)
        corners = (triangles - self._origin).reshape(-1, 3)
        faces = np.arange(len(corners)).reshape(-1, 3)
        self._tree: BVHTree = BVHTree.FromPolygons(corners.tolist(), faces.tolist())  # type: ignore[assignment]

    def find(self, points: Floats) -> tuple[Ints, Floats]:
        """Returns each point's nearest triangle and its distance; 0 and infinity if there is none."""
        hits = [self._tree.find_nearest(point) for point in (np.reshape(points, (-1, 3)) - self._origin).tolist()]
        numbers = [number or 0 for _, _, number, _ in hits]
        distances = [np.inf if distance is None else distance for _, _, _, distance in hits]
        return np.array(numbers, int), np.array(distances, float)
