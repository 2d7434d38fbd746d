"""The Windowsmith tabs in the sidebars, and the entries in Blender's menus."""

from typing import Any

import bpy

from ..core.settings import ExportSettings, Settings
from ..scene import engine
from ..scene.status import status
from .parts import InSidebar, draw_install, draw_messages, draw_progress, draw_settings, sam_size
from .windows import EDITS


class WINDOWSMITH_PT_main(InSidebar, bpy.types.Panel):
    bl_label = "Windowsmith"

    def draw(self, context: Any) -> None:
        ready = engine.is_ready(sam_size(context))
        if not ready:
            draw_install(self.layout, context)
        row = self.layout.row(align=True)
        row.scale_y, row.active = 1.6, ready or status.running
        if status.running:
            draw_progress(row)
        elif context.mode == "EDIT_MESH":
            row.operator("windowsmith.enrich", text="Find on Selected Faces", icon="FACESEL").where = "FACES"
        else:
            row.operator("windowsmith.enrich", icon="MOD_LATTICE")
        draw_messages(self.layout, context)


class WINDOWSMITH_PT_export(InSidebar, bpy.types.Panel):
    bl_label, bl_options = "Export", {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Any) -> None:
        self.layout.operator("windowsmith.export_unity", text="For Unity", icon="EXPORT")

    def draw(self, context: Any) -> None:
        draw_settings(self.layout, context, ExportSettings, "origin")
        column = self.layout.column(align=True)
        for name in ("export_unity", "copy_unity_scripts", "export_city", "export_labels"):
            column.operator(f"windowsmith.{name}")


class WINDOWSMITH_PT_settings(InSidebar, bpy.types.Panel):
    bl_label, bl_options = "Settings", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        draw_settings(self.layout, context, Settings)
        self.layout.operator("windowsmith.doctor", icon="QUESTION")


class WINDOWSMITH_PT_prompts(InSidebar, bpy.types.Panel):
    bl_space_type, bl_label = "IMAGE_EDITOR", "Prompts"

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.operator("windowsmith.add_prompt", icon="SELECT_SET")
        row.operator("windowsmith.clear_prompts", text="", icon="TRASH")
        row = self.layout.row(align=True)
        row.scale_y, row.active = 1.6, bool(context.scene.windowsmith.prompts)
        if status.running:
            draw_progress(row)
        else:
            row.operator("windowsmith.enrich", text="Find in Prompts", icon="MOD_LATTICE").where = "PROMPTS"
        draw_messages(self.layout, context)


class WINDOWSMITH_MT_windows(bpy.types.Menu):
    """Puts every edit within reach of Blender's search, its Quick Favorites and its shortcuts"""

    bl_label = "Windows"

    def draw(self, context: Any) -> None:
        for group in ("next_doubtful keep remove", *EDITS):
            for name in group.split():
                self.layout.operator(f"windowsmith.{name}")
            self.layout.separator()
        self.layout.operator("windowsmith.fit_to_walls")


def draw_object_menu(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.operator_context = "INVOKE_DEFAULT"
    menu.layout.operator("windowsmith.enrich", icon="MOD_LATTICE")
    menu.layout.menu("WINDOWSMITH_MT_windows")


def draw_import_menu(menu: Any, context: Any) -> None:
    menu.layout.operator("windowsmith.import_model", text="Building Model (Windowsmith) (.gml/.json/.obj/.glb)")


def draw_export_menu(menu: Any, context: Any) -> None:
    menu.layout.operator("windowsmith.export_unity", text="Windows for Unity (.fbx/.glb)")
    menu.layout.operator("windowsmith.export_city", text="Windows as CityGML or CityJSON (.gml/.city.json)")
