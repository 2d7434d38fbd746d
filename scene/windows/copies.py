"""Gives a building that was duplicated, appended or separated from another records of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..read.coordinates import to_metres
from .anchors import UNANCHORED, blocks_of, face_labels, give_new_anchor
from .changes import is_at
from .history import History, new_key, read_history, write_history
from .measuring import corners_in_building
from .nearest import NearestTriangles, triangles_of
from .ownership import ancestors_of, is_loose
from .properties import id_of, is_rejected, key_of, write_key
from .rebasing import drift_of, hand_over, rounding_in_metres


def windows_in_place(building: Object, history: History, drift: Floats, windows: Sequence[Object]) -> list[Object]:
    """Returns the windows that lie on a building where a history has them. Of several with one id, the newest."""
    building_to_metres = to_metres(building)
    slack = rounding_in_metres(building, drift)
    by_id = {}
    for window in sorted(windows, key=lambda obj: obj.session_uid):
        entry = history.entry(id_of(window))
        corners = corners_in_building(window, building)
        if entry is not None and is_at(corners, entry.moved(drift).corners, building_to_metres, slack):
            by_id[id_of(window)] = window
    return list(by_id.values())


def _drift(building: Object, history: History) -> Floats:
    return drift_of(history, blocks_of(mesh_of(building)))


def set_copies_apart(original: Object | None, copies: Sequence[Object], windows: Sequence[Object]) -> None:
    """Gives each copy of a building a new key, and a history that fits the windows that came with it.

    Args:
        original: None if it is not in this file.
        windows: All that carry the key which the copies still share with the original.
    """
    pieces = [copy for copy in copies if original is not None and _is_separated_from(original, copy)]
    remaining = list(windows)
    windows_of = {}
    for copy in copies:
        if copy not in pieces:
            windows_of[copy] = _windows_that_came(copy, original, remaining)
            taken = set(windows_of[copy])
            remaining = [window for window in remaining if window not in taken]

    for copy, came in windows_of.items():
        history = history_of_copy(read_history(copy), came, remaining if original else None)
        write_key(copy, new_key())
        write_history(copy, _with_own_anchors(copy, history))
        for window in came:
            write_key(window, key_of(copy))
    if original is not None and pieces:
        _share_out(original, pieces, remaining)


def _windows_that_came(copy: Object, original: Object | None, windows: Sequence[Object]) -> list[Object]:
    """Returns the windows below a copy, and those outside its hierarchy that lie on it."""
    below = [window for window in windows if copy in ancestors_of(window)]
    loose = [window for window in windows if is_loose(window)]
    if not loose:
        return below
    history = read_history(copy)
    if original is not None:
        # A copy that has not been moved yet must not take the original's windows.
        oldest_first = sorted(windows, key=lambda obj: obj.session_uid)
        originals = set({id_of(window): window for window in reversed(oldest_first)}.values())
        loose = [window for window in loose if window not in originals]
    return below + windows_in_place(copy, history, _drift(copy, history), loose)


def history_of_copy(history: History, came: Sequence[Object], originals: Sequence[Object] | None) -> History:
    """Returns a copy's history without the windows that were merely left behind.

    Args:
        came: The copy's windows.
        originals: The windows that the original has, or None if that is not known.
    """
    missing = history.ids() - history.removed - {id_of(window) for window in came}
    if originals is not None:
        # What the original lacks too was deleted, and not left behind.
        missing &= {id_of(window) for window in originals}
    if came:
        # The user chose which to take along, but could not choose those that the slider hides.
        hidden = {id_of(window) for window in originals or () if is_rejected(window)}
        return history.without(missing & hidden)
    return history.without(missing).unsearched() if missing else history


def _face_ids(building: Object) -> set[tuple[int, int]]:
    labels = face_labels(mesh_of(building))
    is_anchored = labels.anchors != UNANCHORED
    return set(zip(labels.anchors[is_anchored].tolist(), labels.numbers[is_anchored].tolist(), strict=True))


def _is_separated_from(original: Object, copy: Object) -> bool:
    """Returns whether a copy holds faces that were taken out of the original."""
    if copy.data == original.data or len(mesh_of(original).polygons) == 0:
        return False
    faces = _face_ids(copy)
    return bool(faces) and faces.isdisjoint(_face_ids(original))


def _share_out(original: Object, pieces: Sequence[Object], windows: Sequence[Object]) -> None:
    """Gives each piece that was separated from a building the windows and the records that lie on it."""
    history = read_history(original)
    owners = [original, *pieces]
    drifts = [_drift(owner, history) for owner in owners]
    shapes = []
    for owner, drift in zip(owners, drifts, strict=True):
        shapes.append(transformed(np.linalg.inv(drift), triangles_of(mesh_of(owner))))
    nearest = NearestTriangles(np.concatenate(shapes))
    owner_of_triangle = np.repeat(np.arange(len(owners)), [len(shape) for shape in shapes])

    def owner_at(corners: list[list[float]]) -> int:
        triangles, _ = nearest.find(np.mean(corners or [[0, 0, 0]], axis=0))
        return int(owner_of_triangle[triangles[0]])

    owner_of_id = {key: owner_at(entry.corners) for key, entry in {**history.found, **history.edited}.items()}
    owner_of_near_miss = [owner_at(miss.corners) for miss in history.near_misses]
    for number, owner in enumerate(owners):
        share = history.without({key for key, other in owner_of_id.items() if other != number})
        near_misses = [
            miss for miss, other in zip(history.near_misses, owner_of_near_miss, strict=True) if other == number
        ]
        share = replace(share, near_misses=near_misses, wall_area=0)
        if owner != original:
            write_key(owner, new_key())
            share = _with_own_anchors(owner, share)
        write_history(owner, share)

    for window in windows:
        number = owner_of_id.get(id_of(window), 0)
        if number > 0:
            write_key(window, key_of(owners[number]))
            if window.parent == original:
                hand_over(window, owners[number], drifts[number] @ np.linalg.inv(drifts[0]))


def _with_own_anchors(copy: Object, history: History) -> History:
    """Gives a copy's mesh new anchors, so that a later Join tells it from its original. A shared mesh keeps its own."""
    mesh = mesh_of(copy)
    if mesh.users > 1 or mesh.library:
        return history
    waiting = {part.anchor: part for part in history.parts}
    parts = []
    for block in blocks_of(mesh):
        part = waiting.pop(block.anchor, None)
        if part is not None:
            anchor = UNANCHORED if block.anchor == UNANCHORED else give_new_anchor(mesh, block)
            parts.append(replace(part, anchor=anchor))
    return replace(history, parts=parts or history.parts)
