"""Every window's outline as arrays, kept between redraws so that ten thousand stay quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from ...core.shapes.outlines import axes_facing, normal_of, transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Bools, Floats, Ints
from ..read.coordinates import to_metres
from ..read.mesh import read_array
from .objects import CONFIRMED, REJECTED, is_window, outline_in_building

#: A window that scores less, and that the user has not confirmed, is doubtful.
SURE = 0.75


@dataclass(frozen=True)
class _Record:
    obj: Any
    building: Any
    id: str
    outline: Floats
    score: float
    is_door: bool
    is_confirmed: bool
    is_rejected: bool


def _middles_and_sizes(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Of upright outlines, from their bounds."""
    return (low + high) / 2, np.column_stack([np.hypot(*(high - low)[:, :2].T), (high - low)[:, 2]])


class Table:
    """One building's windows. Every array has a row for each."""

    def __init__(self, building: Any, records: Sequence[_Record]) -> None:
        self.building, self.objects = building, [record.obj for record in records]
        self.ids, self.scores = [record.id for record in records], np.array([record.score for record in records])
        flags = np.array([(r.is_door, r.is_confirmed, not r.is_rejected) for r in records], bool).reshape(-1, 3)
        self.is_door, self.is_confirmed, self.is_shown = flags.T
        self.is_doubtful: Bools = self.is_shown & ~self.is_confirmed & (self.scores < SURE)
        #: In the building's own coordinates.
        self.rings = Rings([record.outline for record in records])

    def areas(self) -> Floats:
        """Square metres."""
        linear = to_metres(self.building)[:3, :3]
        return np.linalg.norm(self.rings.area_normals @ np.linalg.pinv(linear), axis=1) * abs(np.linalg.det(linear))

    def frames(self) -> tuple[Floats, Floats, Floats]:
        """In metres: each window's middle, its normal, and its width and height."""
        matrix = to_metres(self.building)
        normals = self.rings.area_normals @ np.linalg.pinv(matrix[:3, :3])
        middles, sizes = _middles_and_sizes(*self.rings.bounds(transformed(matrix, self.rings.points)))
        return middles, normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30), sizes

    def under(self, outlines: Sequence[Floats], among: Bools) -> Ints:
        """For each outline in metres, the row of a window that it overlaps by more than a sliver, or -1."""
        if not (among.any() and len(outlines)):
            return np.full(len(outlines), -1)
        middles, normals, sizes = self.frames()
        rings = Rings(outlines)
        own_middles, own_sizes = _middles_and_sizes(*rings.bounds(rings.points))
        tree, count = KDTree(len(middles)), min(int(among.sum()), 4)
        for row, middle in zip(np.flatnonzero(among).tolist(), (middles[among] - middles[0]).tolist(), strict=True):
            tree.insert(middle, row)
        tree.balance()
        near = np.array(
            [[hit[1] for hit in tree.find_n(middle, count)] for middle in (own_middles - middles[0]).tolist()]
        )
        step = own_middles[:, None] - middles[near]
        depth = (step * normals[near]).sum(axis=2)
        along = np.stack(
            [np.linalg.norm((step - depth[..., None] * normals[near])[..., :2], axis=2), abs(step[..., 2])], 2
        )
        shared = (own_sizes[:, None] + sizes[near]) / 2 - along
        meets = (shared > 0.2 * np.minimum(own_sizes[:, None], sizes[near])).all(axis=2) & (abs(depth) < 0.6)
        return np.where(meets.any(axis=1), near[np.arange(len(near)), meets.argmax(axis=1)], -1)

    def wall_numbers(self, outlines: Sequence[Floats]) -> list[int | None]:
        """Of a window in the same plane as each outline, if there is one."""
        if not self.objects:
            return [None] * len(outlines)
        middles, normals, _ = self.frames()
        numbers: dict[bytes, int | None] = {}
        keys = []
        for outline in outlines:
            normal = axes_facing(normal_of(outline))[2]
            keys.append(np.append(normal.round(2), (outline[0] @ normal).round(1)).tobytes())
            if keys[-1] not in numbers:
                rows = np.flatnonzero((normals @ normal > 0.98) & (abs((middles - outline[0]) @ normal) < 0.4))
                distances = np.linalg.norm(middles[rows] - outline[0], axis=1)
                numbers[keys[-1]] = self.objects[rows[distances.argmin()]].get("wall") if len(rows) else None
        return [numbers[key] for key in keys]


class Index:
    def __init__(self) -> None:
        #: By session UID; None for an object that is no window.
        self._records: dict[int, _Record | None] = {}
        self._uids: Ints | None = None
        self._tables: dict[Any, Table] = {}
        #: The windows that Blender has reported as changed, and whose crops may have to follow.
        self.pending: set[int] = set()

    def forget(self) -> None:
        """After an undo or a load, the objects that it holds are no longer valid."""
        self._records, self._uids, self._tables = {}, None, {}

    def start_afresh(self) -> None:
        """After work of our own, which needs no following."""
        waiting = set(self.pending)
        bpy.context.view_layer.update()
        self.pending = waiting
        self.forget()

    def touch(self, obj: Any) -> None:
        self._records.pop(obj.session_uid, None)
        self._uids = None

    def tables(self) -> dict[Any, Table]:
        """By building. A table is a new object whenever something in the scene's windows has changed."""
        objects = bpy.context.scene.objects
        uids = read_array(objects, "session_uid", np.int32)
        if self._uids is None or not np.array_equal(uids, self._uids):
            known = self._records
            self._records = {
                u: known[u] if u in known else _record(o) for u, o in zip(uids.tolist(), objects, strict=True)
            }
            grouped: dict[Any, list[_Record]] = {}
            for record in filter(None, self._records.values()):
                grouped.setdefault(record.building, []).append(record)
            self._uids = uids
            self._tables = {b: Table(b, own) for b, own in grouped.items() if _exists(b)}
        return self._tables

    def of(self, building: Any) -> Table:
        return self.tables().get(building) or Table(building, [])

    def pending_windows(self) -> list[Any]:
        self.tables()
        return [record.obj for uid in sorted(self.pending) if (record := self._records.get(uid))]


def _exists(obj: Any) -> bool:
    try:
        return obj.type == "MESH"
    except ReferenceError:
        return False


def _record(obj: Any) -> _Record | None:
    if not (obj.parent and is_window(obj) and obj.data.polygons):
        return None
    flags = obj.get("kind") == "door", bool(obj.get(CONFIRMED)), REJECTED in obj
    return _Record(obj, obj.parent, obj.get("id", ""), outline_in_building(obj), obj.get("score", 1.0), *flags)


index = Index()
