"""Tells which walls were never searched, or are marked as unreadable. Nothing may say that those have no windows."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..geometry.surface import Surface
from ..geometry.wall_lookup import nearest_surfaces
from ..geometry.wall_set import LOWEST_DENSITY, WallSet
from ..shapes.on_wall import UNDER_WINDOW
from ..shapes.triangles import triangle_area_normals
from ..util.wording import counted
from .building_notes import BuildingNotes

#: A wall counts as searched if this share of its area was. The rest allows for slivers that a selection missed.
SEARCHED_SHARE = 0.98


def needs_search(surface: Surface) -> bool:
    """Returns whether a textured wall is sharp enough to be searched, and has not been."""
    searched = surface.building.searched
    if not len(searched) or surface.density < LOWEST_DENSITY:
        return False
    return bool(np.average(searched[surface.triangles], weights=surface.areas) < SEARCHED_SHARE)


def is_marked_unreadable(surface: Surface, notes: BuildingNotes) -> bool:
    """Returns whether the user has marked most of a wall as unreadable."""
    if not len(notes.unreadable):
        return False
    is_on_wall = nearest_surfaces([surface], notes.unreadable.mean(axis=1), tolerance=UNDER_WINDOW) >= 0
    marked_area = abs(triangle_area_normals(notes.unreadable[is_on_wall]) @ surface.wall.normal).sum()
    return bool(marked_area > surface.areas.sum() / 2)


def require_some_searched(wall_set: WallSet) -> None:
    """Refuses buildings that have walls to search, if not one of those has been searched."""
    walls = [surface for building in wall_set.buildings for surface in wall_set.legible(building)]
    if walls and all(needs_search(surface) for surface in walls):
        raise InputError(f'"{walls[0].building.name}" has not been searched; click Find Windows first.')


def unsearched_warnings(building_of_each_wall: Sequence[str], consequence: str) -> list[str]:
    """Returns a sentence on some unsearched walls, given by their buildings' names, or none if there are none."""
    buildings = list(dict.fromkeys(building_of_each_wall))
    if not buildings:
        return []
    where = f'"{buildings[0]}"'
    if len(buildings) > 1:
        where += f" and {counted(len(buildings) - 1, 'other building')}"
    walls = counted(len(building_of_each_wall), "wall")
    return [f"Find Windows has not searched {walls} of {where}, so {consequence}; run it there first."]
