"""Outlines the window under a click."""

import numpy as np
import shapely

from ..detection.loaded_networks import Networks
from ..detection.point_prompts import SURROUNDINGS, find_at_point
from ..errors import InputError
from ..geometry.placing import from_bottom_left
from ..geometry.rectify import rectify
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..shapes import boxes as bx
from ..util.arrays import Floats


def outline_at(surface: Surface, point: Floats, networks: Networks) -> Floats:
    """Only the wall around the point is encoded, so the size of the wall does not matter."""
    spot, side = surface.flatten(point), 2 * SURROUNDINGS
    picture = rectify(surface, bx.around(spot, np.full(2, side / PIXELS_PER_METRE)), side, side)
    found = find_at_point(picture, surface.density, np.full(2, side / 2), networks)
    if found is None:
        raise InputError("No window shows there; drag a box to place one.")
    flat = spot + (found.points - side / 2) * (1, -1) / PIXELS_PER_METRE
    return surface.wall.to_world(from_bottom_left(shapely.Polygon(flat)))
