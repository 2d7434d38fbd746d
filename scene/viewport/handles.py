"""What the Windows tool works with: the active window's handles, the mesh under the pointer, and drags on a wall.

A `pointer` is x and y in the pixels of the viewport that got the event.
"""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object, SpaceView3D
from bpy_extras.view3d_utils import location_3d_to_region_2d, region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Vector

from ...core.shapes import boxes as bx
from ...core.shapes.outlines import axes_facing, unit_vectors
from ...core.util.arrays import Bools, Boxes, Floats
from ..context import current_region, current_scene, current_view, ui_scale
from ..edit.groups import on_wall, windows_at
from ..edit.wall_plane import WallPlane, from_scene, to_scene
from ..windows.index import index
from .drawing import RED, WHITE, draw_dots, draw_outline
from .selection import building_of_window, is_editable

TOOL_ID = "windowsmith.tool"
#: Each handle's place on the window, as shares of its width and height from its bottom left corner.
HANDLES = np.array([(0, 0), (0.5, 0), (1, 0), (1, 0.5), (1, 1), (0.5, 1), (0, 1), (0, 0.5)])
#: Pixels. A press this near a handle grabs it, which is about twice the size at which it is drawn.
GRAB_RADIUS = 9
#: Pixels. A hand shakes less than this during a click.
DRAG_THRESHOLD = 4
#: Stands in for zero when the wall is seen exactly edge-on.
_TINY = 1e-9


@dataclass(frozen=True)
class Hit:
    """Where the ray through the pointer meets a mesh, in the scene's coordinates."""

    obj: Object
    point: Floats
    #: Of the side that faces the viewer.
    normal: Floats


class Drag:
    """A rectangle on a wall, some of whose edges follow the pointer.

    Args:
        box: The rectangle on the plane before the drag.
        moving_edges: Which of its left, bottom, right and top edges follow.
        pointer: Where the button went down.
        window: The window that is being dragged, or None for a new box.
    """

    def __init__(
        self, plane: WallPlane, box: Boxes, moving_edges: Bools, pointer: Floats, window: Object | None = None
    ) -> None:
        self.building = plane.building
        self.window = window
        #: False for as long as this may still be a click.
        self.has_moved = False
        #: Whether the box removes the windows in it.
        self.erases = False
        #: Metres that the left, bottom, right and top edges have gone to the right or up.
        self.edge_shifts = np.zeros(4)
        self._plane = plane
        self._box = box
        self._moving_edges = moving_edges
        self._first_pointer = pointer
        self._first_point = self._point_on_wall(pointer)

    def move_to(self, pointer: Floats) -> None:
        """Takes the moving edges along with the pointer."""
        if is_drag(self._first_pointer, pointer):
            self.has_moved = True
        rightward, upward = self._point_on_wall(pointer) - self._first_point
        self.edge_shifts = np.where(self._moving_edges, [rightward, upward, rightward, upward], 0)

    def size(self) -> Floats:
        """Returns the rectangle's present width and height in metres."""
        return abs(bx.sizes(self._box + self.edge_shifts))

    def corners_in_scene(self) -> Floats:
        """Returns the rectangle's present (4, 3) corners. For a new box, the first is where the drag began."""
        return to_scene(self.building, self._plane.rectangle(self._box + self.edge_shifts))

    def windows_inside(self) -> list[Object]:
        """Returns the windows on the rectangle's wall whose middles are in it."""
        table = index.of(self.building)
        left, bottom, right, top = bx.bounds(bx.corners(self._box + self.edge_shifts))
        x, y = self._plane.flatten(table.frames().middles).T
        is_inside = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
        return windows_at(table, is_inside & on_wall(table, self._plane.origin, self._plane.normal))

    def towards_viewer(self) -> Floats:
        """Returns the direction, in the scene, from the start of the drag to the viewer."""
        _, direction = _ray_through(self._first_pointer)
        return -np.array(direction)

    def _point_on_wall(self, pointer: Floats) -> Floats:
        """Returns the point of the wall's plane under the pointer, as metres to the right and up."""
        eye, direction = _ray_through(pointer)
        local_eye = (from_scene(self.building, np.array(eye)) - self._plane.origin) @ self._plane.axes.T
        local_direction = from_scene(self.building, np.array(direction)) @ self._plane.axes.T
        distance = -local_eye[2] / (local_direction[2] or _TINY)
        return (local_eye + distance * local_direction)[:2]


#: The drag whose rectangle is on the screen.
_shown_drag: Drag | None = None


def is_drag(first_pointer: Floats, pointer: Floats) -> bool:
    """Returns whether the pointer has gone too far for a click."""
    return bool(np.linalg.norm(pointer - first_pointer) > DRAG_THRESHOLD)


def is_tool_active(context: Context) -> bool:
    """Returns whether the Windows tool is the one chosen in the toolbar."""
    if context.workspace is None:
        return False
    tool = context.workspace.tools.from_space_view3d_mode(context.mode, create=False)
    return tool is not None and tool.idname == TOOL_ID


def choose_tool(context: Context) -> None:
    """Makes the Windows tool the one chosen in the toolbar, if the call comes from a viewport."""
    if isinstance(context.space_data, SpaceView3D) and not bpy.app.background and not is_tool_active(context):
        bpy.ops.wm.tool_set_by_id(name=TOOL_ID)


def _ray_through(pointer: Floats) -> tuple[Vector, Vector]:
    """Returns the start and the direction, in the scene, of the ray from the viewer through the pointer."""
    start = region_2d_to_origin_3d(current_region(), current_view(), pointer.tolist())
    direction = region_2d_to_vector_3d(current_region(), current_view(), pointer.tolist())
    return start, direction


def mesh_under(context: Context, pointer: Floats) -> Hit | None:
    """Returns where the pointer is on the nearest object, if that is a mesh."""
    start, direction = _ray_through(pointer)
    depsgraph = context.evaluated_depsgraph_get()
    assert isinstance(context.space_data, SpaceView3D)
    # What lies beyond Clip End is not drawn, and must not be clicked.
    reach = context.space_data.clip_end
    # Blender's stubs leave out what this returns.
    result: Any = current_scene().ray_cast(depsgraph, start, direction, distance=reach)  # type: ignore[func-returns-value]
    is_hit, point, normal, _, obj, _ = result
    if not is_hit or obj.type != "MESH":
        return None
    if normal.dot(direction) >= 0:
        normal = -normal
    return Hit(obj=obj, point=np.array(point), normal=np.array(normal))


def _handle_pixels(context: Context) -> Floats | None:
    """Returns the (8, 2) pixels of the active window's handles, unless it is unselected or behind the viewer."""
    window = context.active_object
    if window is None or not is_editable(window) or not window.select_get():
        return None
    plane = WallPlane.through(window)
    corners = to_scene(building_of_window(window), plane.rectangle(plane.box_of(window)))
    bottom_and_left_edges = corners[[1, 3]] - corners[0]
    points = corners[0] + HANDLES @ bottom_and_left_edges
    pixels = [location_3d_to_region_2d(current_region(), current_view(), Vector(point)) for point in points]
    if any(pixel is None for pixel in pixels):
        return None
    return np.array(pixels)


def drag_handle(context: Context, pointer: Floats) -> Drag | None:
    """Starts resizing the active window, if the pointer is on one of its handles."""
    pixels = _handle_pixels(context)
    if pixels is None or context.active_object is None:
        return None
    distances = np.linalg.norm(pixels - pointer, axis=1)
    if distances.min() >= GRAB_RADIUS * ui_scale():
        return None
    x, y = HANDLES[distances.argmin()]
    return _drag_edges(context.active_object, np.array([x == 0, y == 0, x == 1, y == 1]), pointer)


def drag_window(window: Object, pointer: Floats) -> Drag:
    """Starts moving a window along its wall."""
    return _drag_edges(window, np.ones(4, bool), pointer)


def _drag_edges(window: Object, moving_edges: Bools, pointer: Floats) -> Drag:
    plane = WallPlane.through(window)
    return Drag(plane, plane.box_of(window), moving_edges, pointer, window)


def drag_new_box(hit: Hit, pointer: Floats) -> Drag:
    """Starts a box of no size on a wall. Its right and top edges follow the pointer, whichever way that goes."""
    building = building_of_window(hit.obj) if is_editable(hit.obj) else hit.obj
    normal = unit_vectors(from_scene(building, hit.normal))
    plane = WallPlane(building=building, origin=from_scene(building, hit.point), axes=axes_facing(normal))
    return Drag(plane, np.zeros(4), np.array([False, False, True, True]), pointer)


def show_drag(drag: Drag | None) -> None:
    """Has the viewport draw a drag's rectangle in place of the handles, or with None the handles again."""
    global _shown_drag
    _shown_drag = drag


def draw_dragged_rectangle() -> None:
    """Draws the rectangle of the drag that is under way, in the scene."""
    if _shown_drag is not None:
        draw_outline(_shown_drag.corners_in_scene(), RED if _shown_drag.erases else WHITE)


def draw_handles() -> None:
    """Draws the active window's handles, in pixels, while the tool is chosen and nothing is being dragged."""
    if _shown_drag is not None or not is_tool_active(bpy.context):
        return
    pixels = _handle_pixels(bpy.context)
    if pixels is not None:
        draw_dots(pixels, WHITE)
