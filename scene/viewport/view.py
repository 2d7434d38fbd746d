"""Changes what the 3D viewports show: where they look, and how near they draw."""

import math

import bpy
import numpy as np
from bpy.types import Object, SpaceView3D
from mathutils import Matrix

from ...core.shapes.outlines import unit_vectors
from ..edit.wall_plane import WallPlane, to_scene
from .selection import building_of_window

#: A framed window is seen from this many of its diagonals away, and from no less than so many metres. Either way, its
#: neighbours are in view.
DISTANCE_IN_DIAGONALS = 4
LEAST_DISTANCE = 14
BLENDERS_CLIP_START = 0.01
#: Far enough that the depth buffer can tell a window from the wall 5 mm behind it, and still near enough to edit.
RAISED_CLIP_START = 0.2


def _viewports() -> list[SpaceView3D]:
    """Returns the 3D viewports of the current screen."""
    screen = bpy.context.screen
    if screen is None:
        return []
    editors = [area.spaces.active for area in screen.areas]
    return [editor for editor in editors if isinstance(editor, SpaceView3D)]


def frame_window(window: Object) -> None:
    """Turns the current viewport, or all of them if the pointer is elsewhere, to face a window."""
    building = building_of_window(window)
    plane = WallPlane.through(window)
    corners = plane.rectangle(plane.box_of(window))
    diagonal = float(np.linalg.norm(corners[2] - corners[0]))
    distance = max(DISTANCE_IN_DIAGONALS * diagonal, LEAST_DISTANCE)
    axes_in_scene = unit_vectors(to_scene(building, plane.axes))

    current_editor = bpy.context.space_data
    for viewport in [current_editor] if isinstance(current_editor, SpaceView3D) else _viewports():
        view = viewport.region_3d
        assert view is not None
        view.view_location = to_scene(building, corners.mean(axis=0)).tolist()
        view.view_rotation = Matrix(axes_in_scene.T.tolist()).to_quaternion()
        view.view_distance = float(np.linalg.norm(to_scene(building, distance * plane.normal)))
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"


def raise_clip_start() -> None:
    """Raises each viewport's Clip Start if it is still Blender's default, at which windows and walls flicker."""
    for viewport in _viewports():
        if math.isclose(viewport.clip_start, BLENDERS_CLIP_START, rel_tol=1e-3):
            viewport.clip_start = RAISED_CLIP_START
