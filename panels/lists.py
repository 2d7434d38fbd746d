"""The list of the searched buildings, and that of the active building's windows.

Each is Blender's list of all the file's objects, filtered and sorted, so there is no second list to keep up to date.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import bpy
import numpy as np
from bpy.types import Context, Object, UILayout, WindowManager

from ..scene.context import current_view_layer, window_manager
from ..scene.edit.checked import is_checked
from ..scene.edit.walk import walk
from ..scene.mesh_arrays import read_array
from ..scene.viewport.selection import active_building, buildings_with_results, is_editable, select_only
from ..scene.viewport.view import frame_buildings, frame_window
from ..scene.windows.index import index as window_index
from ..scene.windows.names import name_order
from ..scene.windows.properties import is_doubtful, size_of
from ..scene.windows.table import Table
from .parts import set_properties

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import IconItems

#: The rows that a list shows at once.
ROWS = 4
#: The letters of a building's name that fit beside its numbers.
LONGEST_NAME = 13


class ObjectList(bpy.types.UIList):
    """The base of a list of some of the file's objects. A subclass implements `listed` and `draw_row`."""

    def listed(self, context: Context, search: str) -> Sequence[int]:
        """Returns the session UIDs, in order, of the objects whose names contain a text in lower case."""
        raise NotImplementedError

    def draw_row(self, layout: UILayout, obj: Object) -> None:
        """Draws one object."""
        raise NotImplementedError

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
        """Calls `draw_row`."""
        assert item is not None
        self.draw_row(layout, item)

    # Blender's stubs leave out what this returns.
    def filter_items(self, context: Context, data: object, property: str) -> tuple[list[int], list[int]]:  # type: ignore[override]
        """Returns, for each of the file's objects, its filter flags and its place in the list."""
        session_uids = read_array(bpy.data.objects, "session_uid", np.int32).tobytes()
        listed = tuple(self.listed(context, self.filter_name.lower()))
        return _flags_and_places(session_uids, listed, self.bitflag_filter_item)


@lru_cache(maxsize=2)
def _flags_and_places(session_uids: bytes, listed: tuple[int, ...], shown_flag: int) -> tuple[list[int], list[int]]:
    """Does the work of `filter_items`. It is cached, because Blender asks at every redraw.

    Args:
        session_uids: Of all the file's objects, as the bytes of an int32 array, since those can be a cache's key.
    """
    rank_by_uid = {uid: rank for rank, uid in enumerate(listed)}
    unlisted_rank = len(listed)
    ranks = np.array([rank_by_uid.get(uid, unlisted_rank) for uid in np.frombuffer(session_uids, np.int32).tolist()])
    flags = np.where(ranks < unlisted_rank, shown_flag, 0)
    # Blender wants a place of its own for every object, the unlisted ones too.
    places = np.argsort(np.argsort(ranks, kind="stable"))
    return flags.tolist(), places.tolist()


class WINDOWSMITH_UL_buildings(ObjectList):
    """The buildings that have been searched, by name."""

    def listed(self, context: Context, search: str) -> Sequence[int]:
        """Returns the visible ones."""
        return [building.session_uid for building in buildings_with_results() if search in building.name.lower()]

    def draw_row(self, layout: UILayout, obj: Object) -> None:
        """Draws the checked mark, the name, the number of windows and that of doubtful ones."""
        table = window_index.of(obj)
        doubtful_count = table.is_doubtful.sum()
        row = layout.row(align=True)
        mark: IconItems = "CHECKBOX_HLT" if is_checked(obj) else "CHECKBOX_DEHLT"
        set_properties(row.operator("windowsmith.check", text="", icon=mark, emboss=False), building=obj.name)
        # The ids of a city model differ at their ends, which is where Blender would cut them off.
        row.label(text=obj.name if len(obj.name) <= LONGEST_NAME else f"...{obj.name[2 - LONGEST_NAME :]}")
        window_count = (table.is_shown & (table.kinds == "window")).sum()
        for text in (f"{window_count:,}", f"{doubtful_count:,}?" if doubtful_count else ""):
            cell = row.row(align=True)
            cell.ui_units_x = 1.8
            cell.alignment = "RIGHT"
            cell.label(text=text)


class WINDOWSMITH_UL_windows(ObjectList):
    """The active building's windows, by name."""

    def listed(self, context: Context, search: str) -> Sequence[int]:
        """Returns those that the Confidence slider does not hide."""
        building = active_building(context)
        return () if building is None else _shown_windows(window_index.of(building), search)

    def draw_row(self, layout: UILayout, obj: Object) -> None:
        """Draws a window's name and size. A doubtful one has a question mark."""
        width, height = size_of(obj)
        row = layout.split(factor=0.6)
        row.label(text=obj.name, icon="QUESTION" if is_doubtful(obj) else "MESH_PLANE")
        row.label(text=f"{width:.1f} x {height:.1f} m")


@lru_cache(maxsize=1)
def _shown_windows(table: Table, search: str) -> tuple[int, ...]:
    shown = {window for window, is_shown in zip(table.objects, table.is_shown, strict=True) if is_shown}
    listed = [window for window in shown if search in window.name.lower()]
    listed.sort(key=lambda window: name_order(window.name))
    return tuple(window.session_uid for window in listed)


def draw_list(layout: UILayout, kind: type[ObjectList], active_property: str) -> None:
    """Draws a list, whose highlighted row is a property of the window manager."""
    manager = window_manager()
    layout.template_list(kind.__name__, "", bpy.data, "objects", manager, active_property, rows=ROWS, maxrows=ROWS)


def _row_of(obj: Object | None) -> int:
    return -1 if obj is None else bpy.data.objects.find(obj.name)


def active_window_row(_: WindowManager) -> int:
    """Returns the active object's index among the file's objects, or -1."""
    return _row_of(current_view_layer().objects.active)


def choose_window_row(_: WindowManager, row: int) -> None:
    """Selects and frames the window that has this index among the file's objects."""
    if 0 <= row < len(bpy.data.objects) and is_editable(window := bpy.data.objects[row]):
        walk.leave()
        select_only([window], window)
        frame_window(window)


def active_building_row(_: WindowManager) -> int:
    """Returns the current building's index among the file's objects, or -1."""
    return _row_of(walk.current_building(bpy.context))


def choose_building_row(_: WindowManager, row: int) -> None:
    """Selects and frames the building that has this index among the file's objects."""
    if 0 <= row < len(bpy.data.objects):
        building = bpy.data.objects[row]
        walk.leave()
        select_only([building], building)
        frame_buildings([building])
