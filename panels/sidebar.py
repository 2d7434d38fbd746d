"""The Windowsmith tab in the 3D view's sidebar, and the entry in the Object menu."""

from typing import Any

import bpy

from ..core.settings import options
from ..scene import engine
from .parts import draw_install, draw_status, sam_size


class _InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Windowsmith"


class WINDOWSMITH_PT_main(_InSidebar, bpy.types.Panel):
    bl_label = "Windowsmith"

    def draw(self, context: Any) -> None:
        ready = engine.is_ready(sam_size(context))
        if not ready:
            draw_install(self.layout, context)
        row = self.layout.row()
        row.scale_y, row.active = 1.6, ready
        row.operator("windowsmith.enrich", icon="MOD_LATTICE")
        draw_status(self.layout, context)


class WINDOWSMITH_PT_settings(_InSidebar, bpy.types.Panel):
    bl_label = "Settings"
    bl_parent_id = "WINDOWSMITH_PT_main"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name, _, _ in options():
            self.layout.prop(context.scene.windowsmith, name)


def draw_object_menu(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.operator_context = "INVOKE_DEFAULT"
    menu.layout.operator("windowsmith.enrich", icon="MOD_LATTICE")
