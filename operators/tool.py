"""The toolbar's tool: click to add, drag a box to place, and drag a window or its handles."""

from typing import Any

import bpy
import numpy as np
from bpy.props import FloatVectorProperty

from ..core.errors import InputError
from ..core.shapes import boxes as bx
from ..core.util.arrays import Floats
from ..core.util.steps import Steps
from ..scene.edit.add_at_point import add_at
from ..scene.status import status
from ..scene.viewport import handles
from ..scene.windows.objects import buildings_among, select_only
from .base import LongOperator
from .edit import InObjectMode

#: Pixels: how near a handle counts as on it, and how far the pointer goes before a click is a drag.
GRIP, DRAG = 9, 4


def _point(name: str, description: str) -> Any:
    return FloatVectorProperty(name=name, description=description, subtype="XYZ", options={"SKIP_SAVE"})


class WINDOWSMITH_OT_add_window(LongOperator, InObjectMode, bpy.types.Operator):
    """Add a window to the active building: outlined by SAM2 around a point, or as the box between two points"""

    bl_idname, bl_label, bl_options = "windowsmith.add_window", "Add Window", {"UNDO"}
    leaves_note = False
    __annotations__ = {
        "point": _point("Point", "On the wall, in the scene's coordinates"),
        "corner": _point("Corner", "If given, the opposite corner of an exact box"),
        "towards": _point("Towards", "The direction of the viewer, for walls that have two sides"),
    }

    def steps(self, context: Any) -> Steps[list[Any]]:
        if not (buildings := buildings_among([context.active_object])):
            raise InputError("No building is active; select one first.")
        points = [self.point[:], *[self.corner[:]] * self.properties.is_property_set("corner")]
        return (yield from add_at(buildings[0], points, self.towards[:]))

    def conclude(self, added: list[Any]) -> tuple[str, tuple[str, ...]]:
        select_only(added, added[0])
        return f"Added {added[0].name}, {added[0]['width']:.2f} x {added[0]['height']:.2f} m", ()


class WINDOWSMITH_OT_point(InObjectMode, bpy.types.Operator):
    """Click a wall to add a window, or drag a box. Click a window to select it, and drag it or its handles"""

    bl_idname, bl_label, bl_options = "windowsmith.point", "Edit Windows", {"INTERNAL"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        self._start, self._is_drag = _pointer(event), False
        distances = np.linalg.norm(handles.handle_spots(context) - self._start, axis=1)
        if len(distances) == len(handles.HANDLES) and distances.min() < GRIP * context.preferences.system.ui_scale:
            x, y = handles.HANDLES[distances.argmin()]
            self._hold(context, context.active_object, np.array([x == 0, y == 0, x == 1, y == 1]))
        elif not self._press(context, extend=event.shift):
            bpy.ops.ed.undo_push(message="Select")
            return {"FINISHED"}
        self._from = handles.on_plane(context, self._start, self._building, self._origin, self._axes)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _hold(self, context: Any, window: Any, edges: Any) -> None:
        """`edges` tells which of left, bottom, right and top go with the pointer."""
        rectangle, self._axes = handles.window_rectangle(window)
        self._building, self._origin, self._edges, self._is_new = window.parent, rectangle[0], edges, False
        self._box = bx.bounds((rectangle - self._origin) @ self._axes[:2].T)

    def _press(self, context: Any, *, extend: bool) -> bool:
        """Returns whether a drag may follow."""
        start, direction = handles.ray(context, self._start)
        is_hit, spot, normal, _, obj, _ = context.scene.ray_cast(context.evaluated_depsgraph_get(), start, direction)
        if is_hit and handles.is_editable(obj):
            if extend:
                obj.select_set(not obj.select_get())
            elif not obj.select_get():
                select_only([obj])
            context.view_layer.objects.active = obj
            self._hold(context, obj, np.ones(4, bool))
        elif is_hit and obj.type == "MESH" and not extend:
            self._building, self._origin, self._towards = obj, handles.from_scene(obj, spot), -direction
            self._axes = handles.upright_axes(obj, normal * (1 if normal.dot(direction) < 0 else -1))
            self._box, self._edges, self._is_new = np.zeros(4), np.array([False, False, True, True]), True
        elif not extend:
            select_only([])
        return is_hit and obj.type == "MESH" and not extend

    def _in_scene(self, flat: Floats) -> Floats:
        return handles.to_scene(self._building, self._origin + flat @ self._axes[:2])

    def modal(self, context: Any, event: Any) -> set[str]:
        self._is_drag |= bool(np.linalg.norm(_pointer(event) - self._start) > DRAG)
        travel = handles.on_plane(context, _pointer(event), self._building, self._origin, self._axes) - self._from
        change = np.tile(travel, 2) * self._edges
        is_done, is_cancelled = (
            event.type == "LEFTMOUSE" and event.value == "RELEASE",
            event.type in ("ESC", "RIGHTMOUSE"),
        )
        context.area.tag_redraw()
        if not (is_done or is_cancelled):
            if self._is_drag:
                status.preview = [self._in_scene(bx.corners(self._box + change))]
                context.area.header_text_set("{:.2f} x {:.2f} m".format(*abs(bx.sizes(self._box + change))))
            return {"RUNNING_MODAL"}
        self.cancel(context)
        try:
            if is_done:
                self._release(context, change)
        except RuntimeError as refusal:
            self.report({"WARNING"}, str(refusal).removeprefix("Error: ").strip())
        return {"FINISHED"}

    def _release(self, context: Any, change: Floats) -> None:
        if self._is_new:
            context.view_layer.objects.active = self._building
            corner = {"corner": self._in_scene(change[2:])} if self._is_drag else {}
            place = {"point": self._in_scene(np.zeros(2)), "towards": self._towards, **corner}
            bpy.ops.windowsmith.add_window("INVOKE_DEFAULT", True, **place)
        elif self._is_drag:
            edges = dict(zip(("left", "bottom", "right", "top"), change.tolist(), strict=True))
            bpy.ops.windowsmith.reshape("EXEC_DEFAULT", True, **edges)
        else:
            select_only([context.active_object])
            bpy.ops.ed.undo_push(message="Select")

    def cancel(self, context: Any) -> None:
        status.preview = []
        context.area.header_text_set(None)


def _pointer(event: Any) -> Floats:
    return np.array([event.mouse_region_x, event.mouse_region_y], dtype=float)


class WindowsTool(bpy.types.WorkSpaceTool):
    bl_space_type, bl_context_mode = "VIEW_3D", "OBJECT"
    bl_idname, bl_label, bl_icon = handles.TOOL, "Windows", "ops.mesh.primitive_grid_add_gizmo"
    bl_description = WINDOWSMITH_OT_point.__doc__
    bl_keymap = (
        ("windowsmith.point", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("windowsmith.point", {"type": "LEFTMOUSE", "value": "PRESS", "shift": True}, None),
    )
