"""The facade survey."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ..core.errors import InputError
from ..core.settings import Settings, ViewSettings
from ..core.util.steps import Steps
from ..core.util.wording import counted
from ..scene.properties import setting_properties
from ..scene.status import status
from ..scene.windows.objects import buildings_among
from .base import LongOperator, chosen_objects
from .browsing import FOLDER, AsksForPath

if TYPE_CHECKING:
    from ..scene.survey import Survey


class _Surveys(LongOperator):
    def database(self) -> Path | None:
        return None

    def steps(self, context: Any) -> Steps["Survey"]:
        from ..scene.survey import is_searched, survey

        for building in buildings_among(chosen_objects(context)):
            # Its walls would all count as blind.
            if not is_searched(building):
                raise InputError(f'"{building.name}" has not been searched; click Find Windows first.')
        return (
            yield from survey(chosen_objects(context), Settings.read_from(context.scene.windowsmith), self.database())
        )

    def conclude(self, result: "Survey") -> tuple[str, tuple[str, ...]]:
        status.surveyed |= result.facades
        return f"Surveyed {counted(sum(map(len, result.facades.values())), 'facade')}", result.warnings


class WINDOWSMITH_OT_survey(_Surveys, bpy.types.Operator):
    """Work out each facade's window ratio, type and colour from the selected buildings' windows as they stand"""

    bl_idname, bl_label = "windowsmith.survey", "Survey Facades"


class WINDOWSMITH_OT_save_survey(AsksForPath, _Surveys, bpy.types.Operator):
    """Survey the selected buildings into a folder's facades.sqlite, facades.csv and facades.html"""

    bl_idname, bl_label = "windowsmith.save_survey", "Save Survey"
    __annotations__ = dict(FOLDER)

    def database(self) -> Path:
        return self.folder()


class WINDOWSMITH_OT_capture_views(AsksForPath, bpy.types.Operator):
    """Render each selected building from the front of each main facade, as a 3D map would show it"""

    bl_idname, bl_label = "windowsmith.capture_views", "Capture Views"
    __annotations__ = {**FOLDER, **setting_properties(ViewSettings, {"SKIP_SAVE", "HIDDEN"})}

    def steps(self, context: Any) -> Steps[str]:
        from ..scene.survey import capture

        settings, views = Settings.read_from(context.scene.windowsmith), self.settings(context, ViewSettings)
        count = yield from capture(chosen_objects(context), settings, views, self.folder_for_labels())
        return f"Wrote {counted(count, 'view')} to {self.folder()}"
