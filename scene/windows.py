"""Window objects: recognising them, measuring them and giving them their shape."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..core.arrays import Floats
from ..core.model import Window
from .reading import column, transformed

#: The custom property that marks an object as ours. Its value is the version of the window's properties.
MARK = "windowsmith"
FORMAT = 1


def is_window(obj: Any) -> bool:
    return obj.type == "MESH" and MARK in obj


def windows_by_building() -> dict[Any, list[Any]]:
    """One pass over the scene, because Blender's `children` makes a pass for each parent."""
    found = defaultdict(list)
    for obj in bpy.context.scene.objects:
        if obj.parent and is_window(obj):
            found[obj.parent].append(obj)
    return found


def buildings_among(objects: Iterable[Any]) -> list[Any]:
    """The meshes, by name, with each window standing for its building."""
    meshes = {obj.parent if is_window(obj) else obj for obj in objects if obj}
    return sorted((obj for obj in meshes if obj and obj.type == "MESH"), key=lambda obj: obj.name_full)


def select_windows(windows_of: Mapping[Any, Iterable[Any]]) -> None:
    """Selects each building's windows in its place. The active object stays."""
    shown = set(bpy.context.selectable_objects)
    for building, windows in windows_of.items():
        for window in shown.intersection(windows):
            window.select_set(True)
            building.select_set(False)


def corners_in_building(obj: Any) -> Floats:
    """Its vertices in its parent's coordinates; right even before Blender has updated the scene."""
    matrix = np.array(obj.matrix_parent_inverse, dtype=float) @ np.array(obj.matrix_basis, dtype=float)
    return transformed(matrix, column(obj.data.vertices, "co", np.float32, 3).astype(float))


def normal_of(outline: Floats) -> Floats:
    around = outline - outline.mean(axis=0)
    normal = np.cross(around, np.roll(around, -1, axis=0)).sum(axis=0)
    return normal / max(np.linalg.norm(normal), 1e-30)


def window_mesh(window: Window, offset: float, to_metres: Floats) -> tuple[Any, Matrix]:
    """A one-face mesh around its own centre, and its place in the building: X right, Y up and Z outward.

    A stretched or mirrored building goes into the vertices, so the object needs neither scale nor shear.
    """
    to_local = np.linalg.inv(to_metres)
    shift = offset * window.axes[2]
    corners, centre = transformed(to_local, window.outline + shift), transformed(to_local, window.centre + shift)
    outward, right = to_metres[:3, :3].T @ window.axes[2], to_local[:3, :3] @ window.axes[0]
    mirrored = np.linalg.det(to_metres) < 0
    outward, right = outward / np.linalg.norm(outward), right / np.linalg.norm(right) * (-1 if mirrored else 1)
    place = np.eye(4)
    place[:3] = np.column_stack([right, np.cross(outward, right), outward, centre])
    order = slice(None, None, -1 if mirrored else 1)
    mesh = bpy.data.meshes.new(window.kind)
    mesh.from_pydata(((corners - centre) @ place[:3, :3] * (1, 1, 0))[order].tolist(), [], [list(range(len(corners)))])
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", window.uvs[order].astype(np.float32).ravel())
    return mesh, Matrix(place.tolist())


def label(obj: Any, window: Window, window_id: str, offset: float) -> None:
    obj["offset"] = round(offset, 6)
    obj[MARK], obj["id"], obj["kind"], obj["wall"] = FORMAT, window_id, window.kind, window.wall
    obj["width"], obj["height"], obj["score"] = (round(v, 4) for v in (window.width, window.height, window.score))
