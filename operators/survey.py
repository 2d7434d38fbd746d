"""Operators for the facade survey."""

from pathlib import Path

import numpy as np
from bpy.props import FloatVectorProperty
from bpy.types import Context, Event

from ..core.errors import InputError
from ..core.settings import ViewSettings
from ..core.util.steps import Steps
from ..core.util.wording import counted
from ..scene.properties import scene_settings, with_settings
from ..scene.status import status
from ..scene.viewport.selection import active_building, chosen_objects
from .base import NOT_REMEMBERED, OperatorResult, QuickOperator, Success, call_operator
from .jobs import JobOperator
from .paths import FolderOperator, staged_folder


def _survey_chosen_buildings(context: Context, database_folder: Path | None) -> Steps[Success]:
    """Surveys the chosen buildings and shows the result in the panel. With a folder, it is also saved there."""
    from ..scene.survey import survey

    result = yield from survey(chosen_objects(context), scene_settings(), database_folder)
    status.show_survey(result.facades)
    count = sum(len(facades) for facades in result.facades.values())
    return Success(f"Surveyed {counted(count, 'facade')}", result.warnings)


class WINDOWSMITH_OT_survey(JobOperator):
    """Work out each facade's window ratio, type and colour from the selected buildings' windows as they stand"""

    bl_idname = "windowsmith.survey"
    bl_label = "Survey Facades"
    needs_object_mode = False

    def steps(self, context: Context) -> Steps[Success]:
        """Shows the survey without saving it."""
        return _survey_chosen_buildings(context, None)


class WINDOWSMITH_OT_save_survey(FolderOperator, JobOperator):
    """Survey the selected buildings into the database, the tables, the GeoPackage and the page of a folder"""

    bl_idname = "windowsmith.save_survey"
    bl_label = "Save Survey"
    needs_object_mode = False

    def steps(self, context: Context) -> Steps[Success]:
        """Adds the buildings to the folder's database, and shows them."""
        return (yield from _survey_chosen_buildings(context, self.chosen_folder()))


class WINDOWSMITH_OT_mark_unreadable(QuickOperator):
    """Mark a wall whose texture does not show it, so that the survey gives it no figures. Click again to undo that"""

    bl_idname = "windowsmith.mark_unreadable"
    bl_label = "Mark Unreadable"
    bl_options = {"UNDO"}

    point: FloatVectorProperty(name="Point", description="A point on the wall", options={"SKIP_SAVE"})
    towards: FloatVectorProperty(name="Towards", description="The way that the wall faces", options={"SKIP_SAVE"})

    def run(self, context: Context) -> Success:
        """Sets or clears the mark on one of the active building's walls."""
        from ..scene.unreadable import toggle_mark

        building = active_building(context)
        if building is None or not any(self.towards):
            raise InputError("No wall is chosen; select a building, and click the button beside one of its facades.")
        is_marked = toggle_mark(building, np.array(self.point), np.array(self.towards))
        return Success("Marked the wall as unreadable" if is_marked else "Took the mark off the wall")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Also brings the Survey panel up to date, if that shows the building."""
        result = self.execute(context)
        building = active_building(context)
        if result == {"FINISHED"} and building is not None and building.session_uid in status.surveyed:
            call_operator(WINDOWSMITH_OT_survey, "INVOKE_DEFAULT")
        return result


@with_settings(ViewSettings, NOT_REMEMBERED | {"HIDDEN"})
class WINDOWSMITH_OT_capture_views(FolderOperator, JobOperator):
    """Render each selected building from the front of each main facade, as a 3D map would show it"""

    bl_idname = "windowsmith.capture_views"
    bl_label = "Capture Views"
    needs_object_mode = False

    def steps(self, context: Context) -> Steps[Success]:
        """Writes the pictures, and their labels if the settings ask for them."""
        from ..scene.survey import capture_views

        view_settings = self.read_settings(ViewSettings)
        with staged_folder(self.chosen_folder(), "views") as staging:
            written = yield from capture_views(chosen_objects(context), scene_settings(), view_settings, staging.folder)
        summary = f"Wrote {counted(written.count, 'view')} to {staging.final_path}"
        return Success(summary, [*staging.notes, *written.warnings])
