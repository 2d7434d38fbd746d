"""The toolbar's Windows tool: click to add a window, drag a box to draw one, and drag a window or its handles."""

import bpy
import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import Context, Event, Object

from ..core.errors import InputError
from ..core.util.arrays import Floats
from ..core.util.steps import Steps
from ..scene.context import current_view_layer, window_manager
from ..scene.edit.add_at_point import add_at_point, add_between_points
from ..scene.edit.corrections import Redrawing
from ..scene.edit.last_correction import last_correction
from ..scene.viewport import handles
from ..scene.viewport.selection import building_for, building_of_window, is_editable, select_only
from ..scene.windows.repair import repair_scene
from .arrange import WINDOWSMITH_OT_reshape
from .base import OperatorResult, Success, WindowsmithOperator, call_operator, show_in_header
from .jobs import JobOperator
from .review import WINDOWSMITH_OT_remove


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
        last_correction.note(building_of_window(window), Redrawing(window))
        return Success(f"Added {window.name}, {window['width']:.2f} x {window['height']:.2f} m")


class WINDOWSMITH_OT_point(WindowsmithOperator):
    """Drag to draw a window, also over a wrong one. Click a wall to add one, or a window to select it. Ctrl removes"""

    bl_idname = "windowsmith.point"
    bl_label = "Edit Windows"
    # No UNDO: the operators that it calls push their own steps.
    bl_options = {"INTERNAL"}

    _drag: handles.Drag
    #: The window on which the button went down, if any.
    _pressed: Object | None = None

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Handles a press of the mouse button, which starts a drag. With Shift it only changes the selection."""
        pointer = _pointer_of(event)
        hit = handles.mesh_under(context, pointer)
        self._pressed = hit.obj if hit is not None and is_editable(hit.obj) else None
        if event.shift:
            if self._pressed is not None:
                self._pressed.select_set(not self._pressed.select_get())
                current_view_layer().objects.active = self._pressed
                bpy.ops.ed.undo_push(message="Select")
            return {"FINISHED"}
        drag = _start_drag(context, pointer, hit, erases=event.ctrl)
        if drag is None:
            # Beside the buildings, a click deselects and a drag is a box of selection.
            return {"PASS_THROUGH"}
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
        """Does what the drag or the click asked for. A refusal is only a warning, so that no pop-up opens."""
        drag = self._drag
        clicked = drag.window or self._pressed
        try:
            if drag.erases:
                _remove_windows(drag.windows_inside() if drag.has_moved else [clicked] if clicked else [])
            elif not drag.has_moved and clicked is not None:
                select_only([clicked], clicked)
                bpy.ops.ed.undo_push(message="Select")
            elif drag.window is None:
                _add_window(drag)
            else:
                current_view_layer().objects.active = drag.window
                left, bottom, right, top = drag.edge_shifts.tolist()
                call_operator(WINDOWSMITH_OT_reshape, "EXEC_DEFAULT", left=left, bottom=bottom, right=right, top=top)
        except RuntimeError as refusal:
            self.report({"WARNING"}, str(refusal).removeprefix("Error: ").strip())


def _pointer_of(event: Event) -> Floats:
    """Returns the pointer's place in the viewport's pixels."""
    return np.array([event.mouse_region_x, event.mouse_region_y], dtype=float)


def _start_drag(context: Context, pointer: Floats, hit: handles.Hit | None, *, erases: bool) -> handles.Drag | None:
    """Returns the drag that a press starts: of a handle, of the selected windows, or else of a new box."""
    handle_drag = None if erases else handles.drag_handle(context, pointer)
    if handle_drag is not None or hit is None:
        return handle_drag
    if not erases and is_editable(hit.obj) and hit.obj.select_get():
        return handles.drag_window(hit.obj, pointer)
    drag = handles.drag_new_box(hit, pointer)
    drag.erases = erases
    return drag


def _remove_windows(windows: list[Object]) -> None:
    if windows:
        select_only(windows, windows[-1])
        call_operator(WINDOWSMITH_OT_remove, "EXEC_DEFAULT")


def _add_window(drag: handles.Drag) -> None:
    """Starts Add Window with the dragged box, or with the clicked point if the pointer did not move."""
    current_view_layer().objects.active = drag.building
    first_corner, _, opposite_corner, _ = drag.corners_in_scene()
    place = {"point": first_corner, "towards": drag.towards_viewer()}
    if drag.has_moved:
        place["corner"] = opposite_corner
    call_operator(WINDOWSMITH_OT_add_window, "INVOKE_DEFAULT", **place)


def _key(operator_id: str, key: str, *, shift: bool = False, **properties: object) -> tuple[object, ...]:
    """Returns an entry of the tool's keymap."""
    return operator_id, {"type": key, "value": "PRESS", "shift": shift}, {"properties": list(properties.items())}


class WindowsTool(bpy.types.WorkSpaceTool):
    """The toolbar's entry. It sends the left mouse button to `WINDOWSMITH_OT_point`, and has keys of its own."""

    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = handles.TOOL_ID
    bl_label = "Windows"
    bl_icon = "ops.mesh.primitive_grid_add_gizmo"
    bl_description = WINDOWSMITH_OT_point.__doc__
    bl_keymap = (
        (WINDOWSMITH_OT_point.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        (WINDOWSMITH_OT_point.bl_idname, {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": True}, None),
        (WINDOWSMITH_OT_point.bl_idname, {"type": "LEFTMOUSE", "value": "CLICK", "shift": True}, None),
        ("windowsmith.select_box", {"type": "LEFTMOUSE", "value": "CLICK_DRAG"}, None),
        ("windowsmith.extend_box", {"type": "LEFTMOUSE", "value": "CLICK_DRAG", "shift": True}, None),
        _key("windowsmith.next_wall", "RIGHT_ARROW"),
        _key("windowsmith.next_wall", "LEFT_ARROW", backward=True),
        _key("windowsmith.check", "C", go_on=True),
        _key("windowsmith.apply_to_type", "RET"),
        _key("windowsmith.apply_to_type", "RET", shift=True, scope="BUILDING"),
        _key("windowsmith.dismiss", "ESC"),
        _key("windowsmith.keep", "K"),
        _key("windowsmith.remove", "X"),
        _key("windowsmith.remove", "DEL"),
        _key("windowsmith.set_kind", "D"),
    )
