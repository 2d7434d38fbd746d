"""Judges a model's up axis by its shape: by how much it looks like a building, or by its place on the Earth."""

from collections.abc import Iterable

import numpy as np

from ..util.arrays import Floats
from .pose_faces import Faces

#: The merit of a way up that leaves no building at all. It is below any sum of the signs.
_IMPOSSIBLE = -9.0

# A face's rise is the sine of its lean, and its level is its height as a share of the model's.
#: A wall leans less than 12°, which leaves out the steepest roofs.
_WALL_RISE = 0.2
#: A floor slopes less than 26°, as the ground under a house on a hill does, and lies at the very bottom.
_FLOOR_RISE = 0.9
_FLOOR_LEVEL = 0.04
#: A face that is no wall counts as roof above this level. Lower ones may be terrain.
_ROOF_LEVEL = 0.25
#: A slope is over 3° from plumb and over 6° from level, which is more than a modeller's inaccuracy.
_LEAST_SLOPE_RISE = 0.06
_MOST_SLOPE_RISE = 0.995
#: The lower and the upper part of a model, with a gap so that a face in the middle counts for neither.
_LOWER_LEVEL = 0.4
_UPPER_LEVEL = 0.6
#: Even a flat hall has this share of its textured area on walls.
_LEAST_WALL_SHARE = 0.1
#: Textured floors of less than this, as a share of the textured roofs, are only steps and plinths.
_NEGLIGIBLE_FLOORS = 0.1
#: A model stands on the ground plane if its bottom is within this share of its height from zero.
_ON_THE_GROUND = 0.01

# The share of the whole area at which a sign counts 1. Each is about what an ordinary house shows.
#: One roof plane, or one wall that lies askew.
_FULL_SLOPE_SHARE = 1 / 8
_FULL_ROOF_SHARE = 1 / 8
#: A floor or a wall.
_FULL_SIDE_SHARE = 1 / 4
#: Bare roofs count half as much as a bare floor, since askew party walls look the same.
_FULL_BARE_ROOF_SHARE = 1 / 2
#: The most that a sign counts if upright models often show it too: a textured floor, or a bare party wall.
_WEAK_SIGN = 0.5
#: A model on its side may touch the ground plane by chance, so this only breaks ties.
_ON_THE_GROUND_MERIT = 0.3

#: Metres from the Earth's centre to its surface, from below the poles to above the mountains at the equator.
_EARTH_RADII = (6.33e6, 6.39e6)
#: The square of the WGS 84 ellipsoid's eccentricity.
_ECCENTRICITY_SQUARED = 0.00669438
#: Metres. No map height is greater, so a position whose every coordinate is greater must be Earth-centred.
_HIGHEST_GROUND = 9000
#: A plumb face leans less than 6°.
_PLUMB_RISE = 0.1


def uprightness(faces: Faces, up: Floats) -> float:
    """Returns how much the model looks like a building when `up` points to the sky, as a sum of signs of up to 1."""
    heights = faces.corners @ up
    span = np.ptp(heights)
    if span == 0:
        return _IMPOSSIBLE
    level = (heights.mean(axis=1) - heights.min()) / span
    rise = faces.rise(up)
    is_wall = rise < _WALL_RISE
    is_floor = (rise > _FLOOR_RISE) & (level < _FLOOR_LEVEL)
    is_bare = ~faces.is_textured
    if faces.share_of(faces.is_textured & is_wall) <= _LEAST_WALL_SHARE * faces.share_of(faces.is_textured):
        return _IMPOSSIBLE

    # Only roofs slope. Walls that stand askew in plan look like slopes, above and below, on a model on its side.
    is_slope = (rise > _LEAST_SLOPE_RISE) & (rise < _MOST_SLOPE_RISE)
    lower_slopes = faces.share_of(is_slope & (level < _LOWER_LEVEL))
    upper_slopes = faces.share_of(is_slope & (level > _UPPER_LEVEL))
    merit = -min(min(lower_slopes, upper_slopes) / _FULL_SLOPE_SHARE, 1)

    # Roofs have a texture, and floors have none.
    textured_roofs = faces.share_of(faces.is_textured & ~is_wall & (level > _ROOF_LEVEL))
    textured_floors = faces.share_of(faces.is_textured & is_floor)
    if textured_floors < _NEGLIGIBLE_FLOORS * textured_roofs:
        merit += min(textured_roofs / _FULL_ROOF_SHARE, 1)
    merit -= min(textured_floors / _FULL_SIDE_SHARE, _WEAK_SIGN)

    # What is left bare is the floor or the roof, and seldom a wall.
    bare_floors = faces.share_of(is_bare & is_floor)
    bare_roofs = faces.share_of(is_bare & ~is_wall & ~is_floor)
    merit += min(bare_floors / _FULL_SIDE_SHARE + bare_roofs / _FULL_BARE_ROOF_SHARE, 1)
    merit -= min(faces.share_of(is_bare & is_wall) / _FULL_SIDE_SHARE, _WEAK_SIGN)

    if abs(heights.min()) < _ON_THE_GROUND * span:
        merit += _ON_THE_GROUND_MERIT
    return merit


def east_north_up(position: Floats) -> Floats:
    """Returns the rows east, north and up at an Earth-centred position. Up is the WGS 84 ellipsoid's normal."""
    up = position / np.array([1, 1, 1 - _ECCENTRICITY_SQUARED])
    up /= np.linalg.norm(up)
    east = np.array([-up[1], up[0], 0]) / np.hypot(up[0], up[1])
    return np.array([east, np.cross(up, east), up])


def earth_turn(faces: Faces, origin: Floats, other_ups: Iterable[Floats]) -> Floats | None:
    """Returns `east_north_up` at a model in Earth-centred coordinates, and None for any other model.

    Args:
        faces: The model.
        origin: What was taken off its coordinates.
        other_ups: The axes that could be up if it is not Earth-centred.
    """
    position = origin if origin.any() else faces.corners[0, 0]
    if not _EARTH_RADII[0] < np.linalg.norm(position) < _EARTH_RADII[1]:
        return None
    turn = east_north_up(position)
    if abs(position).min() > _HIGHEST_GROUND:
        return turn

    def plumb_share(up: Floats) -> float:
        return faces.share_of(faces.rise(up) < _PLUMB_RISE)

    # Map coordinates in the far north are just as large, but their walls stand along an axis.
    return turn if plumb_share(turn[2]) > max(plumb_share(up) for up in other_ups) else None
