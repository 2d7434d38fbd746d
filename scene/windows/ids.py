"""Gives every window an id that no other has, and an entry in its building's history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.formats.report import window_id
from ..read.coordinates import to_metres
from .changes import is_at
from .history import DECIMALS, Entry, History
from .measuring import corners_in_building, outlines_in_building
from .properties import id_of, write_confirmed, write_id


def _new_id(window: Object, building: Object, taken: set[str]) -> str:
    """Returns an id that is not in `taken`, and adds it there."""
    corners = corners_in_building(window, building)
    return window_id(building.name, corners.mean(axis=0) if len(corners) else np.zeros(3), taken)


def _duplicates(building: Object, windows: Sequence[Object], history: History) -> list[Object]:
    """Returns the windows whose id another window of the building has a better right to.

    The original is the one that lies where the history says, and otherwise the oldest.
    """
    by_id: dict[str, list[Object]] = {}
    for window in windows:
        by_id.setdefault(id_of(window), []).append(window)
    building_to_metres = to_metres(building)

    def originals_first(window: Object) -> tuple[bool, int]:
        entry = history.entry(id_of(window))
        corners = corners_in_building(window, building)
        is_in_place = entry is not None and is_at(corners, entry.corners, building_to_metres)
        return not is_in_place, window.session_uid

    duplicates = []
    for key, sharing in by_id.items():
        if key and len(sharing) > 1:
            duplicates += sorted(sharing, key=originals_first)[1:]
    return duplicates


def are_ids_sound(ids: Sequence[str], history: History, used_elsewhere: set[str]) -> bool:
    """Returns whether each of a building's windows has an id of its own, and an entry."""
    distinct = set(ids)
    is_unique = len(distinct) == len(ids) and distinct.isdisjoint(used_elsewhere)
    return is_unique and "" not in distinct and distinct <= history.ids()


def with_unique_ids(building: Object, windows: Sequence[Object], history: History, used_elsewhere: set[str]) -> History:
    """Repairs the ids of one building's windows, and returns the history to match. It is the same if all was well.

    Args:
        used_elsewhere: The ids of the buildings that have a better right to theirs.
    """
    taken = history.ids() | {id_of(window) for window in windows}
    new_entries = {}
    for window in _duplicates(building, windows, history):
        source = history.entry(id_of(window))
        write_id(window, _new_id(window, building, taken))
        write_confirmed(window)
        # Until it is fitted to the wall, it shows the crop of the window that it came from.
        if source is not None:
            new_entries[id_of(window)] = source

    # A copy of a whole building: its windows are as untouched as they were, under other ids.
    new_ids = {}
    for window in windows:
        old_id = id_of(window)
        if not old_id or old_id in used_elsewhere:
            write_id(window, _new_id(window, building, taken))
            new_ids[old_id] = id_of(window)
    if new_ids:
        history = history.with_new_ids(new_ids)

    for window in windows:
        if history.entry(id_of(window)) is None and id_of(window) not in new_entries:
            new_entries[id_of(window)] = _entry_for_stranger(window, building)
    return replace(history, edited={**history.edited, **new_entries}) if new_entries else history


def _entry_for_stranger(window: Object, building: Object) -> Entry:
    """Returns an entry for a window that was not made on this building, so that its removal is remembered too."""
    outlines = outlines_in_building(window, building, with_modifiers=False)
    corners = outlines[0] if len(outlines) > 1 else corners_in_building(window, building)
    return Entry(corners=corners.round(DECIMALS).tolist())
