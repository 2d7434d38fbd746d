"""Arithmetic on one flat outline in space: (n, 3) points that run counter-clockwise seen from the front."""

import math

import numpy as np

from ..util.arrays import Floats
from . import boxes as bx

#: A vector is divided by at least this, so that one of no length stays zero.
SHORTEST_VECTOR = 1e-30
#: A unit normal with a shorter horizontal part belongs to a level surface, which has no left or right of its own.
LEVEL_WITHIN = 1e-9


def unit_vectors(vectors: Floats) -> Floats:
    """Returns (..., 3) vectors scaled to length 1. One of no length stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, SHORTEST_VECTOR)


def normal_of(outline: Floats) -> Floats:
    """Returns the unit normal that points at whoever sees the outline run counter-clockwise (Newell's method)."""
    centred = outline - outline.sum(axis=0) / len(outline)
    # The summed outer products hold all the cross products, and NumPy's own `cross` is slow on so few points.
    products = centred[:-1].T @ centred[1:] + centred[-1, :, None] * centred[0]
    normal = (products - products.T)[[1, 2, 0], [2, 0, 1]]
    return normal / max(math.sqrt(normal @ normal), SHORTEST_VECTOR)


def axes_facing(normals: Floats) -> Floats:
    """Returns the axes of surfaces as someone in front of them sees them.

    Args:
        normals: (3,) or (n, 3) unit normals.

    Returns:
        (3, 3) or (n, 3, 3), with the rows right, up and outward. Right is always level.
    """
    x, y, z = normals.T
    horizontal = np.hypot(x, y)
    is_level = horizontal <= LEVEL_WITHIN
    divisor = horizontal + is_level
    right_x = np.where(is_level, 1.0, -y / divisor)
    right_y = np.where(is_level, 0.0, x / divisor)
    entries = np.array([right_x, right_y, 0 * horizontal, -z * right_y, z * right_x, horizontal, x, y, z], dtype=float)
    return entries.T.reshape(*normals.shape, 3)


def transformed(matrix: Floats, points: Floats) -> Floats:
    """Returns (..., 3) points moved by a 4 x 4 affine matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def translation(shift: Floats) -> Floats:
    """Returns the 4 x 4 matrix that adds `shift` to a point."""
    matrix = np.eye(4)
    matrix[:3, 3] = shift
    return matrix


def rectangle_of(outline: Floats) -> tuple[Floats, Floats]:
    """Returns the outline's upright bounding rectangle, (4, 3) from its bottom left corner, and its axes."""
    axes = axes_facing(normal_of(outline))
    in_plane = (outline - outline[0]) @ axes[:2].T
    corners = bx.corners(bx.bounds(in_plane))
    return outline[0] + corners @ axes[:2], axes
