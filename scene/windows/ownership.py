"""Which building a window belongs to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import bpy
from bpy.types import Object

from . import archive
from .properties import has_key, is_window, key_of


@dataclass(frozen=True)
class _Search:
    """The outcome of a search for the building that has a key. Thousands of windows ask for the same one in a row."""

    #: Its name, which unlike the object stays safe to use after an undo; "" if there was none.
    name: str
    #: How many objects the file had. While that stays so, a fruitless search is not repeated.
    object_count: int


_searches: dict[str, _Search] = {}


def is_building(obj: Object) -> bool:
    """Returns whether an object is a mesh that is no window."""
    return obj.type == "MESH" and not is_window(obj)


def is_building_with_key(obj: Object) -> bool:
    """Returns whether an object is a building that shares a key with its windows."""
    return has_key(obj) and is_building(obj)


def ancestors_of(obj: Object) -> Iterator[Object]:
    """Yields an object's parent, then that one's parent, and so on."""
    parent = obj.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def _holder_of(key: str) -> Object | None:
    """Returns the building that has a key. Until a repair, copies have it too; the original then goes first."""
    objects = bpy.data.objects
    search = _searches.get(key)
    for name in (archive.holder_name(key), search.name if search else ""):
        obj = objects.get(name) if name else None
        if obj is not None and key_of(obj) == key and is_building(obj):
            return obj
    if search == _Search(name="", object_count=len(objects)):
        return None

    holders = [obj for obj in objects if is_building(obj) and key_of(obj) == key]
    _searches[key] = _Search(name=holders[0].name if holders else "", object_count=len(objects))
    return holders[0] if holders else None


def building_of(window: Object) -> Object | None:
    """Returns a window's building.

    That is the nearest building above it that has records. A window that the user took out of that hierarchy, to group
    it under an Empty for instance, still belongs to the building whose key it carries. Failing both, any mesh above it
    will do.
    """
    parent = window.parent
    # The usual case, which is asked thousands of times for each edit.
    if parent is not None and is_building_with_key(parent):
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
    windows = [obj for scene in bpy.data.scenes for obj in scene.objects if is_window(obj)]
    return windows if len(bpy.data.scenes) == 1 else list(dict.fromkeys(windows))


def group_by_parent(objects: Iterable[Object]) -> dict[Object | None, list[Object]]:
    """Returns objects by their parent."""
    groups = defaultdict(list)
    for obj in objects:
        groups[obj.parent].append(obj)
    return groups


def group_by_building(windows: Iterable[Object]) -> defaultdict[Object, list[Object]]:
    """Returns windows by their building. Those that have none are left out."""
    groups: defaultdict[Object, list[Object]] = defaultdict(list)
    for parent, siblings in group_by_parent(windows).items():
        if parent is not None and is_building_with_key(parent):
            groups[parent] += siblings
            continue
        for window in siblings:
            building = building_of(window)
            if building is not None:
                groups[building].append(window)
    return groups


def is_loose(window: Object) -> bool:
    """Returns whether a window has no building above it in the hierarchy."""
    return not any(is_building(ancestor) for ancestor in ancestors_of(window))
