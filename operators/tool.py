"""The toolbar's Windows tool: click to add a window, drag a box to place one, and drag a window or its handles."""

import bpy
import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import Context, Event, Object

from ..core.errors import InputError
from ..core.util.arrays import Floats
from ..core.util.steps import Steps
from ..scene.context import current_view_layer, window_manager
from ..scene.edit.add_at_point import add_at_point, add_between_points
from ..scene.viewport import handles
from ..scene.viewport.selection import building_for, is_editable, select_only
from ..scene.windows.repair import repair_scene
from .arrange import WINDOWSMITH_OT_reshape
from .base import OperatorResult, Success, WindowsmithOperator, call_operator, show_in_header
from .jobs import JobOperator


class WINDOWSMITH_OT_add_window(JobOperator):
    """Add a window to the active building: outlined by SAM2 around a point, or as the box between two points"""

    bl_idname = "windowsmith.add_window"
    bl_label = "Add Window"
    bl_options = {"UNDO"}
    shows_result_in_panel = False

    point: FloatVectorProperty(
        name="Point", description="On the wall, in the scene's coordinates", subtype="XYZ", options={"SKIP_SAVE"}
    )
    corner: FloatVectorProperty(
        name="Corner", description="If given, the opposite corner of an exact box", subtype="XYZ", options={"SKIP_SAVE"}
    )
    towards: FloatVectorProperty(
        name="Towards",
        description="The direction of the viewer, for walls that have two sides",
        subtype="XYZ",
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Context) -> Steps[Success]:
        """Adds the window and selects it."""
        repair_scene()
        building = building_for(context.active_object)
        if building is None:
            raise InputError("No building is active; select one first.")
        point = np.array(self.point)
        towards = np.array(self.towards)
        if self.properties.is_property_set("corner"):
            window = yield from add_between_points(building, point, np.array(self.corner), towards)
        else:
            window = yield from add_at_point(building, point, towards)
        select_only([window], window)
        return Success(f"Added {window.name}, {window['width']:.2f} x {window['height']:.2f} m")


class WINDOWSMITH_OT_point(WindowsmithOperator):
    """Click a wall to add a window, or drag a box. Click a window to select it, and drag it or its handles"""

    bl_idname = "windowsmith.point"
    bl_label = "Edit Windows"
    # No UNDO: the operators that it calls push their own steps.
    bl_options = {"INTERNAL"}

    _drag: handles.Drag

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Handles a press of the mouse button, which either starts a drag or only changes the selection."""
        drag = _start_drag(context, _pointer_of(event), extends_selection=event.shift)
        if drag is None:
            bpy.ops.ed.undo_push(message="Select")
            return {"FINISHED"}
        self._drag = drag
        window_manager().modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        """Follows the pointer until the button is released, or the drag is called off."""
        with self.cancel_on_exception(context):
            if event.type in ("ESC", "RIGHTMOUSE"):
                self.cancel(context)
                return {"FINISHED"}
            self._drag.move_to(_pointer_of(event))
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                self.cancel(context)
                self._finish(context)
                return {"FINISHED"}
            if self._drag.has_moved:
                handles.show_drag(self._drag)
                width, height = self._drag.size()
                show_in_header(context, f"{width:.2f} x {height:.2f} m")
            return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Takes the dragged rectangle and its size off the screen."""
        handles.show_drag(None)
        show_in_header(context, None)

    def _finish(self, context: Context) -> None:
        """Adds, reshapes or selects a window, as the drag asked. A refusal is only a warning, so no pop-up opens."""
        drag = self._drag
        try:
            if drag.window is None:
                _add_window(drag)
            elif drag.has_moved:
                left, bottom, right, top = drag.edge_shifts.tolist()
                call_operator(WINDOWSMITH_OT_reshape, "EXEC_DEFAULT", left=left, bottom=bottom, right=right, top=top)
            else:
                select_only([drag.window])
                bpy.ops.ed.undo_push(message="Select")
        except RuntimeError as refusal:
            self.report({"WARNING"}, str(refusal).removeprefix("Error: ").strip())


def _pointer_of(event: Event) -> Floats:
    """Returns the pointer's place in the viewport's pixels."""
    return np.array([event.mouse_region_x, event.mouse_region_y], dtype=float)


def _start_drag(context: Context, pointer: Floats, *, extends_selection: bool) -> handles.Drag | None:
    """Updates the selection for a press, and returns the drag of a handle, a window or a new box, if one starts."""
    handle_drag = handles.drag_handle(context, pointer)
    if handle_drag is not None:
        return handle_drag
    hit = handles.mesh_under(context, pointer)
    if hit is not None and is_editable(hit.obj):
        _select_pressed_window(hit.obj, extends_selection=extends_selection)
        return None if extends_selection else handles.drag_window(hit.obj, pointer)
    if extends_selection:
        return None
    if hit is None:
        select_only([])
        return None
    return handles.drag_new_box(hit, pointer)


def _select_pressed_window(window: Object, *, extends_selection: bool) -> None:
    """Makes a window active. A press on one of several selected windows keeps them all, so that they move together."""
    if extends_selection:
        window.select_set(not window.select_get())
    elif not window.select_get():
        select_only([window])
    current_view_layer().objects.active = window


def _add_window(drag: handles.Drag) -> None:
    """Starts Add Window with the dragged box, or with the clicked point if the pointer did not move."""
    current_view_layer().objects.active = drag.building
    first_corner, _, opposite_corner, _ = drag.corners_in_scene()
    place = {"point": first_corner, "towards": drag.towards_viewer()}
    if drag.has_moved:
        place["corner"] = opposite_corner
    call_operator(WINDOWSMITH_OT_add_window, "INVOKE_DEFAULT", **place)


class WindowsTool(bpy.types.WorkSpaceTool):
    """The toolbar's entry, which sends presses of the left mouse button to `WINDOWSMITH_OT_point`."""

    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = handles.TOOL_ID
    bl_label = "Windows"
    bl_icon = "ops.mesh.primitive_grid_add_gizmo"
    bl_description = WINDOWSMITH_OT_point.__doc__
    bl_keymap = (
        (WINDOWSMITH_OT_point.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        (WINDOWSMITH_OT_point.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS", "shift": True}, None),
    )
