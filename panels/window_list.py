"""The list of the active building's windows.

It is Blender's list of all the file's objects, filtered and sorted, so there is no second list to keep up to date.
"""

from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Context, Object, UILayout, WindowManager

from ..scene.context import current_view_layer, window_manager
from ..scene.mesh_arrays import read_array
from ..scene.viewport.selection import active_building, is_editable, select_only
from ..scene.viewport.view import frame_window
from ..scene.windows.index import index
from ..scene.windows.names import name_order
from ..scene.windows.properties import is_doubtful, size_of
from ..scene.windows.table import Table


class WINDOWSMITH_UL_windows(bpy.types.UIList):
    """The active building's windows, by name."""

    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        data: object,
        item: Object | None,
        icon: int | None,
        active_data: object,
        active_property: str | None,
        index: int | None = 0,
        flt_flag: int | None = 0,
    ) -> None:
        """Draws a window's name and size. A doubtful one has a question mark."""
        assert item is not None
        width, height = size_of(item)
        row = layout.split(factor=0.6)
        row.label(text=item.name, icon="QUESTION" if is_doubtful(item) else "MESH_PLANE")
        row.label(text=f"{width:.1f} x {height:.1f} m")

    # Blender's stubs leave out what this returns.
    def filter_items(self, context: Context, data: object, property: str) -> tuple[list[int], list[int]]:  # type: ignore[override]
        """Returns, for each of the file's objects, its filter flags and its place in the list."""
        building = active_building(context)
        assert building is not None
        session_uids = read_array(bpy.data.objects, "session_uid", np.int32).tobytes()
        return _filter_and_sort(index.of(building), session_uids, self.filter_name.lower(), self.bitflag_filter_item)


@lru_cache(maxsize=1)
def _filter_and_sort(table: Table, session_uids: bytes, search: str, shown_flag: int) -> tuple[list[int], list[int]]:
    """Does the work of `filter_items`. It is cached, because Blender asks at every redraw.

    Args:
        session_uids: Of all the file's objects, as the bytes of an int32 array, since those can be a cache's key.
        search: What a listed name must contain, in lower case.
    """
    shown = {window for window, is_shown in zip(table.objects, table.is_shown, strict=True) if is_shown}
    listed = [window for window in shown if search in window.name.lower()]
    listed.sort(key=lambda window: name_order(window.name))
    rank_by_uid = {window.session_uid: rank for rank, window in enumerate(listed)}

    unlisted_rank = len(listed)
    ranks = np.array([rank_by_uid.get(uid, unlisted_rank) for uid in np.frombuffer(session_uids, np.int32).tolist()])
    flags = np.where(ranks < unlisted_rank, shown_flag, 0)
    # Blender wants a place of its own for every object, the unlisted ones too.
    places = np.argsort(np.argsort(ranks, kind="stable"))
    return flags.tolist(), places.tolist()


def draw_window_list(layout: UILayout) -> None:
    """Draws the list. There must be an active building."""
    layout.template_list("WINDOWSMITH_UL_windows", "", bpy.data, "objects", window_manager(), "windowsmith_row", rows=4)


def active_row(_: WindowManager) -> int:
    """Returns the active object's index among the file's objects, or -1."""
    active = current_view_layer().objects.active
    return -1 if active is None else bpy.data.objects.find(active.name)


def choose_row(_: WindowManager, row: int) -> None:
    """Selects and frames the window that has this index among the file's objects."""
    if not 0 <= row < len(bpy.data.objects):
        return
    window = bpy.data.objects[row]
    if is_editable(window):
        select_only([window], window)
        frame_window(window)
