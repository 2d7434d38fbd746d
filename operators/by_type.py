"""Operators that correct many windows at once: Apply to Type and Tidy Facade."""

import bpy
from bpy.props import EnumProperty, FloatProperty
from bpy.types import Context, OperatorProperties

from ..core.errors import InputError
from ..core.shapes.tidying import USUAL_REACH
from ..core.util.wording import counted
from ..scene.context import redraw_editors
from ..scene.edit.editor import Editor
from ..scene.edit.groups import windows_at, windows_in_view
from ..scene.edit.handlers import refit_changed_windows
from ..scene.edit.last_correction import last_correction
from ..scene.edit.tidy import tidy
from ..scene.edit.walk import walk
from ..scene.viewport.selection import is_editable, select_only
from ..scene.windows.index import index
from ..scene.windows.ownership import group_by_building
from .base import OperatorResult, QuickOperator, Success

_SCOPES = [
    ("WALL", "This Wall", "Repeat your last correction on the windows that the viewport marks"),
    ("BUILDING", "Building", "Repeat your last correction on every wall of its building"),
]


class WINDOWSMITH_OT_apply_to_type(QuickOperator):
    """Repeat your last correction (removing, resizing, drawing or reclassifying a window) on the others like it"""

    bl_idname = "windowsmith.apply_to_type"
    bl_label = "Apply to Type"
    bl_options = {"UNDO"}

    scope: EnumProperty(name="On", items=_SCOPES, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        """Returns the tooltip of one scope's button."""
        return next(tooltip for scope, _, tooltip in _SCOPES if scope == properties.scope)

    def run(self, context: Context) -> Success:
        """Leaves the selection alone, so that the corrected window can be changed further."""
        refit_changed_windows()
        count = last_correction.apply(whole_building=self.scope == "BUILDING")
        return Success(f"Applied to {counted(count, 'more window')}")


class WINDOWSMITH_OT_dismiss(bpy.types.Operator):
    """Do not apply the last correction to its type, and select nothing"""

    bl_idname = "windowsmith.dismiss"
    bl_label = "Dismiss"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> OperatorResult:
        """Takes the preview and the handles off the screen."""
        last_correction.forget()
        select_only([])
        redraw_editors()
        return {"FINISHED"}


class WINDOWSMITH_OT_tidy(QuickOperator):
    """Give each type one size, and straighten rows and columns, on the selected windows' walls or the wall in view"""

    bl_idname = "windowsmith.tidy"
    bl_label = "Tidy Facade"
    bl_options = {"REGISTER", "UNDO"}

    reach: FloatProperty(
        name="Reach",
        description="How far a window may move, in metres. One that is further out of line is meant to be",
        default=USUAL_REACH,
        min=0,
        max=1,
    )

    def run(self, context: Context) -> Success:
        """Tidies the whole building if no window is selected and no wall is in view."""
        refit_changed_windows()
        last_correction.forget()
        examples = group_by_building(obj for obj in context.selected_objects if is_editable(obj))
        if not examples:
            building = walk.current_building(context)
            if building is None or building not in index.tables():
                raise InputError("No building with windows is selected; select one, or one of its windows.")
            table = index.of(building)
            stop = walk.stop_in_view(context)
            is_chosen = table.is_shown if stop is None else windows_in_view(table, stop.elevation)
            examples[building] = windows_at(table, is_chosen)
        count = sum(len(tidy(Editor(building), windows, self.reach)) for building, windows in examples.items())
        return Success(f"Tidied {counted(count, 'window')}")
