"""Which building a window belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import bpy
from bpy.types import Object

from . import archive
from .properties import has_key, is_window, key_of

#: The name of the building that each key was last found on. Names stay safe to use after an undo; objects do not.
_last_holders: dict[str, str] = {}


def is_building(obj: Object) -> bool:
    """Returns whether an object is a mesh that is no window."""
    return obj.type == "MESH" and not is_window(obj)


def ancestors_of(obj: Object) -> Iterator[Object]:
    """Yields an object's parent, then that one's parent, and so on."""
    parent = obj.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def _holder_of(key: str) -> Object | None:
    """Returns the building that has a key. Until a repair, copies have it too; the original then goes first."""
    remembered = bpy.data.objects.get(_last_holders.get(key) or archive.holder_name(key))
    if remembered is not None and key_of(remembered) == key and is_building(remembered):
        return remembered
    for obj in bpy.data.objects:
        if has_key(obj) and is_building(obj) and key_of(obj) == key:
            _last_holders[key] = obj.name
            return obj
    return None


def building_of(window: Object) -> Object | None:
    """Returns a window's building.

    That is the nearest building above it that has records. A window that the user took out of that hierarchy, to group
    it under an Empty for instance, still belongs to the building whose key it carries. Failing both, any mesh above it
    will do.
    """
    parent = window.parent
    # The usual case, which is asked thousands of times for each edit.
    if parent is not None and has_key(parent) and is_building(parent):
        return parent

    meshes_above = [ancestor for ancestor in ancestors_of(window) if is_building(ancestor)]
    for mesh in meshes_above:
        if has_key(mesh):
            return mesh
    holder = _holder_of(key_of(window)) if has_key(window) else None
    if holder is None and meshes_above:
        return meshes_above[0]
    return holder


def windows_in_scenes() -> list[Object]:
    """Returns the windows of every scene, since a building may be linked into a scene that its windows are not in."""
    windows = {}
    for scene in bpy.data.scenes:
        for obj in scene.objects:
            if is_window(obj):
                windows[obj.session_uid] = obj
    return list(windows.values())


def group_by_building(windows: Iterable[Object]) -> defaultdict[Object, list[Object]]:
    """Returns windows by their building. Those that have none are left out."""
    groups = defaultdict(list)
    for window in windows:
        building = building_of(window)
        if building is not None:
            groups[building].append(window)
    return groups


def is_loose(window: Object) -> bool:
    """Returns whether a window has no building above it in the hierarchy."""
    return not any(is_building(ancestor) for ancestor in ancestors_of(window))
