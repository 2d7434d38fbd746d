"""Finds the places on a building's texture that look like one of its windows."""

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.edit import FindSimilar
from ...core.util.arrays import Floats
from ...core.util.steps import run_blocking
from .. import engine
from ..windows.index import index
from ..windows.properties import kind_of
from .editor import Editor
from .free_places import add_where_free

#: A narrow example also matches part of a wide window. So a similar window's width and height must both be within
#: this factor of the example's.
SIZE_FACTOR = 1.28


def add_similar(editor: Editor, example: Object, likeness: float, *, whole_building: bool) -> list[Object]:
    """Adds a window at each free place that looks like the example, and returns those windows."""
    outlines = similar_outlines(editor, editor.outline(example), likeness, whole_building=whole_building)
    return add_where_free(editor, outlines, [kind_of(example)] * len(outlines))


def similar_windows(editor: Editor, example: Object, likeness: float, *, whole_building: bool) -> list[Object]:
    """Returns the example, and the windows of about its size at the places that look like it."""
    table = index.of(editor.building)
    outlines = similar_outlines(editor, editor.outline(example), likeness, whole_building=whole_building)
    rows = table.under(outlines, table.is_shown)
    sizes = table.frames().sizes
    ratios = sizes / sizes[table.objects.index(example)]
    has_similar_size = ((ratios > 1 / SIZE_FACTOR) & (ratios < SIZE_FACTOR)).all(axis=1)
    found = [table.objects[row] for row in np.unique(rows[rows >= 0]) if has_similar_size[row]]
    # The example matches itself too, and must not count twice.
    return list(dict.fromkeys([example, *found]))


def similar_outlines(editor: Editor, outline: Floats, likeness: float, *, whole_building: bool) -> list[Floats]:
    """Returns an outline in metres, moved to each place whose texture correlates with that under it by `likeness`."""
    task = FindSimilar(
        building=editor.snapshot.building,
        example=outline,
        likeness=likeness,
        everywhere=whole_building,
        adjoining=editor.adjoining(outline),
    )
    return run_blocking(engine.run(task))
