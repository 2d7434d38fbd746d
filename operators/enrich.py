"""Find Windows."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty

from ..core.settings import Settings
from ..core.util.steps import Steps
from ..scene.properties import setting_properties
from ..scene.viewport.prompts import drawn_regions
from .base import LongOperator, chosen_objects

if TYPE_CHECKING:
    from ..scene.find_windows import Outcome

_WHERE = [
    ("ALL", "Whole Buildings", "Find the windows painted on the selected buildings and make each one an object"),
    ("FACES", "Selected Faces", "Add the windows on the selected faces only"),
    ("PROMPTS", "Prompts", "Add the windows inside the rectangles and at the points drawn on the texture"),
]


class WINDOWSMITH_OT_enrich(LongOperator, bpy.types.Operator):
    """Find the windows painted on the selected buildings and make each one an object"""

    bl_idname = "windowsmith.enrich"
    bl_label = "Find Windows"
    # No REGISTER: its redo panel would run the networks again at each change.
    bl_options = {"UNDO"}
    __annotations__ = {
        **setting_properties(Settings, {"SKIP_SAVE"}),
        "where": EnumProperty(name="Where", items=_WHERE, options={"SKIP_SAVE"}),
    }

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for key, _, text in _WHERE if key == properties.where)

    def steps(self, context: Any) -> Steps["Outcome"]:
        from ..scene.find_windows import enrich

        objects, regions = drawn_regions(context) if self.where == "PROMPTS" else (chosen_objects(context), [])
        settings = self.settings(context, Settings)
        return (yield from enrich(objects, settings, regions, selected_faces=self.where == "FACES"))

    def conclude(self, outcome: "Outcome") -> tuple[str, tuple[str, ...]]:
        for area in bpy.context.screen.areas if self.options.is_invoke and bpy.context.screen else ():
            # At Blender's default the depth buffer cannot tell a window from its wall, and the two flicker.
            if area.type == "VIEW_3D" and round(area.spaces.active.clip_start, 4) == 0.01:
                area.spaces.active.clip_start = 0.2
        return outcome.summary, outcome.warnings
