"""Adds windows only where the wall has none yet."""

import itertools
from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.model import WindowKind
from ...core.shapes.same_window import LEAST_SHARED, best_matches, distinct_windows
from ...core.util.arrays import Floats
from ..windows.index import index
from .confidence import set_rejected
from .editor import Editor


def add_where_free(
    editor: Editor, outlines: Sequence[Floats], kinds: Sequence[WindowKind], least_shared: float = LEAST_SHARED
) -> list[Object]:
    """Makes a window of each outline that covers neither an existing window nor an earlier outline.

    Where an outline covers a window that the Confidence slider hides, that window comes back instead.
    Returns the windows that came back and the new ones.

    Args:
        least_shared: The share of the smaller of two outlines from which one counts as covering the other.
    """
    table = index.of(editor.building)
    shown = list(itertools.compress(table.outlines(), table.is_shown))
    candidates = np.flatnonzero(best_matches(outlines, shown, least_shared=least_shared) < 0)
    distinct = distinct_windows([outlines[number] for number in candidates], least_shared=least_shared)
    candidates = candidates[distinct]

    hidden_rows = table.under([outlines[number] for number in candidates], ~table.is_shown)
    restored = [table.objects[row] for row in np.unique(hidden_rows[hidden_rows >= 0])]
    if restored:
        set_rejected(dict.fromkeys(restored, False))
        editor.confirm(restored)

    free = candidates[hidden_rows < 0]
    return restored + editor.add([outlines[number] for number in free], [kinds[number] for number in free])
