"""The one test of whether a window is on a wall's plane."""

import math
from dataclasses import dataclass

import numpy as np

from ..util.arrays import Bools, Floats


@dataclass(frozen=True)
class Tolerance:
    """How far a window may be turned and moved from a plane, and still be on it."""

    #: Degrees between the two normals.
    turn: float
    #: Metres in front of the plane or behind it.
    depth: float


#: A window belongs to a wall. The turn is just under the 45° of a bay's sides, which are walls of their own. The depth
#: allows for the largest offset that a window can be given, one metre.
SAME_WALL = Tolerance(turn=44, depth=1.1)
#: A face lies under a window, and gets its hole. The small triangles of a scan point far from their wall's normal,
#: and stand up to half a metre out of its plane. A face further away is another wall.
UNDER_WINDOW = Tolerance(turn=60, depth=0.5)


def distance_to_wall(
    points: Floats,
    normals: Floats | None,
    wall_points: Floats,
    wall_normals: Floats,
    tolerance: Tolerance = SAME_WALL,
    *,
    either_side: bool = False,
) -> Floats:
    """Returns each window's distance in metres from a wall's plane, or infinity where it is not on that plane.

    All arrays are (..., 3) and broadcast: many windows against one wall, one against many, or pair by pair. The wall's
    edges are not looked at.

    Args:
        points: The windows' middles.
        normals: Their unit normals; None for bare points, such as clicks.
        wall_points: Any point of each plane.
        wall_normals: The planes' unit normals.
        either_side: Also accept a window that faces the opposite way, as on a face whose normal is flipped.
    """
    distances = abs(np.einsum("...d,...d->...", points - wall_points, wall_normals))
    is_accepted = distances < tolerance.depth
    if normals is not None:
        cosines = np.einsum("...d,...d->...", normals, wall_normals)
        if either_side:
            cosines = abs(cosines)
        is_accepted = is_accepted & (cosines > math.cos(math.radians(tolerance.turn)))
    return np.where(is_accepted, distances, np.inf)


def is_on_wall(
    points: Floats,
    normals: Floats | None,
    wall_points: Floats,
    wall_normals: Floats,
    tolerance: Tolerance = SAME_WALL,
    *,
    either_side: bool = False,
) -> Bools:
    """Returns whether each window is on a wall's plane. The arguments are those of `distance_to_wall`."""
    return np.isfinite(distance_to_wall(points, normals, wall_points, wall_normals, tolerance, either_side=either_side))
