"""The confidence slider: shows and hides the candidates of the last run."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ..read.mesh import read_array
from ..windows.history import PROPERTY
from ..windows.index import index
from ..windows.objects import REJECTED
from .editor import Editor


def set_rejected(windows: Mapping[Any, bool]) -> None:
    """Hidden, not deleted, so that whatever the user has added to them is still there when they come back."""
    if not windows:
        return
    for obj, is_rejected in windows.items():
        if is_rejected:
            obj[REJECTED] = True
        else:
            obj.pop(REJECTED, None)
        index.touch(obj)
    # Setting a flag on one object makes Blender go over the whole scene, so all but the last are set in bulk.
    uids = read_array(bpy.data.objects, "session_uid", np.int32)
    changes = {state: np.isin(uids, [o.session_uid for o in windows if windows[o] == state]) for state in (True, False)}
    for flag in ("hide_render", "hide_viewport"):
        bpy.data.objects.foreach_set(flag, (read_array(bpy.data.objects, flag, bool) | changes[True]) & ~changes[False])
    obj.hide_viewport = obj.hide_viewport


def apply_confidence(threshold: float) -> None:
    """What the user has made, changed or kept stays."""
    changes: dict[Any, bool] = {}
    for table in index.tables().values():
        is_wanted = table.is_confirmed | (table.scores >= round(threshold, 4))
        if not table.building.library:
            changes |= {table.objects[row]: not is_wanted[row] for row in np.flatnonzero(is_wanted != table.is_shown)}
    set_rejected(changes)
    for building in [obj for obj in bpy.context.scene.objects if PROPERTY in obj and not obj.library]:
        Editor(building).take_spares(threshold)
