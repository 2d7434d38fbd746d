"""The two lines at the viewport's bottom that say where the user is, and what the Windows tool's keys do."""

from typing import Any

import blf
import bpy
import numpy as np

from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes
from ..context import ui_scale
from ..edit.last_correction import last_correction
from ..edit.walk import walk
from .drawing import CYAN, WHITE, Colour, draw_box
from .handles import is_tool_active
from .view import HINTS_HEIGHT, uncovered_box

FONT = 0
#: In points.
FONT_SIZE = 11
BACKDROP: Colour = (0.08, 0.08, 0.08, 0.85)
GREY: Colour = (0.75, 0.75, 0.75, 1)
GAP = "      "
#: The most useful come first, since a narrow viewport drops the last.
KEYS = (
    "Drag: draw",
    "Click: add or select",
    "Ctrl+click: remove",
    "Right arrow: next wall",
    "C: building checked",
    "Shift+drag: select",
    "D: door",
)


def draw_hints() -> None:
    """Draws the lines, in pixels, while the tool is chosen."""
    context = bpy.context
    if context.area is None or not is_tool_active(context):
        return
    # The review of doubtful windows has keys of its own, and names them in the header.
    if context.window is not None and "WINDOWSMITH_OT_next_doubtful" in context.window.modal_operators:
        return
    left, bottom, right, _ = uncovered_box(context.area)
    bar = np.array([left, bottom, right, bottom + HINTS_HEIGHT * ui_scale()])
    draw_box(bar, BACKDROP)

    stop = walk.stop_in_view(context)
    preview = last_correction.preview()
    if preview is not None and preview.caption:
        phrases = [f"Enter: {preview.caption.lower()}", "Shift+Enter: on the whole building", "Esc: no others"]
        _draw_line(bar, 0.6, phrases, CYAN)
    elif stop is not None:
        _draw_line(bar, 0.6, [stop.caption, stop.building_name], WHITE)
    _draw_line(bar, 0.2, list(KEYS), GREY)


def _draw_line(bar: Boxes, level: float, phrases: list[str], colour: Colour) -> None:
    """Centres as many of the phrases as fit, at a share of the bar's height."""
    width, height = bx.sizes(bar)
    blf.size(FONT, FONT_SIZE * ui_scale())
    while len(phrases) > 1 and _width_of(GAP.join(phrases)) > width:
        phrases = phrases[:-1]
    text = GAP.join(phrases)
    blf.color(FONT, *colour)
    blf.position(FONT, round(bar[0] + (width - _width_of(text)) / 2), round(bar[1] + level * height), 0)
    blf.draw(FONT, text)


def _width_of(text: str) -> float:
    # Blender's stubs leave out what this returns.
    size: Any = blf.dimensions(FONT, text)  # type: ignore[func-returns-value]
    return size[0]
