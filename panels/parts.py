"""Pieces that both the sidebar and the preferences show."""

import textwrap
from typing import Any

import bpy

from ..core.errors import EngineError
from ..core.settings import Declared, Settings
from ..scene import engine
from ..scene.status import status


class InSidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Windowsmith"


def draw_settings(layout: Any, context: Any, group: type[Declared], *more: str) -> None:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    for name in (*(name for name, _, _ in group.options()), *more):
        column.prop(context.scene.windowsmith, name)


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """Blender's labels do not wrap."""
    letters = int((context.region.width / (context.preferences.system.ui_scale or 1) - 75) / 6)
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(letters, 12))):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)


def draw_progress(row: Any) -> None:
    row.progress(factor=status.job.share_done, text=f"{status.job.share_done:.0%}  {status.job.step_name}")
    row.operator("windowsmith.stop", text="", icon="X")


def draw_messages(layout: Any, context: Any) -> None:
    for icon, text in status.messages:
        paragraph(layout, context, text, icon)


def sam_size(context: Any) -> str:
    return Settings.read_from(context.scene.windowsmith).sam_size


def draw_install(layout: Any, context: Any) -> None:
    box = layout.box()
    try:
        notice = engine.download_notice(sam_size(context))
    except EngineError as refusal:
        paragraph(box, context, str(refusal), "CANCEL")
        return
    for line in ("A one-time download:", *notice):
        paragraph(box, context, line)
    if not bpy.app.online_access:
        paragraph(box, context, "Blender is set to work offline.", "INTERNET_OFFLINE")
        box.operator("screen.userpref_show", text="Open Network Settings").section = "SYSTEM"
    row = box.row()
    row.scale_y, row.enabled = 1.4, bpy.app.online_access
    row.operator("windowsmith.install_engine", icon="IMPORT")
    box.operator("preferences.addon_show", text="Use an Existing One...").module = engine.ADDON
