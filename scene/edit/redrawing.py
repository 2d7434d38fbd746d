"""A box that the user draws over wrong windows takes their place."""

import numpy as np
from bpy.types import Object

from ...core.errors import InputError
from ...core.shapes import boxes as bx
from ...core.shapes.same_window import all_matches
from ...core.shapes.tidying import parts_beside
from ...core.util.arrays import Floats
from ..windows.index import index
from ..windows.properties import kind_of
from .arrange import OFF_THE_WALL, SMALLEST_SIDE
from .editor import Editor
from .removing import remove
from .wall_plane import WallPlane


def draw_window(editor: Editor, rectangle: Floats) -> Object:
    """Returns the window that a rectangle in metres has become.

    The window that it covers best is fitted to it, and so keeps its name, its id and its children. Any others that it
    covers are removed. Where it is one of several windows that were found as one, the rest become windows too.
    """
    table = index.of(editor.building)
    rows = all_matches([rectangle], table.outlines()).other_indices
    rows = rows[table.is_shown[rows] & (table.kinds[rows] != "balcony")]
    covered = list(dict.fromkeys(table.objects[row] for row in rows))
    if not covered:
        added = editor.add([rectangle], ["window"])
        if not added:
            raise InputError(OFF_THE_WALL)
        return added[0]

    survivor, *others = covered
    plane = WallPlane.through(survivor)
    box = bx.bounds(plane.flatten(rectangle))
    if np.min(bx.sizes(box)) < SMALLEST_SIDE:
        raise InputError(f"A window must measure at least {SMALLEST_SIDE} m each way; drag a larger box.")
    parts = parts_beside(plane.box_of(survivor), box)
    if not editor.refit({survivor: rectangle}):
        raise InputError(OFF_THE_WALL)
    editor.add([plane.rectangle(part) for part in parts], [kind_of(survivor)] * len(parts))
    if others:
        remove(others, heir=survivor)
    return survivor
