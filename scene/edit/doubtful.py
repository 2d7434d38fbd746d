"""Steps through the windows that the networks were least sure of."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ..viewport.selection import select_only
from ..viewport.view import frame_window
from ..windows.index import index
from ..windows.properties import score_of


class DoubtfulReview:
    """A place in the list of some buildings' doubtful windows. The window at that place is selected and framed.

    It holds no Blender objects, because the user may undo between two steps.
    """

    def __init__(self, buildings: Sequence[Object]) -> None:
        self._session_uids = {building.session_uid for building in buildings}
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
        """Returns the buildings' doubtful windows, the least certain first."""
        sort_keys = {}
        for building, table in index.tables().items():
            if building.session_uid in self._session_uids:
                for row in np.flatnonzero(table.is_doubtful):
                    sort_keys[table.objects[row]] = (table.scores[row], table.ids[row])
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
