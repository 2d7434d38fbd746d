"""Removes windows, with the data that only they use."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object

from ..context import mesh_of
from ..windows.crop_materials import data_of, remove_unused
from ..windows.history import delete_history, read_history, write_history
from ..windows.measuring import matrix_in_building
from ..windows.objects import windows_by_building
from ..windows.ownership import ancestors_of, building_of, group_by_building
from ..windows.properties import id_of
from ..windows.rebasing import hand_over
from ..windows.repair import repair_if_unchecked, repair_scene


def remove(windows: Sequence[Object], heir: Object | None = None) -> None:
    """Removes windows for good: a new run does not bring them back.

    Args:
        heir: The window that takes over their children. By default their building does. The children do not move.
    """
    for building in group_by_building(windows):
        repair_if_unchecked(building)
    for building, removed in group_by_building(windows).items():
        history = read_history(building)
        ids = {id_of(window) for window in removed} & history.ids()
        write_history(building, replace(history, removed=history.removed | ids))
    _delete(windows, heir)


def remove_all(buildings: Sequence[Object]) -> int:
    """Removes every window of some buildings, and makes them forget all corrections. Returns how many it removed."""
    repair_scene()
    windows_of = windows_by_building(with_rejected=True)
    windows = []
    for building in buildings:
        windows += windows_of[building]
    _delete(windows, None)
    for building in buildings:
        delete_history(building)
    return len(windows)


def _delete(windows: Sequence[Object], heir: Object | None) -> None:
    _rescue_children(set(windows), heir)
    data = data_of(mesh_of(window) for window in windows)
    bpy.data.batch_remove(windows)
    remove_unused(data)


def _rescue_children(doomed: set[Object], heir: Object | None) -> None:
    """Gives the children of windows that are about to go another parent, without moving them."""
    moves = []
    for child in bpy.data.objects:
        window = child.parent
        if window is None or window not in doomed or child in doomed:
            continue
        building = building_of(window)
        if building is None:
            continue
        window_to_building = matrix_in_building(window, building)
        # Nothing can be parented to itself, or to its own descendant.
        if heir is None or heir == child or child in ancestors_of(heir):
            moves.append((child, building, window_to_building))
        else:
            moves.append((child, heir, np.linalg.pinv(matrix_in_building(heir, building)) @ window_to_building))
    for child, parent, old_to_new in moves:
        hand_over(child, parent, old_to_new)
