"""The Find Windows operator."""

from bpy.props import EnumProperty
from bpy.types import Context, OperatorProperties

from ..core.model import Region
from ..core.settings import Settings
from ..core.util.steps import Steps
from ..scene.edit.last_correction import last_correction
from ..scene.properties import with_settings
from ..scene.viewport.prompts import prompted_buildings, prompted_regions
from ..scene.viewport.selection import chosen_objects
from ..scene.viewport.view import show_textures
from .base import NOT_REMEMBERED, Success
from .jobs import JobOperator

_TOOLTIPS = {
    "ALL": "Find the windows painted on the selected buildings and make each one an object",
    "FACES": "Add the windows on the selected faces only",
    "PROMPTS": "Add the windows inside the rectangles and at the points drawn on the texture",
}


@with_settings(Settings, NOT_REMEMBERED)
class WINDOWSMITH_OT_enrich(JobOperator):
    """Find the windows painted on the selected buildings and make each one an object"""

    bl_idname = "windowsmith.enrich"
    bl_label = "Find Windows"
    # No REGISTER: its redo panel would run the networks again at each change.
    bl_options = {"UNDO"}
    needs_object_mode = False

    where: EnumProperty(
        name="Where",
        items=[
            ("ALL", "Whole Buildings", _TOOLTIPS["ALL"]),
            ("FACES", "Selected Faces", _TOOLTIPS["FACES"]),
            ("PROMPTS", "Prompts", _TOOLTIPS["PROMPTS"]),
        ],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: Context, properties: OperatorProperties) -> str:
        """Returns the tooltip of one button, which depends on where that button searches."""
        return _TOOLTIPS[properties.where]

    def steps(self, context: Context) -> Steps[Success]:
        """Searches the chosen buildings, or those that show the prompts' textures."""
        # Imported on first use, here and in the other jobs, so that enabling the add-on stays quick.
        from ..scene.find_windows import enrich

        regions: list[Region] = []
        if self.where == "PROMPTS":
            objects = prompted_buildings(context)
            regions = prompted_regions(objects)
        else:
            objects = chosen_objects(context)
        settings = self.read_settings(Settings)
        outcome = yield from enrich(objects, settings, regions, selected_faces=self.where == "FACES")
        last_correction.forget()
        if self.options.is_invoke:
            show_textures()
        return Success(f"Found {outcome.summary}", outcome.warnings)
