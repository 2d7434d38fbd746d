"""The add-on's preferences: everything that belongs to this machine and not to a scene."""

from typing import Any

import bpy

from ..scene import engine
from ..scene.properties import PREFERENCES
from ..scene.status import status
from .parts import draw_install, draw_messages, draw_progress, sam_size


class WindowsmithPreferences(bpy.types.AddonPreferences):
    bl_idname = engine.ADDON
    __annotations__ = dict(PREFERENCES)

    def draw(self, context: Any) -> None:
        if engine.is_ready(sam_size(context)):
            self.layout.label(text=f"Engine: {engine.engine_python()}")
            self.layout.operator("windowsmith.install_engine", text="Check and Repair Engine").again = True
        else:
            draw_install(self.layout, context)
        self.layout.operator("windowsmith.doctor", icon="QUESTION")
        if status.running:
            draw_progress(self.layout.row(align=True))
        draw_messages(self.layout, context)
        self.layout.use_property_split = True
        for name in PREFERENCES:
            self.layout.prop(self, name)
