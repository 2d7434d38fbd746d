"""Arithmetic on flat outlines in space."""

import numpy as np

from ..util.arrays import Floats
from . import boxes as bx


def normal_of(outline: Floats) -> Floats:
    """Towards whoever sees the (n, 3) outline run counter-clockwise."""
    around = outline - outline.mean(axis=0)
    # The outer products hold all the cross products, and NumPy's own `cross` is slow on so few points.
    turns = around[:-1].T @ around[1:] + np.outer(around[-1], around[0])
    normal = (turns - turns.T)[[1, 2, 0], [2, 0, 1]]
    return normal / max(np.linalg.norm(normal), 1e-30)


def axes_facing(normal: Floats) -> Floats:
    """Rows right, up and outward, as someone in front of the surface sees them."""
    x, y, z = normal.tolist()
    level = np.hypot(x, y)
    right = (-y / level, x / level) if level > 1e-9 else (1.0, 0.0)
    return np.array([(*right, 0), (-z * right[1], z * right[0], level), (x, y, z)])


def transformed(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def translation(shift: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, 3] = shift
    return matrix


def rectangle_of(outline: Floats) -> tuple[Floats, Floats]:
    """Its upright bounding rectangle from the bottom left corner, and its axes."""
    axes = axes_facing(normal_of(outline))
    return outline[0] + bx.corners(bx.bounds((outline - outline[0]) @ axes[:2].T)) @ axes[:2], axes
