"""Reads the buildings of one job, upright and in metres."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.city import CheckReferenceSystem
from ...core.engine.tasks.find import ComparePoses
from ...core.errors import InputError
from ...core.formats.image_files import checked_header
from ...core.geometry.pose import Pose, choose_pose, likely_poses
from ...core.geometry.pose_faces import sample_faces
from ...core.geometry.pose_unit import UNITS
from ...core.model import Building
from ...core.settings import Settings
from ...core.util.arrays import Floats
from ...core.util.steps import Step, Steps
from .. import engine
from ..context import mesh_of
from ..windows import history
from ..windows.objects import buildings_among
from ..windows.repair import repair_scene
from .coordinates import origin_in_metres, reference_system, scene_origin, stored_pose, unit_scale
from .mesh import MeshReader, MeshSnapshot

#: Metres between neighbouring float32 coordinates beyond which windows come out visibly skewed.
COARSEST_STEP = 0.02
#: The share of a job's progress bar for comparing two poses.
_POSE_PROGRESS = 0.02


class ReadBuildings(NamedTuple):
    """The buildings that could be read, and what the user should know of those and of the others."""

    snapshots: list[MeshSnapshot]
    warnings: list[str]


def read_buildings(
    objects: Sequence[Object], settings: Settings, *, selected_faces: bool = False, to_change: bool = False
) -> Steps[ReadBuildings]:
    """Reads the buildings among some objects. One that cannot be used is an error only if no other can be.

    Args:
        objects: A window stands for its building.
        settings: Their Up and Unit say how the buildings lie.
        selected_faces: Whether only the selected faces are to be searched.
        to_change: Whether the buildings will get windows, which a linked one cannot.
    """
    repair_scene()
    buildings = buildings_among(objects)
    if not buildings:
        raise InputError("No mesh is selected; select a textured building first.")
    crs = reference_system(buildings, settings.crs)
    known_poses = _known_poses(buildings, settings)
    snapshots, warnings = yield from _read_each(buildings, MeshReader(selected_faces=selected_faces), to_change)

    # A building without a texture has no say in the pose, and lies as the others do.
    common_pose = next(iter(known_poses.values()), np.eye(3))
    unposed = [snapshot for snapshot in snapshots if snapshot.session_uid not in known_poses]
    if textured := [snapshot for snapshot in unposed if snapshot.building.textures]:
        metres_per_unit = yield from _given_unit(settings, crs)
        pose = yield from _find_pose(textured, settings, metres_per_unit)
        warnings += pose.notes
        common_pose = pose.matrix
        if crs:
            point = common_pose @ textured[0].building.vertices[0] + origin_in_metres(common_pose)
            yield from engine.run(CheckReferenceSystem(crs, point), 0, 0)

    snapshots = [snapshot.posed(known_poses.get(snapshot.session_uid, common_pose)) for snapshot in snapshots]
    for snapshot in snapshots:
        _refuse_if_rounded(snapshot)
    return ReadBuildings(snapshots, warnings)


def _known_poses(buildings: Sequence[Object], settings: Settings) -> dict[int, Floats]:
    """Returns, by session UID, the pose in which each building's windows were found, unless the user sets another."""
    if settings.up != "auto" or settings.names_the_unit:
        return {}
    return {obj.session_uid: stored_pose(obj) for obj in buildings if history.has_history(obj)}


def _read_each(buildings: Sequence[Object], reader: MeshReader, to_change: bool) -> Steps[ReadBuildings]:
    """Reads the buildings as they lie in the scene, one at each step, and gives each a name of its own."""
    # A script can change a mesh without telling Blender, which would then hand out the old one.
    for obj in buildings:
        mesh_of(obj).update_tag()
    snapshots = []
    names = set()
    warnings = []
    for obj in buildings:
        try:
            if obj.library and to_change:
                raise InputError(f'"{obj.name}" is linked from another file; make it local first.')
            # This refuses a damaged history, or one from a newer release.
            history.read_history(obj)
            snapshot = reader.read(obj)
        except InputError as refusal:
            warnings.append(str(refusal))
        else:
            # A copy of a building has the same full name.
            if snapshot.building.name in names:
                snapshot = replace(snapshot, building=replace(snapshot.building, name=obj.name))
            names.add(snapshot.building.name)
            snapshots.append(snapshot)
            warnings += snapshot.warnings
        yield Step(0, "Reading the model")
    if not snapshots:
        raise InputError(warnings[0])
    return ReadBuildings(snapshots, list(dict.fromkeys(warnings)))


def _given_unit(settings: Settings, crs: str) -> Steps[float | None]:
    """Returns the metres in one unit, if the user or the reference system says. That replaces the scene's own unit."""
    named = settings.scale or UNITS.get(settings.unit)
    if not crs:
        return named
    of_the_system = yield from engine.run(CheckReferenceSystem(crs), 0, 0)
    # The survey foot is two millionths longer than the foot, which on a map comes to a metre or more.
    return of_the_system if named is None or math.isclose(named, of_the_system, rel_tol=1e-5) else named


def _find_pose(snapshots: Sequence[MeshSnapshot], settings: Settings, metres_per_unit: float | None) -> Steps[Pose]:
    """Guesses the pose from the buildings' shape, and asks the engine where their windows are if that leaves doubt."""
    buildings = [snapshot.building for snapshot in snapshots]
    faces = sample_faces(buildings, [snapshot.lacks_image for snapshot in snapshots])
    unit = "auto" if metres_per_unit is None else "m"
    poses = likely_poses(faces, lambda: _texel_counts(buildings), scene_origin(), settings.up, unit)
    if metres_per_unit is not None:
        poses = [replace(pose, matrix=pose.matrix * metres_per_unit / unit_scale()) for pose in poses]
    pose, *rivals = poses
    for lying in rivals:
        task = ComparePoses(buildings=buildings, settings=settings, first_pose=pose.matrix, second_pose=lying.matrix)
        standing_windows, lying_windows = yield from engine.run(task, 0, _POSE_PROGRESS)
        pose = choose_pose(pose, lying, standing_windows, lying_windows)
    if pose.doubt:
        raise InputError(pose.doubt)
    return pose


def _texel_counts(buildings: Sequence[Building]) -> Floats:
    """Returns how many texels each texture of each building has, from the files' headers alone."""
    counts = []
    for building in buildings:
        for texture in building.textures:
            if texture.path.suffix == ".npy":
                height, width, _ = np.load(texture.path, mmap_mode="r").shape
                counts.append(width * height)
            else:
                header = checked_header(texture.path, texture.name)
                counts.append(header.width * header.height)
    return np.array(counts, dtype=float)


def _refuse_if_rounded(snapshot: MeshSnapshot) -> None:
    """Raises `InputError` for a textured mesh whose coordinates float32 has already spoiled."""
    largest_scale = np.linalg.norm(snapshot.to_metres[:3, :3], 2)
    step = np.spacing(np.float32(snapshot.largest_coordinate)) * largest_scale
    if step > COARSEST_STEP and snapshot.building.textures:
        raise InputError(
            f'"{snapshot.building.name}" lies so far out that its corners were rounded to {step:.2f} m; '
            "import the original OBJ or city model with File > Import > Building Model (Windowsmith)."
        )
