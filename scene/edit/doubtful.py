"""Steps through the windows that the networks were least sure of."""

import numpy as np
from bpy.types import Object

from ..viewport.selection import select_only
from ..viewport.view import frame_window
from ..windows.index import index
from ..windows.properties import score_of
from ..windows.table import Table
from .groups import windows_at


def _visible_tables() -> list[Table]:
    return [table for building, table in index.tables().items() if building.visible_get()]


def count_doubtful() -> int:
    """Returns how many windows a review would go through."""
    return sum(len(windows_at(table, table.is_doubtful)) for table in _visible_tables())


class DoubtfulReview:
    """A place in the list of the visible buildings' doubtful windows. The window there is selected and framed.

    It holds no Blender objects, because the user may undo between two steps.

    Args:
        first: The building whose windows come before all others.
    """

    def __init__(self, first: Object | None) -> None:
        self._first_uid = None if first is None else first.session_uid
        self._place = 0
        #: A line about the shown window; None when no window is doubtful.
        self.caption: str | None = None

    def start_after(self, window: Object | None) -> None:
        """Shows the window that follows this one if it is doubtful, and otherwise the least certain."""
        windows = self._doubtful_windows()
        if window is not None and window in windows:
            self._show(windows, windows.index(window) + 1)
        else:
            self._show(windows, 0)

    def move_by(self, count: int) -> None:
        """Shows the window so many places further on in the list as it now stands. The list wraps around."""
        self._show(self._doubtful_windows(), self._place + count)

    def _doubtful_windows(self) -> list[Object]:
        """Returns the doubtful windows building by building, and in each the least certain first."""
        sort_keys = {}
        for table in _visible_tables():
            building_key = (table.building.session_uid != self._first_uid, table.building.name)
            for row in np.flatnonzero(table.is_doubtful):
                sort_keys[table.objects[row]] = (building_key, table.scores[row], table.ids[row])
        return sorted(sort_keys, key=lambda window: sort_keys[window])

    def _show(self, windows: list[Object], place: int) -> None:
        """Selects and frames one of the windows, and describes it in `caption`."""
        if not windows:
            self.caption = None
            return
        self._place = place % len(windows)
        window = windows[self._place]
        select_only([window], window)
        frame_window(window)
        score = score_of(window)
        self.caption = f"{window.name}, score {score:.2f}: {self._place + 1} of {len(windows):,} doubtful"
