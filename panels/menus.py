"""Windowsmith's entries in Blender's Object, Import and Export menus."""

import bpy
from bpy.types import Context, Menu, UILayout

from .parts import EDIT_BUTTONS

_REVIEW_BUTTONS = ("windowsmith.next_doubtful", "windowsmith.keep", "windowsmith.remove")


class WINDOWSMITH_MT_windows(Menu):
    """Puts every edit within reach of Blender's search, its Quick Favorites and its shortcuts"""

    bl_label = "Windows"
    layout: UILayout

    def draw(self, context: Context) -> None:
        """Draws the sidebar's review and edit buttons as groups of entries."""
        for group in (_REVIEW_BUTTONS, *EDIT_BUTTONS):
            for operator_id in group:
                self.layout.operator(operator_id)
            self.layout.separator()
        self.layout.operator("windowsmith.fit_to_walls")


def _draw_object_entries(menu: Menu, context: Context) -> None:
    assert menu.layout is not None
    menu.layout.separator()
    # The Object menu executes its operators as a script would, and Find Windows would then freeze Blender.
    menu.layout.operator_context = "INVOKE_DEFAULT"
    menu.layout.operator("windowsmith.enrich", icon="MOD_LATTICE")
    menu.layout.menu("WINDOWSMITH_MT_windows")


def _draw_import_entries(menu: Menu, context: Context) -> None:
    assert menu.layout is not None
    menu.layout.operator("windowsmith.import_model", text="Building Model (Windowsmith) (.gml/.json/.obj/.glb)")


def _draw_export_entries(menu: Menu, context: Context) -> None:
    assert menu.layout is not None
    menu.layout.operator("windowsmith.export_unity", text="Windows for Unity (.fbx/.glb)")
    menu.layout.operator("windowsmith.export_city", text="Windows as CityGML or CityJSON (.gml/.city.json)")


def add_entries() -> None:
    """Appends our entries to Blender's menus."""
    bpy.types.VIEW3D_MT_object.append(_draw_object_entries)
    bpy.types.TOPBAR_MT_file_import.append(_draw_import_entries)
    bpy.types.TOPBAR_MT_file_export.append(_draw_export_entries)


def remove_entries() -> None:
    """Undoes `add_entries`."""
    bpy.types.VIEW3D_MT_object.remove(_draw_object_entries)
    bpy.types.TOPBAR_MT_file_import.remove(_draw_import_entries)
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export_entries)
