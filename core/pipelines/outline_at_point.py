"""Outlines the window under a click."""

import shapely

from ..detection.loaded_networks import Networks
from ..detection.point_prompts import SURROUNDINGS, find_at_point
from ..errors import InputError
from ..geometry.placing import from_bottom_left
from ..geometry.surface import Surface
from ..util.arrays import Floats
from .wall_pictures import WallView


def outline_at(surface: Surface, point: Floats, networks: Networks) -> Floats:
    """Returns the (n, 3) outline of the window at a point on a wall, both in the world.

    Only the wall around the point is looked at, so the size of the wall does not matter.
    """
    view = WallView.around(surface, surface.flatten(point), 2 * SURROUNDINGS)
    found = find_at_point(view.picture(), view.size / 2, networks)
    if found is None:
        raise InputError("No window shows there; drag a box to place one.")
    return surface.wall.to_world(from_bottom_left(shapely.Polygon(view.to_metres(found.points))))
