"""Makes the window objects of a run: all of them, or none."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.model import Findings, Window
from ...core.util.steps import Steps
from ..read.coordinates import store_pose
from ..read.mesh import MeshSnapshot
from . import rerun
from .crop_materials import belongings, remove_unused
from .factory import WindowFactory, entry_for
from .history import EDITS, Entry, History, Spare, read_history, write_history
from .objects import REJECTED, WindowPlacer, collection_of, free_names, label, transform_outline, windows_by_building


@dataclass(frozen=True)
class _Part:
    """A window that is ready but not yet in the scene."""

    window: Window
    id: str
    material: Any
    placer: WindowPlacer
    #: A new object that is in no collection yet, or one from an earlier run.
    obj: Any
    #: None for an object from an earlier run, which stays as it is until the last step.
    entry: Entry | None


def make_windows(
    snapshots: Sequence[MeshSnapshot], findings: Findings, offset: float, start: float, *, add_only: bool
) -> Steps[list[Any]]:
    """Returns the buildings that still exist. The scene changes only in the last step.

    Its progress runs from `start` to 1.
    """
    objects = {obj.session_uid: obj for obj in bpy.context.scene.objects}
    existing, plans = windows_by_building(with_rejected=True), {}
    for number, snapshot in enumerate(snapshots):
        if (building := objects.get(snapshot.session_uid)) and snapshot.building.textures:
            old_and_new = existing[building], findings.windows[number]
            plan = yield from rerun.plan(building, *old_and_new, snapshot.to_metres, start, add_only=add_only)
            plans[number] = building, plan
    obsolete = [obj for _, plan in plans.values() for obj in plan.obsolete]
    taken = set(bpy.data.objects.keys())
    names = {kind: free_names(kind, taken) for kind in ("window", "door")}
    total, done = sum(len(plan.wanted) for _, plan in plans.values()), itertools.count(1)
    factory = WindowFactory(findings.pages, sum(map(len, findings.windows)))
    try:
        parts: dict[int, list[_Part]] = {number: [] for number in plans}
        for number, (building, plan) in plans.items():
            snapshot, placer = snapshots[number], WindowPlacer(snapshots[number].to_metres)
            for window, window_id, earlier in plan.wanted:
                name = earlier.name if earlier else next(names[window.kind])
                material = factory.material(snapshot, window, name)
                part = _Part(window, window_id, material, placer, earlier or factory.new_window(name, building), None)
                if not earlier:
                    part = replace(part, entry=_finish(part, snapshot, offset, factory))
                parts[number].append(part)
                yield start + next(done) / total * (1 - start), "Making windows", False

        outgoing = obsolete + [part.obj for some in parts.values() for part in some if not part.entry]
        replaced = belongings(obj.data for obj in outgoing)
        bpy.data.batch_remove(obsolete)
        for number, (building, plan) in plans.items():
            snapshot, collection = snapshots[number], collection_of(building)
            entries = {part.id: part.entry or _finish(part, snapshot, offset, factory) for part in parts[number]}
            for part in parts[number]:
                if part.entry:
                    collection.objects.link(part.obj)
            spares = [_spare(window, snapshot) for window in findings.spares[number]]
            history = read_history(building) if add_only else History({}, spares)
            area = round(findings.wall_areas[number], 2)
            write_history(building, replace(history, windows=plan.kept | entries, wall_area=area))
            if not existing[building]:
                building.pop(EDITS, None)
            store_pose(building, snapshot.pose)
        remove_unused(replaced)
        if replaced:
            factory.take_plain_names()
    finally:
        remove_unused(factory.made)
    return [building for building, _ in plans.values()]


def _spare(window: Window, snapshot: MeshSnapshot) -> Spare:
    corners = transform_outline(np.linalg.inv(snapshot.to_metres), window.outline)
    return Spare(window.kind, round(window.score, 4), corners.round(4).tolist())


def _finish(part: _Part, snapshot: MeshSnapshot, offset: float, factory: WindowFactory) -> Entry:
    obj = part.obj
    if obj.data.users > 1:
        obj.data = bpy.data.meshes.new(obj.name)
    # An earlier run's mesh is filled anew: deleting one makes Blender go over every object.
    elif obj.data.vertices:
        obj.data.clear_geometry()
    obj.matrix_parent_inverse = Matrix()
    part.placer.shape(obj, part.window, offset)
    if obj.data.materials:
        obj.data.materials[0] = part.material
    else:
        obj.data.materials.append(part.material)
    if obj.pop(REJECTED, None):
        obj.hide_viewport = obj.hide_render = False
    label(obj, part.window, part.id, offset, snapshot.building.name)
    return entry_for(obj, factory.looks)
