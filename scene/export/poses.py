"""Decides how each exported mesh is stood upright in metres."""

from collections.abc import Container, Iterable

import numpy as np
from bpy.types import Object

from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..context import current_scene
from ..read.coordinates import stored_pose, world_matrix
from ..windows.history import has_history


def export_poses(meshes: Iterable[Object], unrecorded: Container[Object] = ()) -> dict[Object, Floats]:
    """Returns each mesh's 3 x 3 pose.

    Only a search finds a pose. A mesh that had none, such as the ground, takes that of the nearest searched building,
    so that the two meet in the export as they do in the scene.

    Args:
        unrecorded: Buildings that were searched, though they have no history.
    """
    in_scene = [obj for obj in current_scene().objects if obj.type == "MESH"]
    searched = {obj: stored_pose(obj) for obj in in_scene if has_history(obj) or obj in unrecorded}
    poses = list(searched.values())
    if not poses or np.allclose(poses, np.eye(3)):
        return {obj: stored_pose(obj) for obj in meshes}
    middles = np.array([_middle_of(obj) for obj in searched])

    def nearest_pose(obj: Object) -> Floats:
        return poses[np.linalg.norm(middles - _middle_of(obj), axis=1).argmin()]

    return {obj: searched[obj] if obj in searched else nearest_pose(obj) for obj in meshes}


def _middle_of(obj: Object) -> Floats:
    """Returns the middle of an object's bounding box in the scene."""
    return transformed(world_matrix(obj), np.array(obj.bound_box).mean(axis=0))
