"""Shows what the last job reported: folded into two lines in the sidebar, and whole in a pop-over."""

import bpy
from bpy.types import Context, UILayout

from ..core.util.wording import counted
from ..scene.status import status
from .parts import draw_paragraph, wrapped

#: More would make the pop-over taller than a screen. Blender's Info editor lists them all.
MOST_MESSAGES = 8
#: The pop-over's width in Blender's units, and one such unit in the interface's pixels.
POPOVER_UNITS = 24
UNIT_WIDTH = 20


def draw_messages(layout: UILayout, width: float | None = None) -> None:
    """Draws the messages in full."""
    for message in status.messages[:MOST_MESSAGES]:
        draw_paragraph(layout, message.text, message.icon, width)
    if len(status.messages) > MOST_MESSAGES:
        layout.label(text=f"The Info editor lists {len(status.messages) - MOST_MESSAGES:,} more.", icon="INFO")


def draw_folded_messages(layout: UILayout) -> None:
    """Draws two lines, whatever there is to say. If that is more, the second opens the pop-over."""
    column = layout.column(align=True)
    if not status.messages:
        column.label(text="")
        column.label(text="")
        return
    first, *warnings = status.messages
    first_line, *other_lines = wrapped(first.text) or [""]
    if warnings:
        column.label(text=first.text, icon=first.icon)
        column.popover(WINDOWSMITH_PT_messages.__name__, text=counted(len(warnings), "warning"), icon="ERROR")
        return
    column.label(text=first_line, icon=first.icon)
    if len(other_lines) > 1:
        column.popover(WINDOWSMITH_PT_messages.__name__, text=f"{other_lines[0]} ...")
    else:
        column.label(text="".join(other_lines), icon="BLANK1")


class WINDOWSMITH_PT_messages(bpy.types.Panel):
    """Read all that the last job reported"""

    bl_label = "Messages"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = POPOVER_UNITS
    layout: UILayout

    def draw(self, context: Context) -> None:
        """Draws the messages in full."""
        draw_messages(self.layout, POPOVER_UNITS * UNIT_WIDTH)
