"""Tidy Facade: gives each type on a wall one size, and straightens the wall's rows and columns."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.shapes import boxes as bx
from ...core.shapes.tidying import tidied
from ..windows.index import index
from .arrange import ALREADY_ALIGNED
from .editor import Editor, is_single_window
from .groups import on_wall
from .wall_plane import group_by_wall


def tidy(editor: Editor, examples: Sequence[Object], reach: float) -> list[Object]:
    """Tidies the walls on which some windows lie, and returns the windows that changed.

    Those that the user has placed or kept lead the others. A doubtful one is left alone, since a change would confirm
    it. So are the panes of a curtain wall, which must go on touching each other.

    Args:
        reach: Metres that a window's middle may move each way.
    """
    table = index.of(editor.building)
    middles, _, sizes = table.frames()
    takes_part = (table.kinds == "window") & ~table.is_doubtful & ~table.is_glazing
    rectangles = {}
    for plane in group_by_wall(editor.building, examples):
        rows = np.flatnonzero(takes_part & on_wall(table, plane.origin, plane.normal))
        boxes = bx.around(plane.flatten(middles[rows]), sizes[rows])
        tidy_boxes = tidied(boxes, table.types[rows], leads=table.is_confirmed[rows], reach=reach)
        for row, box, tidy_box in zip(rows, boxes, tidy_boxes, strict=True):
            if abs(tidy_box - box).max() > ALREADY_ALIGNED and is_single_window(table.objects[row]):
                rectangles[table.objects[row]] = plane.rectangle(tidy_box)
    return editor.refit(rectangles)
