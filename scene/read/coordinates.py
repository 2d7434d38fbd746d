"""Where a building stands: in the scene, upright in metres, and in its model's own coordinates."""

from typing import Any

import bpy
import numpy as np

from ...core.limits import FAR
from ...core.util.arrays import Floats

#: The scene's custom property that holds where its origin lies in the model's own coordinates.
ORIGIN = "windowsmith_origin"
#: A building's custom property: what stands it upright in metres, and its own 3 x 3 matrix at the time.
POSE = "_windowsmith_pose"
#: A building's custom property that holds its id, where Blender's name cannot.
FULL_NAME = "building_id"
#: Models within this many units of an origin share it.
SHARED_WITHIN = 50_000


def scene_origin() -> Floats:
    return np.array(bpy.context.scene.get(ORIGIN, (0.0, 0.0, 0.0)))


def far_origin(point: Floats) -> Floats:
    """What to take off a model that lies at `point`: nothing if it is near the origin."""
    return point.round(-2) + 0.0 if abs(point).max() > FAR else np.zeros(3)


def shift_in_scene(taken_off: Floats, *, is_first: bool) -> Floats:
    """Where to put the origin of a model that is being imported, so that it meets those imported before it."""
    scene, is_near = bpy.context.scene, abs(taken_off - scene_origin()).max() < SHARED_WITHIN
    if ORIGIN not in scene or (is_first and not is_near):
        scene.pop(ORIGIN, None)
        if taken_off.any():
            scene[ORIGIN] = taken_off.tolist()
    # A model without map coordinates has no place on the map.
    return taken_off - scene_origin() if taken_off.any() or is_near else np.zeros(3)


def unit_scale() -> float:
    units = bpy.context.scene.unit_settings
    return 1 if units.system == "NONE" else units.scale_length


def full_name(building: Any) -> str:
    return str(building.get(FULL_NAME, building.name))


def stored_pose(building: Any) -> Floats:
    """Whatever the user has since put right by turning or scaling the object is left out."""
    if len(building.get(POSE, ())) != 18:
        return np.eye(3)
    pose, then = np.reshape(building[POSE], (2, 3, 3))
    change, scale = np.array(building.matrix_world)[:3, :3] @ np.linalg.pinv(then), np.linalg.norm(pose[0])
    growth, up = abs(np.linalg.det(change)) ** (1 / 3), pose[2] / scale
    return (pose / scale if up @ change @ up > 0.9 * growth else np.eye(3)) * (scale if 0.5 < growth < 2 else 1)


def store_pose(building: Any, pose: Floats) -> None:
    if np.allclose(pose, np.eye(3)):
        building.pop(POSE, None)
    else:
        building[POSE] = np.array([pose, np.array(building.matrix_world)[:3, :3]]).ravel().tolist()


def scene_to_metres(pose: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = pose * unit_scale()
    return matrix


def to_metres(building: Any) -> Floats:
    """From the building's own coordinates."""
    return scene_to_metres(stored_pose(building)) @ np.array(building.matrix_world, dtype=float)


def metres_to_model(pose: Floats) -> Floats:
    matrix = np.linalg.inv(scene_to_metres(pose))
    matrix[:3, 3] = scene_origin()
    return matrix
