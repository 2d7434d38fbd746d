"""Which buildings and windows the user has chosen, and changing that choice."""

from collections.abc import Iterable
from dataclasses import dataclass

import bpy
from bpy.types import Context, Object

from ...core.errors import InputError
from ..context import current_scene, current_view_layer, mesh_of
from ..windows.history import has_history
from ..windows.index import index
from ..windows.objects import buildings_among
from ..windows.ownership import building_of, is_building
from ..windows.properties import has_key, is_window


@dataclass
class _LastBuilding:
    """The building that was last active. Its name finds it quickly, and its UID tells it from a namesake."""

    name: str = ""
    session_uid: int = 0


_last_building = _LastBuilding()


def is_editable(obj: Object) -> bool:
    """Returns whether an object is a window that has a face and belongs to a building."""
    if not is_window(obj) or building_of(obj) is None:
        return False
    return len(mesh_of(obj).polygons) > 0


def building_for(obj: Object | None) -> Object | None:
    """Returns a window's building, any other mesh itself, and None for anything else."""
    if obj is None:
        return None
    buildings = buildings_among([obj])
    return buildings[0] if buildings else None


def building_of_window(window: Object) -> Object:
    """Returns the building of a window for which `is_editable` holds."""
    building = building_of(window)
    assert building is not None
    return building


def active_building(context: Context) -> Object | None:
    """Returns the building that the user is working on.

    Deleting a window leaves no object active. The building that was active before then still counts.
    """
    if context.active_object is None:
        remembered = current_scene().objects.get(_last_building.name)
        if remembered is None or remembered.session_uid != _last_building.session_uid:
            return None
        return remembered
    building = building_for(context.active_object)
    _last_building.name = building.name if building else ""
    _last_building.session_uid = building.session_uid if building else 0
    return building


def chosen_objects(context: Context) -> list[Object]:
    """Returns what an operator works on: the active building, and everything that is selected."""
    chosen = list(context.selected_objects)
    building = active_building(context)
    if building is not None:
        chosen.insert(0, building)
    return chosen


def has_results(building: Object) -> bool:
    """Returns whether a building has windows, or has been searched for them."""
    return has_history(building) or building in index.tables()


def buildings_with_results() -> list[Object]:
    """Returns the visible buildings that have windows or were searched, by name."""
    meshes = [obj for obj in current_scene().objects if has_key(obj) and is_building(obj)]
    buildings = {*(obj for obj in meshes if has_history(obj)), *index.tables()}
    return sorted((obj for obj in buildings if obj.visible_get()), key=lambda obj: obj.name)


def chosen_buildings_with_results(context: Context) -> list[Object]:
    """Returns the chosen buildings that have windows or were searched. Raises `InputError` if there is none."""
    buildings = [building for building in buildings_among(chosen_objects(context)) if has_results(building)]
    if not buildings:
        raise InputError("No building with windows is selected; select one, or one of its windows.")
    return buildings


def visible_meshes(context: Context) -> list[Object]:
    """Returns the visible meshes, without the windows that belong to a building and so go wherever it goes."""
    meshes = [obj for obj in context.visible_objects if obj.type == "MESH"]
    return [obj for obj in meshes if not is_window(obj) or building_of(obj) is None]


def selected_windows(context: Context) -> list[Object]:
    """Returns the selected windows, with the active one last. Raises `InputError` if there is none."""
    windows = [obj for obj in context.selected_objects if is_editable(obj)]
    if not windows:
        raise InputError("No window is selected; select one first.")
    active = context.active_object
    return sorted(windows, key=lambda window: window == active)


def select_only(objects: Iterable[Object], active: Object | None = None) -> None:
    """Selects those of the objects that can be selected, and nothing else. `active` should be one of them."""
    for obj in bpy.context.selected_objects:
        obj.select_set(False)
    for obj in set(bpy.context.selectable_objects).intersection(objects):
        obj.select_set(True)
    if active is not None and active.select_get():
        current_view_layer().objects.active = active
