"""Operators that take the user through the buildings wall by wall, and mark those that are done."""

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, OperatorProperties

from ..core.errors import InputError
from ..scene.edit.checked import is_checked, set_checked
from ..scene.edit.last_correction import last_correction
from ..scene.edit.walk import Stop, walk
from ..scene.viewport.handles import choose_tool
from ..scene.viewport.selection import has_results
from ..scene.windows.repair import repair_scene
from .base import QuickOperator, Success


def _arrive(context: Context, stop: Stop | None) -> str:
    """Readies the viewport for correcting a new wall, and returns where the walk has come to."""
    last_correction.forget()
    if stop is None:
        return "Every building is checked"
    choose_tool(context)
    return f'{stop.caption} of "{stop.building_name}"'


class WINDOWSMITH_OT_next_wall(QuickOperator):
    """Show the building's next wall from the front, and after its last go on to a building that is not checked"""

    bl_idname = "windowsmith.next_wall"
    bl_label = "Next Wall"

    backward: BoolProperty(name="Backward", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        """Returns the tooltip for the button's direction."""
        return "Show the wall before this one" if properties.backward else str(cls.__doc__)

    def run(self, context: Context) -> Success:
        """Takes one step."""
        return Success(_arrive(context, walk.step(context, -1 if self.backward else 1)))


class WINDOWSMITH_OT_check(QuickOperator):
    """Mark the building as checked, which keeps all its windows, or take that mark away"""

    bl_idname = "windowsmith.check"
    bl_label = "Checked"
    bl_options = {"UNDO"}

    building: StringProperty(name="Building", description="Its name; empty for the current one", options={"SKIP_SAVE"})
    go_on: BoolProperty(
        name="Go On",
        description="Set the mark, and show the next building that is not checked",
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> Success:
        """Turns the mark over, unless the walk is to go on."""
        repair_scene()
        building = bpy.data.objects.get(self.building) if self.building else walk.current_building(context)
        if building is None or not has_results(building):
            raise InputError("No building that has been searched is selected; select one first.")
        is_on = self.go_on or not is_checked(building)
        set_checked(building, is_on=is_on)
        summary = f'"{building.name}" is {"checked" if is_on else "no longer checked"}'
        if self.go_on:
            summary += f". {_arrive(context, walk.go_past(building))}"
        return Success(summary)
