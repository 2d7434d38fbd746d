"""Adds a window where the user points."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.errors import InputError
from ...core.util.steps import Steps
from .. import engine
from ..viewport.handles import from_scene
from .arrange import OFF_THE_WALL, add_where_free
from .editor import Editor


def add_at(building: Any, points: Sequence[Sequence[float]], towards: Sequence[float]) -> Steps[list[Any]]:
    """One point in the scene is a click, which SAM2 outlines; two are the corners of a box.

    `towards` points at the viewer, and tells the two sides of a thin wall apart. It may be zero.
    """
    editor, uid = Editor(building), building.session_uid
    request = {"points": from_scene(building, points).tolist(), "towards": from_scene(building, towards).tolist()}
    with engine.job([editor.snapshot.building], editor.settings) as job:
        outline = np.array((yield from job.run("click" if len(points) == 1 else "box", **request)))
    # The user may have undone or deleted something meanwhile.
    building = next((obj for obj in bpy.context.scene.objects if obj.session_uid == uid), None)
    if building is None:
        raise InputError("The building was deleted meanwhile; undo that and try again.")
    editor = Editor(building)
    added = add_where_free(editor, [outline], "window") if len(points) == 1 else editor.add([outline], ["window"])
    if not added:
        raise InputError(
            OFF_THE_WALL if len(points) > 1 else "The outline there overlaps a window or leaves the wall; drag a box."
        )
    return added
