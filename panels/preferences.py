"""The add-on's preferences: everything that belongs to this machine and not to a scene."""

import bpy
from bpy.props import StringProperty
from bpy.types import Context

from ..scene import engine
from ..scene.status import status
from .messages import draw_messages
from .parts import draw_install, draw_progress, is_engine_ready, set_properties


class WindowsmithPreferences(bpy.types.AddonPreferences):
    """The paths that `scene/engine.py` reads, with buttons to install and check the engine."""

    bl_idname = engine.ADDON

    python: StringProperty(
        name="Environment",
        description="An existing environment, or its Python, to use instead of the installed engine",
        subtype="FILE_PATH",
    )
    models: StringProperty(
        name="Models",
        description="An existing folder of downloaded models; empty for Windowsmith's own",
        subtype="DIR_PATH",
    )
    weights: StringProperty(
        name="Weights",
        description="A folder made by `windowsmith train`; empty for the shipped weights",
        subtype="DIR_PATH",
    )
    super_resolution: StringProperty(
        name="Super-Resolution",
        description="A folder with the published ESPCN, FSRCNN and LapSRN files",
        subtype="DIR_PATH",
    )

    def draw(self, context: Context) -> None:
        """Draws the engine's state and buttons above the four paths."""
        layout = self.layout
        if is_engine_ready():
            layout.label(text=f"Engine: {engine.engine_python()}")
            set_properties(layout.operator("windowsmith.install_engine", text="Check and Repair Engine"), again=True)
        else:
            draw_install(layout)
        layout.operator("windowsmith.doctor", icon="QUESTION")
        if status.job is not None:
            draw_progress(layout.row(align=True), status.job)
        draw_messages(layout)
        layout.use_property_split = True
        for name in ("python", "models", "weights", "super_resolution"):
            layout.prop(self, name)
