"""Where a building stands: in the scene, upright in metres, and in its model's own coordinates.

Four systems of coordinates meet here:

- A *building's own* are those of its mesh.
- The *scene's* are Blender's world space.
- *Metres* are the scene's, stood upright and scaled by the building's pose. All measuring is done in them.
- The *model's* are those of the imported file, which may lie far from the scene's origin.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...core.errors import InputError
from ...core.limits import FAR
from ...core.util.arrays import Floats
from ..context import current_scene
from ..custom_properties import properties_of

#: The scene's custom property that holds where its origin lies in the model's own coordinates.
ORIGIN = "windowsmith_origin"
#: A building's custom property, two 3 x 3 matrices: its pose, and its own rotation and scale when that was found.
POSE = "_windowsmith_pose"
_POSE_SHAPE = (2, 3, 3)
#: A building's custom property that holds its id, where Blender's name cannot.
FULL_NAME = "building_id"
#: A building's custom property: the reference system of its model's coordinates, if its file gave one.
CRS = "_windowsmith_crs"
#: Models within this many units of an origin share it.
SHARED_WITHIN = 50_000
#: A building whose up has turned by less than about 25° (this cosine) still lies as it did when its pose was found.
_STILL_UPRIGHT = 0.9
#: One that has grown or shrunk by less than this factor is still in the same unit; units differ by 3.3 or more.
_SAME_UNIT = 2


def scene_origin() -> Floats:
    """Returns where the scene's origin lies in the model's own coordinates."""
    return np.array(properties_of(current_scene()).get(ORIGIN, (0.0, 0.0, 0.0)))


def far_origin(point: Floats) -> Floats:
    """Returns what to take off a model that lies at `point`: a round number, or nothing if it is near the origin."""
    if abs(point).max() <= FAR:
        return np.zeros(3)
    # Adding zero turns -0.0 into 0.0.
    return point.round(-2) + 0.0


def shift_in_scene(taken_off: Floats, *, is_first: bool) -> Floats:
    """Returns where to put a model that is being imported, so that it meets those imported before it.

    The first far model also sets the scene's origin.

    Args:
        taken_off: What was subtracted from the model's coordinates while it was read.
        is_first: Whether the scene was empty before.
    """
    scene = current_scene()
    is_near = abs(taken_off - scene_origin()).max() < SHARED_WITHIN
    if ORIGIN not in properties_of(scene) or (is_first and not is_near):
        scene.pop(ORIGIN, None)
        if taken_off.any():
            scene[ORIGIN] = taken_off.tolist()
    if taken_off.any() or is_near:
        return taken_off - scene_origin()
    # A model without map coordinates has no place on the map.
    return np.zeros(3)


def unit_scale() -> float:
    """Returns the metres in one unit of the scene."""
    units = current_scene().unit_settings
    return 1 if units.system == "NONE" else units.scale_length


def full_name(building: Object) -> str:
    """Returns a building's name in its model, which may be longer than Blender allows."""
    return str(properties_of(building).get(FULL_NAME, building.name))


def reference_system(buildings: Iterable[Object], named: str) -> str:
    """Returns the system that the user named, or else the one that the buildings' files gave; empty for none."""
    if named.strip():
        return named.strip()
    systems = sorted({str(properties_of(building).get(CRS, "")) for building in buildings} - {""})
    if len(systems) > 1:
        raise InputError(f"These buildings lie in {' and '.join(systems)}; select those of one reference system.")
    return systems[0] if systems else ""


def world_matrix(obj: Object) -> Floats:
    """Returns the 4 x 4 matrix from an object's own coordinates to the scene's."""
    return np.array(obj.matrix_world, dtype=float)


def _stored_matrices(building: Object) -> Floats | None:
    """Returns the two matrices of the pose property, if the building has a sound one."""
    numbers = np.array(properties_of(building).get(POSE, ()))
    return numbers.reshape(_POSE_SHAPE) if numbers.size == np.prod(_POSE_SHAPE) else None


def stored_pose(building: Object) -> Floats:
    """Returns the 3 x 3 matrix that stands a building upright in metres, as Find Windows worked it out.

    Whatever the user has since put right by turning or scaling the object is left out.
    """
    matrices = _stored_matrices(building) if POSE in properties_of(building) else None
    if matrices is None:
        return np.eye(3)
    pose, matrix_then = matrices
    scale = np.linalg.norm(pose[0])
    rotation = pose / scale
    up = rotation[2]

    change = world_matrix(building)[:3, :3] @ np.linalg.pinv(matrix_then)
    growth = abs(np.linalg.det(change)) ** (1 / 3)
    was_turned = up @ change @ up <= _STILL_UPRIGHT * growth
    was_rescaled = not 1 / _SAME_UNIT < growth < _SAME_UNIT
    if was_turned:
        rotation = np.eye(3)
    return rotation if was_rescaled else rotation * scale


def store_pose(building: Object, pose: Floats) -> None:
    """Remembers what stands a building upright in metres, as it now lies in the scene."""
    if np.allclose(pose, np.eye(3)):
        building.pop(POSE, None)
    else:
        building[POSE] = np.ravel([pose, world_matrix(building)[:3, :3]]).tolist()


def rebase_pose(building: Object, old_to_new: Floats) -> None:
    """Keeps the stored pose true after Blender has changed a building's own coordinates by a 4 x 4 matrix."""
    matrices = _stored_matrices(building)
    if matrices is not None:
        pose, matrix_then = matrices
        building[POSE] = np.ravel([pose, matrix_then @ np.linalg.inv(old_to_new[:3, :3])]).tolist()


def scene_to_metres(pose: Floats) -> Floats:
    """Returns the 4 x 4 matrix from the scene's coordinates to upright metres."""
    matrix = np.eye(4)
    matrix[:3, :3] = pose * unit_scale()
    return matrix


def origin_in_metres(pose: Floats) -> Floats:
    """Returns what to add to upright metres to put a model back at its own place."""
    return scene_to_metres(pose)[:3, :3] @ scene_origin()


def to_metres(building: Object) -> Floats:
    """Returns the 4 x 4 matrix from a building's own coordinates to upright metres."""
    return scene_to_metres(stored_pose(building)) @ world_matrix(building)


def metres_to_model(pose: Floats) -> Floats:
    """Returns the 4 x 4 matrix from upright metres to the model's own coordinates."""
    matrix = np.linalg.inv(scene_to_metres(pose))
    matrix[:3, 3] = scene_origin()
    return matrix
