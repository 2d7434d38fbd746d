"""The scene's buildings and their windows, for the code that reads them."""

from collections import defaultdict
from collections.abc import Iterable

import bpy
from bpy.types import Object

from ..context import current_scene
from .changes import ChangeDetector, objects_with_children
from .names import name_order
from .ownership import building_of, group_by_building, windows_in_scenes
from .properties import is_rejected, is_window


def windows_by_building(*, with_rejected: bool = False) -> defaultdict[Object, list[Object]]:
    """Returns the windows of each building of the scene, in the order of their names.

    Args:
        with_rejected: Also return those that the Confidence slider hides. One that the user has changed since is
            returned either way.
    """
    in_scene = set(current_scene().objects) if len(bpy.data.scenes) > 1 else None
    parents: set[Object] | None = None
    found = defaultdict(list)
    for building, windows in group_by_building(windows_in_scenes()).items():
        if in_scene is not None and building not in in_scene:
            continue
        if not with_rejected and any(is_rejected(window) for window in windows):
            parents = parents or objects_with_children()
            changes = ChangeDetector(building, parents)
            windows = [obj for obj in windows if not is_rejected(obj) or changes.is_changed_while_hidden(obj)]
        if windows:
            found[building] = sorted(windows, key=lambda window: name_order(window.name))
    return found


def buildings_among(objects: Iterable[Object | None]) -> list[Object]:
    """Returns the meshes among some objects, by name, with each window standing for its building."""
    meshes = set()
    for obj in objects:
        mesh = building_of(obj) if obj is not None and is_window(obj) else obj
        if mesh is not None and mesh.type == "MESH":
            meshes.add(mesh)
    return sorted(meshes, key=lambda obj: obj.name_full)
