"""Catches the records up with whatever Blender's own operators have done to buildings and windows.

It works from what the file shows, and not from events. So it does not matter how many operators ran in between, nor
whether the add-on was enabled meanwhile. Afterwards, for each building of the scene:

- its history is of the present format, and in its present coordinates;
- it has a key of its own, which its windows carry;
- each window has an id of its own, and an entry;
- the ids of the windows that are gone are listed as removed.

Everything that reads or changes windows calls `repair_scene` first, and may then rely on that.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import bpy
from bpy.types import Object

from ...core.errors import InputError
from ..context import current_scene, mesh_of
from ..custom_properties import properties_of
from ..read.coordinates import rebase_pose
from ..status import status
from . import archive
from .anchors import ANCHOR, blocks_of, is_anchored, renumber_vertices, unanchor_copied_faces
from .carried import REMOVED_PLACES, adopt_carried_places
from .copies import set_copies_apart
from .crop_materials import shows_crop
from .history import History, ensure_key, has_history, read_history, stored_texts, write_history
from .ids import are_ids_sound, with_unique_ids
from .index import index
from .joins import absorb_joined, is_left_by_join, reunite
from .migration import migrate, windows_to_migrate
from .origins import CITY_LINK, archive_imports, imports_carried_by, mark_imported, note_joined_imports
from .ownership import building_of, group_by_building, is_building, is_building_with_key, windows_in_scenes
from .properties import id_of, key_of, unmark, write_key
from .rebasing import drift_of, is_drifting, put_back_hidden, rebased
from .reimport import adopt_exported_windows
from .searched import with_every_part
from .sightings import sightings


def repair_scene() -> bool:
    """Repairs the records, and recognises windows that came back from an export. Returns whether objects changed.

    It must not be called while Blender is drawing. A building whose history is damaged is left as it is; the error is
    raised when that building is used.
    """
    index.catch_up()
    has_adopted = adopt_exported_windows([obj for obj in current_scene().objects if is_building(obj)])
    return repair_records() or has_adopted


def repair_records() -> bool:
    """Does what `repair_scene` does, but touches only objects that are Windowsmith's already."""
    if status.is_exporting:
        return False
    index.catch_up()
    repair = _Repair()
    repair.run()
    return repair.has_changed_objects


def repair_if_unchecked(building: Object) -> None:
    """Repairs the scene only if one building is new, or has been reshaped. It is quick enough to call in a loop."""
    if building.session_uid not in index.checked_meshes:
        repair_scene()


@dataclass(frozen=True)
class _Marks:
    """What ties one building's windows to its records."""

    ids: list[str]
    keys: set[str]


class _Repair:
    """One pass over the scene. Buildings that are as the last pass left them are skipped."""

    def __init__(self) -> None:
        self.has_changed_objects = False
        self._windows = windows_in_scenes()
        self._free_absorbing_windows()
        # Blender hands out no attributes in Edit Mode, so such a building waits for the next pass.
        meshes = [obj for obj in current_scene().objects if is_building(obj)]
        self._buildings = [obj for obj in meshes if not mesh_of(obj).is_editmode]
        self._windows_of = group_by_building(self._windows)
        #: What `_has_new_records` has answered since the windows were last grouped.
        self._are_records_new: dict[Object, bool] = {}
        self._marks: dict[Object, _Marks] = {}
        #: For each key that its copies have given up, the first of them.
        self._heirs: dict[str, Object] = {}

    def run(self) -> None:
        """Does the repairs, each of which relies on those before it."""
        reshaped = [obj for obj in self._buildings if obj.session_uid not in index.checked_meshes]
        if not reshaped and not any(self._has_new_records(building) for building in self._buildings):
            return
        for building in reshaped:
            unanchor_copied_faces(mesh_of(building))
            _archive_appended_imports(building)
        self._migrate()
        self._adopt_carried_places(reshaped)
        self._reunite_pieces(reshaped)
        self._set_copies_apart()
        for building in reshaped:
            with suppress(InputError):
                self._follow_mesh(building)
        if reshaped:
            self._absorb_joined(reshaped)
        self._settle_windows()
        self._prune_archive()

        if self.has_changed_objects:
            index.catch_up()
        sightings.see_buildings(reshaped)
        index.checked_meshes.update(obj.session_uid for obj in self._buildings)

    def _free_absorbing_windows(self) -> None:
        """Unmarks any window that a building was joined into, which makes it that building."""
        absorbing = [obj for obj in self._windows if obj.parent is None and ANCHOR in mesh_of(obj).attributes]
        for obj in absorbing:
            unmark(obj)
            self._windows.remove(obj)

    def _marks_of(self, building: Object) -> _Marks:
        """Returns the ids and the keys of a building's windows. They are read once until windows are changed."""
        if building not in self._marks:
            windows = self._windows_of.get(building, ())
            self._marks[building] = _Marks(ids=list(map(id_of, windows)), keys=set(map(key_of, windows)))
        return self._marks[building]

    def _records_seen(self, building: Object) -> object:
        """Returns a value that changes whenever a building's history or its set of windows does."""
        return building.name, hash(tuple(stored_texts(building).values())), self._marks_of(building)

    def _has_new_records(self, building: Object) -> bool:
        """Returns whether a building's history or windows are not as the last pass left them."""
        if not has_history(building) and building not in self._windows_of:
            return False
        if building not in self._are_records_new:
            seen_before = index.checked_records.get(building.session_uid)
            self._are_records_new[building] = seen_before != self._records_seen(building)
        return self._are_records_new[building]

    def _with_new_records(self) -> Iterator[tuple[Object, History]]:
        """Yields each building whose records need a look, with its history, unless that is unreadable."""
        for building in self._buildings:
            if not self._has_new_records(building):
                continue
            try:
                history = read_history(building)
            except InputError:
                continue
            yield building, history

    def _regroup(self) -> None:
        """Groups the windows again, after some have changed hands."""
        self.has_changed_objects = True
        self._are_records_new.clear()
        self._marks.clear()
        self._windows_of = group_by_building(self._windows)

    def _migrate(self) -> None:
        """Brings old histories up to date."""
        outdated = [building for building, history in self._with_new_records() if not history.parts]
        if outdated:
            for building, windows in windows_to_migrate(outdated, self._windows).items():
                migrate(building, windows)
            self._regroup()

    def _adopt_carried_places(self, reshaped: Sequence[Object]) -> None:
        """Reads which windows were removed before some buildings were exported."""
        imported = [obj for obj in reshaped if REMOVED_PLACES in properties_of(obj) and not obj.library]
        for building in imported:
            with suppress(InputError):
                adopt_carried_places(building)
        if imported:
            self._regroup()

    def _reunite_pieces(self, reshaped: Sequence[Object]) -> None:
        """Finds the buildings that were joined into a piece of their own."""
        for building in reshaped:
            with suppress(InputError):
                if sightings.absorbed_by(building) and reunite(building, self._windows):
                    self._regroup()

    def _set_copies_apart(self) -> None:
        """Finds the buildings that hold a key which was not made for them."""
        copies_of: dict[str, list[Object]] = {}
        for building, _ in self._with_new_records():
            key = key_of(building)
            if key and not archive.is_original(key, building):
                copies_of.setdefault(key, []).append(building)
        if not copies_of:
            return

        keyed = [obj for obj in bpy.data.objects if is_building_with_key(obj)]
        originals = {key_of(obj): obj for obj in keyed if archive.is_original(key_of(obj), obj)}
        windows_with: dict[str, list[Object]] = {}
        for window in self._windows:
            if not is_left_by_join(window):
                windows_with.setdefault(key_of(window), []).append(window)
        for key, copies in copies_of.items():
            with suppress(InputError):
                set_copies_apart(originals.get(key), copies, windows_with.get(key, []))
        self._regroup()
        for key, copies in copies_of.items():
            # A copy that came without windows must not get those that a deleted original left behind.
            if key not in originals and copies[0] in self._windows_of:
                self._heirs[key] = copies[0]

    def _follow_mesh(self, building: Object) -> None:
        """Rewrites a building's history if its own coordinates have changed."""
        if CITY_LINK in properties_of(building):
            mark_imported(building)
        if not has_history(building):
            return
        history = read_history(building)
        drift = drift_of(history, blocks_of(mesh_of(building)))
        if is_drifting(drift):
            rebase_pose(building, drift)
            write_history(building, rebased(building, self._windows_of.get(building, ()), history, drift))
            self.has_changed_objects = True
        elif put_back_hidden(building, self._windows_of.get(building, ()), history):
            self.has_changed_objects = True

    def _absorb_joined(self, reshaped: Sequence[Object]) -> None:
        """Gives each mesh the windows and the records of the buildings that were joined into it."""
        holders = {key_of(obj): obj for obj in bpy.data.objects if is_building_with_key(obj)}
        for building in reshaped:
            mesh = mesh_of(building)
            if mesh.library or not mesh.polygons or not is_anchored(mesh):
                continue
            with suppress(InputError):
                blocks = blocks_of(mesh)
                if absorb_joined(building, blocks, self._windows, holders):
                    holders[key_of(building)] = building
                    self._regroup()
                if len(blocks) > 1 and not building.library:
                    # Read again, since repeated anchors have just been replaced.
                    note_joined_imports(building, blocks_of(mesh))
                renumber_vertices(mesh)

        # Loose windows that no Join has claimed stay with the building that was renamed or appended with them.
        strays = [window for window in self._windows if key_of(window) in self._heirs and building_of(window) is None]
        for window in strays:
            write_key(window, key_of(self._heirs[key_of(window)]))
        if strays:
            self._regroup()

    def _settle_windows(self) -> None:
        """Repairs ids and keys, and lists the windows that are gone. Older buildings keep their ids."""
        unsettled = dict(self._with_new_records())
        used: set[str] = set()
        for building in self._windows_of.keys() - unsettled.keys():
            used.update(self._marks_of(building).ids)

        for building in sorted(unsettled, key=lambda obj: obj.session_uid):
            windows = self._windows_of.get(building, [])
            before = unsettled[building]
            history = before
            if not are_ids_sound(self._marks_of(building).ids, history, used):
                history = with_unique_ids(building, windows, history, used)
                self.has_changed_objects |= history is not before
                del self._marks[building]
            history = _with_removals(building, history, present=set(self._marks_of(building).ids))
            key = ensure_key(building)
            if history is not before or not archive.is_original(key, building):
                write_history(building, history if history.parts else with_every_part(building, history))
            archive.note_holder(key, building)
            if self._marks_of(building).keys - {key}:
                for window in windows:
                    write_key(window, key)
                del self._marks[building]
            used.update(self._marks_of(building).ids)
            index.checked_records[building.session_uid] = self._records_seen(building)

    def _prune_archive(self) -> None:
        """Drops the records of buildings that are gone, unless windows of theirs are left."""
        unused = set(archive.archived_keys()) - {key_of(obj) for obj in self._buildings}
        if unused:
            archive.drop(unused - {key_of(obj) for obj in bpy.data.objects})


def _archive_appended_imports(building: Object) -> None:
    """Tells the archive which buildings of a city model a mesh consists of, since they may come from another file."""
    mesh = mesh_of(building)
    if not mesh.polygons or not is_anchored(mesh):
        return
    archive_imports(imports_carried_by(building))
    for sighting in sightings.absorbed_by(building).values():
        archive_imports(sighting.imports)


def _with_removals(building: Object, history: History, present: set[str]) -> History:
    """Returns the history with exactly the missing windows listed as removed. It is the same if they were."""
    missing = history.ids() - present
    if missing == history.removed:
        return history
    newly_missing = missing - history.removed
    if newly_missing and any(shows_crop(material) for material in mesh_of(building).materials):
        # They were joined into the building's mesh. Its walls are not blind, though they have no window objects.
        return replace(history.without(newly_missing).unsearched(), removed=frozenset(missing - newly_missing))
    return replace(history, removed=frozenset(missing))
