"""Edits on whole buildings."""

from collections.abc import Sequence

from bpy.types import Object

from ..windows.history import EDITS, PROPERTY
from ..windows.index import index
from ..windows.objects import windows_by_building
from .editor import remove
from .handlers import refit_changed_windows


def remove_all(buildings: Sequence[Object]) -> int:
    """Removes the buildings' windows and records, and returns how many windows there were."""
    windows_of = windows_by_building(with_rejected=True)
    windows = [window for building in buildings for window in windows_of[building]]
    remove(windows)
    for building in buildings:
        building.pop(PROPERTY, None)
        building.pop(EDITS, None)
    return len(windows)


def fit_to_walls(buildings: Sequence[Object]) -> int:
    """Refits each of the buildings' windows that has moved, and returns how many had."""
    index.forget()
    index.pending |= {obj.session_uid for building in buildings for obj in index.of(building).objects}
    return refit_changed_windows()
