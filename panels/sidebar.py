"""The panels that start a search or an export, and hold their settings."""

from bpy.types import Context

from ..core.settings import Settings
from ..scene.properties import scene_properties
from ..scene.status import status
from .messages import draw_folded_messages
from .parts import (
    MAIN_BUTTON_SCALE,
    SidebarPanel,
    draw_install,
    draw_progress,
    draw_settings,
    is_engine_ready,
    set_properties,
)


class WINDOWSMITH_PT_main(SidebarPanel):
    """Install the engine, and find windows"""

    bl_label = "Windowsmith"

    def draw_header_preset(self, context: Context) -> None:
        """Puts the import in the header."""
        self.layout.operator("windowsmith.import_model", text="Import", icon="IMPORT")

    def draw(self, context: Context) -> None:
        """Draws the Find Windows button, which a progress bar replaces during a job, and the last job's result."""
        is_ready = is_engine_ready()
        if not is_ready:
            draw_install(self.layout)
        row = self.layout.row(align=True)
        row.scale_y = MAIN_BUTTON_SCALE
        row.active = is_ready or status.running
        if status.job is not None:
            draw_progress(row, status.job)
        elif context.mode == "EDIT_MESH":
            button = row.operator("windowsmith.enrich", text="Find on Selected Faces", icon="FACESEL")
            set_properties(button, where="FACES")
        else:
            row.operator("windowsmith.enrich", icon="MOD_LATTICE")
        draw_folded_messages(self.layout)


class WINDOWSMITH_PT_settings(SidebarPanel):
    """How windows are found and made"""

    bl_label = "Settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        """Draws the settings of Find Windows, and the Check Installation button."""
        draw_settings(self.layout, Settings)
        self.layout.operator("windowsmith.doctor", icon="QUESTION")


class WINDOWSMITH_PT_prompts(SidebarPanel):
    """Search only the parts of a texture that you mark"""

    bl_space_type = "IMAGE_EDITOR"
    bl_label = "Prompts"

    def draw(self, context: Context) -> None:
        """Draws the buttons that draw and clear prompts, and the one that searches in them."""
        row = self.layout.row(align=True)
        row.operator("windowsmith.add_prompt", icon="SELECT_SET")
        row.operator("windowsmith.clear_prompts", text="", icon="TRASH")
        row = self.layout.row(align=True)
        row.scale_y = MAIN_BUTTON_SCALE
        row.active = len(scene_properties().prompts) > 0
        if status.job is not None:
            draw_progress(row, status.job)
        else:
            button = row.operator("windowsmith.enrich", text="Find in Prompts", icon="MOD_LATTICE")
            set_properties(button, where="PROMPTS")
        draw_folded_messages(self.layout)
