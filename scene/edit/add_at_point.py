"""Adds a window where the user points: SAM2's outline around a click, or a dragged box.

Points are in the scene's coordinates. `towards` is the direction of the viewer, which tells the two sides of a thin
wall apart. It may be zero.
"""

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.edit import OutlineBox, OutlineClick
from ...core.errors import InputError
from ...core.util.arrays import Floats
from ...core.util.steps import Steps
from .. import engine
from ..context import current_scene
from .editor import Editor
from .free_places import add_where_free
from .redrawing import draw_window
from .wall_plane import from_scene


def add_at_point(building: Object, point: Floats, towards: Floats) -> Steps[Object]:
    """Has SAM2 outline the window around a point, and adds it unless there is one already."""
    session_uid = building.session_uid
    editor = Editor(building)
    point_in_metres = from_scene(building, point)
    task = OutlineClick(
        building=editor.snapshot.building,
        settings=editor.settings,
        point=point_in_metres,
        towards=from_scene(building, towards),
        adjoining=editor.adjoining(point_in_metres[None]),
    )
    outline = yield from engine.run(task)
    added = add_where_free(_editor_after_waiting(session_uid), [outline], ["window"])
    if not added:
        raise InputError("The outline there overlaps a window or leaves the wall; drag a box.")
    return added[0]


def add_between_points(building: Object, point: Floats, corner: Floats, towards: Floats) -> Steps[Object]:
    """Draws the window that has two opposite corners at these points, on the wall under the first."""
    session_uid = building.session_uid
    editor = Editor(building)
    corners = from_scene(building, np.array([point, corner]))
    task = OutlineBox(
        building=editor.snapshot.building,
        corners=corners,
        towards=from_scene(building, towards),
        adjoining=editor.adjoining(corners),
    )
    outline = yield from engine.run(task)
    return draw_window(_editor_after_waiting(session_uid), outline)


def _editor_after_waiting(session_uid: int) -> Editor:
    """Looks the building up anew, because an undo while the engine worked would have replaced Blender's objects."""
    for obj in current_scene().objects:
        if obj.session_uid == session_uid:
            return Editor(obj)
    raise InputError("The building was deleted meanwhile; undo that and try again.")
