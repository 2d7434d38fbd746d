"""Operators that select windows: by wall, row, column or type, and with a box that takes only what is seen."""

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context, KeyMap, KeyMapItem, Object, OperatorProperties, SpaceView3D

from ..scene.context import window_manager
from ..scene.edit.editor import Editor
from ..scene.edit.groups import grouped_with
from ..scene.viewport.handles import is_tool_active
from ..scene.viewport.seen import hidden_windows
from ..scene.windows.index import index
from ..scene.windows.properties import is_window
from .base import OperatorResult
from .edit import EditOperator

GROUPINGS = [
    ("WALL", "Wall", "Select every window on the selected ones' walls"),
    ("ROW", "Row", "Select the windows that are level with the selected ones, on their walls"),
    ("COLUMN", "Column", "Select the windows above and below the selected ones"),
    ("TYPE", "Type", "Select the building's windows that are of the selected ones' types"),
]
#: The keymap of Blender's own Select Box tool.
_BOX_TOOL_KEYMAP = "3D View Tool: Select Box"

#: The session UIDs of what was selected when the box that is being dragged began.
_selected_before: set[int] = set()
_shortcuts: list[tuple[KeyMap, KeyMapItem]] = []


class WINDOWSMITH_OT_select_by(EditOperator):
    """Select the windows that share a wall, a row, a column or a type with the selected ones"""

    bl_idname = "windowsmith.select_by"
    bl_label = "Select By"
    verb = "Selected"
    keeps_last_correction = True

    by: EnumProperty(name="By", items=GROUPINGS)

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        """Returns the tooltip of one grouping's button."""
        return next(tooltip for grouping, _, tooltip in GROUPINGS if grouping == properties.by)

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Changes nothing, and returns the windows to select."""
        return grouped_with(editor.building, windows, self.by)


class WINDOWSMITH_OT_begin_box(bpy.types.Operator):
    """Note what is selected before a box is dragged"""

    bl_idname = "windowsmith.begin_box"
    bl_label = "Begin Box"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Leaves the box to Blender if the scene has no windows, or X-Ray asks for what is hidden."""
        viewport = context.space_data
        if not isinstance(viewport, SpaceView3D) or context.mode != "OBJECT":
            return False
        sees_through = viewport.shading.type == "WIREFRAME" or viewport.shading.show_xray
        return not sees_through and bool(index.tables())

    def execute(self, context: Context) -> OperatorResult:
        """Remembers the selection, to which a box with Shift only adds."""
        _selected_before.clear()
        _selected_before.update(obj.session_uid for obj in context.selected_objects)
        return {"FINISHED"}


class WINDOWSMITH_OT_end_box(bpy.types.Operator):
    """Deselect the hidden windows that a box has taken"""

    bl_idname = "windowsmith.end_box"
    bl_label = "End Box"
    bl_options = {"INTERNAL"}

    keeps_earlier: BoolProperty(options={"SKIP_SAVE"})

    def execute(self, context: Context) -> OperatorResult:
        """With the Windows tool, it also deselects whatever is no window, such as the wall behind them."""
        assert isinstance(context.space_data, SpaceView3D)
        spared = _selected_before if self.keeps_earlier else set()
        taken = [obj for obj in context.selected_objects if obj.session_uid not in spared]
        unwanted = hidden_windows(context, context.space_data, [obj for obj in taken if is_window(obj)])
        if is_tool_active(context):
            unwanted += [obj for obj in taken if not is_window(obj)]
        for obj in unwanted:
            obj.select_set(False)
        return {"FINISHED"}


class WINDOWSMITH_OT_select_box(bpy.types.Macro):
    """Select with a box, leaving out the windows that are hidden behind a wall"""

    bl_idname = "windowsmith.select_box"
    bl_label = "Box Select"
    bl_options = {"UNDO", "INTERNAL"}


class WINDOWSMITH_OT_extend_box(bpy.types.Macro):
    """Add to the selection with a box, leaving out the windows that are hidden behind a wall"""

    bl_idname = "windowsmith.extend_box"
    bl_label = "Box Select"
    bl_options = {"UNDO", "INTERNAL"}


def add_box_selection() -> None:
    """Wraps Blender's own box in our two steps, and puts that before it in the Select Box tool and on the B key."""
    for macro, mode in ((WINDOWSMITH_OT_select_box, "SET"), (WINDOWSMITH_OT_extend_box, "ADD")):
        macro.define("WINDOWSMITH_OT_begin_box")
        macro.define("VIEW3D_OT_select_box").properties.mode = mode
        macro.define("WINDOWSMITH_OT_end_box").properties.keeps_earlier = mode == "ADD"
    configuration = window_manager().keyconfigs.addon
    if configuration is None:
        return
    tool = configuration.keymaps.new(_BOX_TOOL_KEYMAP, space_type="VIEW_3D")
    viewport = configuration.keymaps.new("3D View", space_type="VIEW_3D")
    _shortcuts.extend(
        [
            (tool, tool.keymap_items.new(WINDOWSMITH_OT_select_box.bl_idname, "LEFTMOUSE", "CLICK_DRAG")),
            (tool, tool.keymap_items.new(WINDOWSMITH_OT_extend_box.bl_idname, "LEFTMOUSE", "CLICK_DRAG", shift=True)),
            (viewport, viewport.keymap_items.new(WINDOWSMITH_OT_extend_box.bl_idname, "B", "PRESS")),
        ]
    )


def remove_box_selection() -> None:
    """Takes the shortcuts of `add_box_selection` out again."""
    for keymap, item in _shortcuts:
        keymap.keymap_items.remove(item)
    _shortcuts.clear()
