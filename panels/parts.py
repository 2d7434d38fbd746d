"""Pieces that several panels, and the preferences, are drawn from."""

import textwrap
from typing import TYPE_CHECKING, Literal

import bpy
from bpy.types import UILayout

from ..core.errors import EngineError
from ..core.settings import Declared
from ..scene import engine
from ..scene.context import current_region, ui_scale
from ..scene.properties import scene_properties, scene_settings
from ..scene.status import RunningJob

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import IconItems

#: Estimates for wrapping text, in the interface's pixels: what the tabs, margins and an icon take, and one letter.
MARGINS_WIDTH = 75
LETTER_WIDTH = 6
#: Letters. In a sidebar too narrow for these, lines are cut off instead of being wrapped further.
SHORTEST_LINE = 12
#: How much taller than a usual button the one is that the user should press next.
MAIN_BUTTON_SCALE = 1.6

#: The buttons of the Edit panel, in rows. The Windows menu has them too.
EDIT_BUTTONS = (
    ("windowsmith.keep", "windowsmith.remove"),
    ("windowsmith.set_kind", "windowsmith.tidy"),
    ("windowsmith.find_similar", "windowsmith.select_similar"),
    ("windowsmith.split", "windowsmith.merge"),
    ("windowsmith.align", "windowsmith.equalise"),
    ("windowsmith.repeat", "windowsmith.reshape"),
)


class SidebarPanel(bpy.types.Panel):
    """The base of the panels in the Windowsmith tab of the 3D viewport's sidebar."""

    bl_space_type: Literal["VIEW_3D", "IMAGE_EDITOR"] = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Windowsmith"
    layout: UILayout


def set_properties(button: bpy.types.OperatorProperties, **values: object) -> None:
    """Sets the properties with which a button calls its operator."""
    for name, value in values.items():
        setattr(button, name, value)


def draw_settings(layout: UILayout, group: type[Declared]) -> UILayout:
    """Draws a column with a field for each of the scene's settings in a group, and returns that column."""
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = False
    for name, _, option in group.options():
        if not option.is_for_import:
            column.prop(scene_properties(), name)
    return column


def wrapped(text: str, width: float | None = None) -> list[str]:
    """Breaks text into lines for a width in the interface's pixels, by default that of the region being drawn."""
    text_width = (width or current_region().width / ui_scale()) - MARGINS_WIDTH
    return textwrap.wrap(text, max(int(text_width / LETTER_WIDTH), SHORTEST_LINE))


def draw_paragraph(layout: UILayout, text: str, icon: "IconItems" = "NONE", width: float | None = None) -> None:
    """Draws text on as many lines as it needs, because Blender's labels do not wrap."""
    column = layout.column(align=True)
    for line in wrapped(text, width):
        column.label(text=line, icon=icon)
        if icon != "NONE":
            # The later lines are indented like the first.
            icon = "BLANK1"


def draw_progress(row: UILayout, job: RunningJob) -> None:
    """Draws the job's progress bar and its Stop button."""
    row.progress(factor=job.share_done, text=f"{job.share_done:.0%}  {job.step_name}")
    row.operator("windowsmith.stop", text="", icon="X")


def is_engine_ready() -> bool:
    """Returns whether the engine, and the models that the scene's settings need, are installed."""
    return engine.is_ready(scene_settings().sam_size)


def draw_install(layout: UILayout) -> None:
    """Draws the Install Engine button with the size of the download, or the reason why this machine cannot have it."""
    box = layout.box()
    try:
        downloads = engine.download_notice(scene_settings().sam_size)
    except EngineError as refusal:
        draw_paragraph(box, str(refusal), "CANCEL")
        return
    draw_paragraph(box, "A one-time download:")
    for line in downloads:
        draw_paragraph(box, line)
    if not bpy.app.online_access:
        draw_paragraph(box, "Blender is set to work offline.", "INTERNET_OFFLINE")
        set_properties(box.operator("screen.userpref_show", text="Open Network Settings"), section="SYSTEM")
    row = box.row()
    row.scale_y = MAIN_BUTTON_SCALE
    row.enabled = bpy.app.online_access
    row.operator("windowsmith.install_engine", icon="IMPORT")
    set_properties(box.operator("preferences.addon_show", text="Use an Existing One..."), module=engine.ADDON)
