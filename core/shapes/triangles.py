"""Normals and areas of many triangles at once."""

import numpy as np

from ..util.arrays import Floats
from .outlines import unit_vectors


def triangle_area_normals(corners: Floats) -> Floats:
    """Returns each triangle's normal, as long as its area.

    Args:
        corners: (n, 3, 3). A normal points at whoever sees its corners run counter-clockwise.
    """
    first_edges = corners[:, 1] - corners[:, 0]
    second_edges = corners[:, 2] - corners[:, 0]
    return np.cross(first_edges, second_edges) / 2


def triangle_normals(corners: Floats) -> Floats:
    """Returns the unit normal of each of (n, 3, 3) triangles, or zeros for one that has no area."""
    return unit_vectors(triangle_area_normals(corners))


def triangle_areas(corners: Floats) -> Floats:
    """Returns the area of each of (n, 3, 3) triangles."""
    return np.linalg.norm(triangle_area_normals(corners), axis=1)


def triangle_bounds(corners: Floats) -> tuple[Floats, Floats]:
    """Returns the lowest and the highest values of each of (n, 3, ...) triangles."""
    # The three corners are taken apart because NumPy is slow along an axis of three.
    first, second, third = corners.swapaxes(0, 1)
    return np.minimum(np.minimum(first, second), third), np.maximum(np.maximum(first, second), third)


def signed_areas(corners: Floats) -> Floats:
    """Returns the area of each of (n, 3, 2) triangles in a plane, negative where its corners run clockwise."""
    first_edges = corners[:, 1] - corners[:, 0]
    second_edges = corners[:, 2] - corners[:, 0]
    return (first_edges[:, 0] * second_edges[:, 1] - first_edges[:, 1] * second_edges[:, 0]) / 2
