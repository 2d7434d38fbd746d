"""Windowsmith's entries in Blender's Object, Import and Export menus."""

import bpy
from bpy.types import Context, Menu, UILayout

from .parts import EDIT_BUTTONS

_REVIEW_BUTTONS = ("windowsmith.next_wall", "windowsmith.next_doubtful", "windowsmith.check")
_WHOLE_BUILDING_BUTTONS = ("windowsmith.renumber", "windowsmith.remove_all", "windowsmith.fit_to_walls")


class WINDOWSMITH_MT_windows(Menu):
    """Puts every edit within reach of Blender's search, its Quick Favorites and its shortcuts"""

    bl_label = "Windows"
    layout: UILayout

    def draw(self, context: Context) -> None:
        """Draws the sidebar's review and edit buttons as groups of entries."""
        self.layout.operator_menu_enum("windowsmith.select_by", "by")
        self.layout.operator_menu_enum("windowsmith.apply_to_type", "scope")
        edit_buttons = [operator_id for row in EDIT_BUTTONS for operator_id in row]
        for group in (_REVIEW_BUTTONS, edit_buttons, _WHOLE_BUILDING_BUTTONS):
            self.layout.separator()
            for operator_id in group:
                self.layout.operator(operator_id)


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
