"""Find Windows."""

from typing import Any

import bpy

from ..core.engine.client import Steps
from ..core.settings import Settings, options
from ..scene.enriching import Outcome, enrich
from ..scene.properties import setting_properties
from ..scene.windows import select_windows
from .job import Job


class WINDOWSMITH_OT_enrich(Job, bpy.types.Operator):
    """Find the windows painted on the selected buildings and make each one an object"""

    bl_idname = "windowsmith.enrich"
    bl_label = "Find Windows"
    # No REGISTER: its redo panel would run the networks again at each change.
    bl_options = {"UNDO"}
    __annotations__ = setting_properties({"SKIP_SAVE"})

    def steps(self, context: Any) -> Steps[Outcome]:
        for name, _, _ in options():
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(context.scene.windowsmith, name))
        return enrich([context.active_object, *context.selected_objects], Settings.read_from(self))

    def conclude(self, outcome: Outcome) -> tuple[str, tuple[str, ...]]:
        # Windows look just like the wall, so without the selection a click would seem to have done nothing.
        if self.options.is_invoke:
            select_windows(outcome.windows)
        return outcome.summary, outcome.warnings
