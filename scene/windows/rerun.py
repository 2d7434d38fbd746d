"""Decides what a new run does with the windows that a building has already."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.formats.report import window_id
from ...core.model import Window
from ...core.shapes import boxes as bx
from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ...core.util.steps import Steps
from .crop_materials import MaterialDigests
from .history import EDITS, PROPERTY, Entry, read_history
from .objects import corners_in_building, has_given_name

#: Two outlines are the same window if they share this much of the smaller one.
SAME_WINDOW = 0.3
#: How far, in metres, a window may have been pushed in or out and still be that window.
SAME_DEPTH = 1.1
UNMOVED = 1e-3


@dataclass
class Plan:
    #: Each window to make, with its id and the object that it updates, if any.
    wanted: list[tuple[Window, str, Any]] = field(default_factory=list)
    #: Objects from an earlier run that this one did not find again.
    obsolete: list[Any] = field(default_factory=list)
    #: The ledger's entries that stay as they are.
    kept: dict[str, Entry] = field(default_factory=dict)


def has_moved(obj: Any, entry: Entry, to_metres: Floats) -> bool:
    now, made = corners_in_building(obj), np.array(entry.corners)
    return bool(now.shape != made.shape or abs((now - made) @ to_metres[:3, :3].T).max() > UNMOVED)


def _is_untouched(obj: Any, entry: Entry, to_metres: Floats, looks: MaterialDigests) -> bool:
    mesh = obj.data
    has_additions = obj.modifiers or obj.vertex_groups or mesh.shape_keys or mesh.color_attributes or mesh.uv_layers[1:]
    return not (has_additions or has_moved(obj, entry, to_metres)) and looks.of(mesh) == entry.look


class _Places:
    """Outlines in world space, to be searched for the ones that a window covers."""

    def __init__(self, outlines: Sequence[Floats]) -> None:
        self._outlines, rings = outlines, Rings(outlines)
        low, high = rings.bounds(rings.points)
        # With a row for each axis, since NumPy is slow along short rows.
        self._low, self._high = (low.T - SAME_DEPTH).copy(), (high.T + SAME_DEPTH).copy()

    def covered_by(self, window: Window) -> list[int]:
        """The best match first."""
        if not self._outlines:
            return []
        near = (self._low <= window.outline.max(axis=0)[:, None]) & (self._high >= window.outline.min(axis=0)[:, None])
        shares = {}
        for index in np.flatnonzero(near.all(axis=0)).tolist():
            own, other = (
                (points - window.outline[0]) @ window.axes.T for points in (window.outline, self._outlines[index])
            )
            a, b = bx.bounds(own[:, :2]), bx.bounds(other[:, :2])
            if (
                abs(other[:, 2]).max() < SAME_DEPTH
                and bx.overlap(a, b) > SAME_WINDOW * min(bx.areas(a), bx.areas(b)) > 1e-4
            ):
                shares[index] = float(bx.iou(a, b)) - abs(other[:, 2]).mean()
        return sorted(shares, key=lambda index: -shares[index])


def plan(
    building: Any, existing: Sequence[Any], found: Sequence[Window], to_metres: Floats, done: float, *, add_only: bool
) -> Steps[Plan]:
    """Windows that the user changed, added or removed stay that way. Removing all of them starts afresh.

    Its steps all report the progress `done`.
    """
    history, edits = (read_history(building, name).windows if existing else {} for name in (PROPERTY, EDITS))
    looks, result = MaterialDigests(), Plan(kept=dict(history))
    ours: dict[str, Any] = {}
    theirs = []
    for obj in existing:
        yield done, "Making windows", False
        key = obj.get("id")
        if (
            key in history
            and key not in ours
            and key not in edits
            and _is_untouched(obj, history[key], to_metres, looks)
        ):
            ours[key] = obj
        elif obj.data.vertices:
            theirs.append(corners_in_building(obj))
    theirs += [np.array(entry.corners) for key, entry in (*history.items(), *edits.items()) if key not in ours]
    blocked = _Places([transformed(to_metres, corners) for corners in theirs])
    ids = list(ours)
    earlier = _Places([transformed(to_metres, np.array(history[key].corners)) for key in ids])
    taken, to_local = {*history, *edits}, np.linalg.inv(to_metres)
    for window in found:
        yield done, "Making windows", False
        if blocked.covered_by(window):
            continue
        match = next((ids[index] for index in earlier.covered_by(window) if ids[index] in ours), None)
        if match is None:
            result.wanted.append((window, window_id(building.name, transformed(to_local, window.centre), taken), None))
        elif not add_only:
            result.wanted.append((window, match, ours.pop(match)))
    parents = {obj.parent for obj in building.users_scene[0].objects} if ours else set()
    for key, obj in ours.items():
        if not add_only and has_given_name(obj) and obj not in parents:
            result.obsolete.append(obj)
            del result.kept[key]
    return result
