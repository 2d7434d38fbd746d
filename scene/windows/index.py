"""Keeps each building's table of windows between redraws, so that ten thousand windows stay quick.

The index invalidates itself. It listens to the depsgraph for what Blender changes, to `properties` for what
Windowsmith writes, and to undo and loading, after which the objects that it holds are no longer valid.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ...core.util.arrays import Ints
from ..context import current_scene, current_view_layer
from ..custom_properties import copy_of_properties
from ..mesh_arrays import read_array
from ..status import status
from .history import has_history
from .measuring import outlines_in_building
from .ownership import ancestors_of, building_of
from .properties import has_key, is_window, recently_written
from .sightings import sightings
from .table import Row, Summary, Table


@dataclass(frozen=True)
class _Indexed:
    """A window object as the index last saw it."""

    building: Object
    building_uid: int
    #: Whether the building is its parent. If not, moving the building may change where the window lies on it.
    is_child: bool
    rows: list[Row]


def _read(obj: Object) -> _Indexed | None:
    """Returns what the index holds of an object: nothing unless it is a window of some building."""
    building = building_of(obj) if is_window(obj) else None
    if building is None:
        return None
    summary = Summary.of(obj)
    properties = copy_of_properties(obj)
    outlines = outlines_in_building(obj, building)
    rows = [Row(obj=obj, summary=summary, properties=properties, outline=outline) for outline in outlines]
    return _Indexed(building=building, building_uid=building.session_uid, is_child=obj.parent == building, rows=rows)


def _is_carried(window: Object, moved: Container[Object]) -> bool:
    """Returns whether a window's building has moved and taken it along. Blender reports both, though it is in place."""
    building = building_of(window)
    return building is not None and building in moved and building in ancestors_of(window)


class Index:
    """The tables of the current scene, and what has changed in it. Objects are known by their session UIDs."""

    def __init__(self) -> None:
        #: The windows that Blender's own tools have changed, and whose crops may have to follow.
        self.pending: set[int] = set()
        #: Called whenever a window becomes pending.
        self.on_pending: Callable[[], None] | None = None
        #: Called with the buildings of an earlier release that Blender reports, or whose windows it reports.
        self.on_outdated: Callable[[list[Object]], None] | None = None
        #: For `repair`: the meshes that have not changed since it looked, and what it saw of each building.
        self.checked_meshes: set[int] = set()
        self.checked_records: dict[int, object] = {}
        self._objects: dict[int, _Indexed | None] = {}
        self._tables: dict[Object, Table] = {}
        #: The scene's objects when the tables were built; None once any of them has changed.
        self._scene_uids: Ints | None = None
        self._reshaped_buildings: set[int] = set()
        self._buildings_with_detached_windows: set[int] = set()
        self._doubts_properties = False
        self._is_listening = True

    def tables(self) -> dict[Object, Table]:
        """Returns a table for each building that has windows. It is a new object whenever one of them has changed."""
        self.start_listening()
        objects = current_scene().objects
        uids = read_array(objects, "session_uid", np.int32)
        while recently_written:
            self._invalidate(recently_written.pop())
        if self._scene_uids is not None and np.array_equal(uids, self._scene_uids):
            return self._tables

        in_scene = set(uids.tolist())
        before = self._objects
        self._objects = {}
        for uid, obj in zip(uids.tolist(), objects, strict=True):
            is_current = uid in before and self._is_current(obj, before[uid], in_scene)
            self._objects[uid] = before[uid] if is_current else _read(obj)
        self._build_tables()
        self._scene_uids = uids
        self._reshaped_buildings.clear()
        self._doubts_properties = False
        return self._tables

    def of(self, building: Object) -> Table:
        """Returns one building's table, which may be empty."""
        return self.tables().get(building) or Table(building, [])

    def _is_current(self, obj: Object, indexed: _Indexed | None, in_scene: set[int]) -> bool:
        if indexed is None:
            return not (self._doubts_properties and is_window(obj))
        if indexed.building_uid not in in_scene or indexed.building_uid in self._reshaped_buildings:
            return False
        return not (self._doubts_properties and indexed.rows and indexed.rows[0].properties != copy_of_properties(obj))

    def _build_tables(self) -> None:
        """Groups the rows by building. A building whose rows are the same keeps its table."""
        rows_of: dict[Object, list[Row]] = {}
        self._buildings_with_detached_windows.clear()
        for indexed in self._objects.values():
            if indexed is not None and indexed.rows:
                rows_of.setdefault(indexed.building, []).extend(indexed.rows)
                if not indexed.is_child:
                    self._buildings_with_detached_windows.add(indexed.building_uid)

        before = self._tables
        self._tables = {}
        for building, rows in rows_of.items():
            table = before.get(building)
            self._tables[building] = table if table is not None and table.rows == rows else Table(building, rows)

    def _invalidate(self, uid: int) -> None:
        self._objects.pop(uid, None)
        self._scene_uids = None

    def catch_up(self) -> None:
        """Has Blender report what has changed. Custom properties are read again too, since it never reports those."""
        self.start_listening()
        current_view_layer().update()
        self._doubts_properties = True
        self._scene_uids = None

    def catch_up_with_own_work(self, buildings: Sequence[Object]) -> None:
        """Has Blender update the scene after Windowsmith alone has changed the windows of some buildings.

        None of them becomes pending. Blender's report of thousands of objects is not read, as they are known already.
        """
        self._is_listening = False
        try:
            self.catch_up()
        finally:
            self._is_listening = True
        sightings.see_buildings(buildings, with_windows=len(buildings) > 0)

    def pending_windows(self) -> list[Object]:
        """Returns the pending windows that are still in the scene."""
        if not self.pending:
            return []
        return [obj for obj in current_scene().objects if obj.session_uid in self.pending and is_window(obj)]

    def note_updates(self, depsgraph: Depsgraph) -> None:
        """Takes note of the objects that Blender has just moved or reshaped."""
        if not self._is_listening:
            return
        moved = set()
        reshaped = set()
        for update in depsgraph.updates:
            block = update.id
            if isinstance(block, Object) and isinstance(obj := block.original, Object):
                if update.is_updated_transform:
                    moved.add(obj)
                if update.is_updated_geometry:
                    reshaped.add(obj)

        windows = {obj for obj in moved | reshaped if is_window(obj)}
        others = (moved | reshaped) - windows
        parents = {window.parent for window in windows}
        outdated = [obj for obj in others | parents if obj and has_history(obj) and not has_key(obj)]
        if outdated and self.on_outdated is not None:
            self.on_outdated(outdated)
        sightings.see_buildings(others.union(outdated))
        sightings.see_windows(windows)
        for obj in others:
            self._note_building(obj.session_uid, is_reshaped=obj in reshaped)
        for window in windows:
            if window in reshaped or not _is_carried(window, moved):
                self._invalidate(window.session_uid)
                self.pending.add(window.session_uid)
                if self.on_pending is not None:
                    self.on_pending()

    def _note_building(self, uid: int, *, is_reshaped: bool) -> None:
        if is_reshaped:
            self.checked_meshes.discard(uid)
        if is_reshaped or uid in self._buildings_with_detached_windows:
            self._reshaped_buildings.add(uid)
            self._scene_uids = None

    def forget(self) -> None:
        """Drops every object that the index holds."""
        self._objects = {}
        self._tables = {}
        self._scene_uids = None
        self.checked_meshes.clear()
        self.checked_records.clear()

    def start_listening(self) -> None:
        """Hooks the index into Blender. Any use does so, as the command uses it without enabling the add-on."""
        if _on_update in bpy.app.handlers.depsgraph_update_post:
            return
        self.forget()
        bpy.app.handlers.depsgraph_update_post.append(_on_update)
        for handlers in _data_replacing_events():
            handlers.append(_on_data_replaced)
        bpy.app.handlers.load_pre.append(_before_load)

    def stop_listening(self) -> None:
        """Takes the index out of Blender again."""
        if _on_update in bpy.app.handlers.depsgraph_update_post:
            bpy.app.handlers.depsgraph_update_post.remove(_on_update)
            for handlers in _data_replacing_events():
                handlers.remove(_on_data_replaced)
            bpy.app.handlers.load_pre.remove(_before_load)
        self.forget()
        sightings.forget()


index = Index()


def _data_replacing_events() -> list[list[Callable[..., None]]]:
    """Returns the handler lists for before and after undo, redo and loading."""
    events = bpy.app.handlers
    return [events.undo_pre, events.undo_post, events.redo_pre, events.redo_post, events.load_pre, events.load_post]


@persistent  # type: ignore[untyped-decorator]
def _on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    if not status.is_exporting:
        index.note_updates(depsgraph)


@persistent  # type: ignore[untyped-decorator]
def _on_data_replaced(*_: object) -> None:
    index.forget()


@persistent  # type: ignore[untyped-decorator]
def _before_load(*_: object) -> None:
    sightings.forget()
