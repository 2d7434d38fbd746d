"""A wall as a flat drawing seen from outside, in which an edit is arithmetic on boxes.

Edits are worked out in upright metres. Those differ from the scene's coordinates where a model lies on its side, or is
in another unit. A box is left, bottom, right and top, in metres from the plane's origin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.shapes import boxes as bx
from ...core.shapes.on_wall import is_on_wall
from ...core.shapes.outlines import rectangle_of, transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Boxes, Floats
from ..read.coordinates import scene_to_metres, stored_pose, to_metres
from ..viewport.selection import building_of_window
from ..windows.measuring import outline_in_building, transform_outline


class Direction(Enum):
    """The way that a line of windows runs on a wall."""

    ROW = 0
    COLUMN = 1

    @property
    def along(self) -> int:
        """The plane's axis along the line: 0 is to the right, and 1 is up."""
        return self.value

    @property
    def across(self) -> int:
        """The plane's other axis."""
        return 1 - self.value


@dataclass(frozen=True, eq=False)
class WallPlane:
    """The plane of one of a building's walls."""

    building: Object
    origin: Floats
    #: (3, 3), with the rows right, up and outward.
    axes: Floats

    @staticmethod
    def through(window: Object) -> "WallPlane":
        """Returns the plane in which a window lies, with its origin at the window's bottom left corner."""
        building = building_of_window(window)
        corners, axes = rectangle_of(transform_outline(to_metres(building), outline_in_building(window, building)))
        return WallPlane(building=building, origin=corners[0], axes=axes)

    @property
    def normal(self) -> Floats:
        """The unit vector that points out of the wall."""
        return self.axes[2]

    @cached_property
    def _to_metres(self) -> Floats:
        return to_metres(self.building)

    def flatten(self, points: Floats) -> Floats:
        """Returns (..., 3) points as (..., 2) metres to the right of the origin and above it."""
        return (points - self.origin) @ self.axes[:2].T

    def box_of(self, window: Object) -> Boxes:
        """Returns the box around one of the building's windows."""
        return bx.bounds(self.flatten(transformed(self._to_metres, outline_in_building(window, self.building))))

    def rectangle(self, box: Boxes) -> Floats:
        """Returns a box's (4, 3) corners, counter-clockwise from its bottom left one."""
        return self.origin + bx.corners(box) @ self.axes[:2]


def group_by_wall(building: Object, windows: Sequence[Object]) -> dict[WallPlane, list[Object]]:
    """Groups some of a building's windows by the plane that they lie in."""
    matrix = to_metres(building)
    rings = Rings([transform_outline(matrix, outline_in_building(window, building)) for window in windows])
    middles = rings.middles(rings.axes())
    normals = rings.normals()
    groups = {}
    is_left = np.ones(len(windows), bool)
    while is_left.any():
        first = int(is_left.argmax())
        plane = WallPlane.through(windows[first])
        is_member = is_left & is_on_wall(middles, normals, plane.origin, plane.normal)
        # A window with no area faces no way, and would not even join its own plane.
        is_member[first] = True
        groups[plane] = [windows[number] for number in np.flatnonzero(is_member)]
        is_left &= ~is_member
    return groups


def to_scene(building: Object, points: Floats) -> Floats:
    """Carries points or directions from a building's upright metres to the scene's coordinates."""
    return transformed(np.linalg.inv(scene_to_metres(stored_pose(building))), points)


def from_scene(building: Object, points: Floats) -> Floats:
    """Carries points or directions from the scene's coordinates to a building's upright metres."""
    return transformed(scene_to_metres(stored_pose(building)), points)
