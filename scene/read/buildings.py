"""Reads the buildings of one job, upright and in metres."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.errors import InputError
from ...core.geometry.pose import UNITS, Pose, likely_poses, settle
from ...core.settings import Settings
from ...core.util.arrays import Floats
from ...core.util.steps import Steps
from .. import engine
from ..windows import history
from ..windows.objects import buildings_among
from .coordinates import scene_origin, stored_pose, unit_scale
from .mesh import MeshReader, MeshSnapshot

#: Metres between neighbouring float32 coordinates at which windows come out wrong.
COARSEST = 0.02


def _texels(snapshots: Sequence[MeshSnapshot]) -> list[Floats]:
    images = {image.session_uid: image for image in bpy.data.images}
    return [np.array([np.prod(images[uid].size[:], dtype=float) for uid in snapshot.images]) for snapshot in snapshots]


def _pose_of(snapshots: Sequence[MeshSnapshot], settings: Settings) -> Steps[Pose]:
    buildings = [snapshot.building for snapshot in snapshots]
    poses = likely_poses(buildings, lambda: _texels(snapshots), scene_origin(), settings.up, settings.unit)
    if len(poses) > 1:
        with engine.job(buildings, settings) as job:
            windows = yield from job.run("orient", 0, 0.02, poses=[pose.matrix.tolist() for pose in poses])
        poses = [settle(poses[0], poses[1], windows)]
    if poses[0].doubt:
        raise InputError(poses[0].doubt)
    return poses[0]


def _refuse_rounded(snapshot: MeshSnapshot) -> None:
    step = np.spacing(np.float32(snapshot.reach)) * np.linalg.norm(snapshot.to_metres[:3, :3], 2)
    if step > COARSEST and snapshot.building.textures:
        raise InputError(
            f'"{snapshot.building.name}" lies so far out that its corners were rounded to {step:.2f} m; '
            "import the original OBJ or city model with File > Import > Building Model (Windowsmith)."
        )


def read_buildings(
    objects: Sequence[Any], settings: Settings, *, selected_faces: bool = False, to_change: bool = False
) -> Steps[tuple[list[MeshSnapshot], list[str]]]:
    """The readings and any warnings. A building that cannot be used is an error only if no other can be."""
    buildings = buildings_among(objects)
    if not buildings:
        raise InputError("No mesh is selected; select a textured building first.")
    # A script can change a mesh without telling Blender, which would then hand out the old one.
    for obj in buildings:
        obj.data.update_tag()
    reader, snapshots, names, warnings = MeshReader(selected_faces=selected_faces), [], set(), list[str]()
    # A building that has windows keeps the pose that they were found in.
    is_inferred = settings.up == settings.unit == "auto"
    known = {obj.session_uid: stored_pose(obj) for obj in buildings if is_inferred and history.PROPERTY in obj}
    for obj in buildings:
        try:
            if obj.library and to_change:
                raise InputError(f'"{obj.name}" is linked from another file; make it local first.')
            history.read_history(obj)
            snapshot = reader.read(obj)
            # A copy of a building has the same full name.
            if snapshot.building.name in names:
                snapshot = replace(snapshot, building=replace(snapshot.building, name=obj.name))
            names.add(snapshot.building.name)
            snapshots.append(snapshot)
            warnings += snapshot.warnings
        except InputError as refusal:
            warnings.append(str(refusal))
        yield 0, "Reading the model", False
    if not snapshots:
        raise InputError(warnings[0])
    pose = next(iter(known.values()), np.eye(3))
    if new := [snapshot for snapshot in snapshots if snapshot.session_uid not in known and snapshot.building.textures]:
        found = yield from _pose_of(new, settings)
        # A unit that the user names replaces the scene's own.
        pose, warnings = found.matrix / (unit_scale() if settings.unit in UNITS else 1), [*warnings, *found.notes]
    snapshots = [snapshot.posed(known.get(snapshot.session_uid, pose)) for snapshot in snapshots]
    for snapshot in snapshots:
        _refuse_rounded(snapshot)
    return snapshots, warnings
