"""The Confidence slider: shows and hides the candidates of the last run."""

from collections.abc import Iterable, Mapping, Sequence

import bpy
import numpy as np
from bpy.types import Object

from ..context import current_scene, current_view_layer
from ..mesh_arrays import read_array
from ..windows.changes import ChangeDetector, objects_with_children
from ..windows.history import has_history, read_history
from ..windows.index import index
from ..windows.properties import write_rejected
from ..windows.repair import repair_scene
from .editor import Editor


def set_rejected(windows: Mapping[Object, bool]) -> None:
    """Hides each window that maps to True from the viewport and the render, and shows each of the others again."""
    if not windows:
        return
    for window, is_rejected in windows.items():
        write_rejected(window, is_rejected)

    # Setting a flag on one object makes Blender go over the whole scene, so the flags are set in bulk.
    objects = bpy.data.objects
    uids = read_array(objects, "session_uid", np.int32)
    to_hide = np.isin(uids, [window.session_uid for window, is_rejected in windows.items() if is_rejected])
    to_show = np.isin(uids, [window.session_uid for window, is_rejected in windows.items() if not is_rejected])
    for flag in ("hide_render", "hide_viewport"):
        objects.foreach_set(flag, (read_array(objects, flag, np.bool_) | to_hide) & ~to_show)
    one = next(iter(windows))
    shown = [window for window, is_rejected in windows.items() if not is_rejected]
    if _needs_new_graph(shown):
        # One flag is set the ordinary way, which has Blender take notice of them all.
        one.hide_viewport = one.hide_viewport
    else:
        # This has Blender work out again what is visible.
        one.hide_set(one.hide_get())
    _evaluate_again(windows)
    if shown:
        # Only now does Blender take them to be visible, and so work out where they are. Their building may have moved.
        _evaluate_again(shown)


def _evaluate_again(windows: Iterable[Object]) -> None:
    for window in windows:
        window.update_tag(refresh={"OBJECT"})
    index.catch_up_with_own_work([])


def _needs_new_graph(to_show: Sequence[Object]) -> bool:
    """Returns whether Blender must rebuild its dependency graph, which takes 0.4 s with 5,000 windows.

    A hidden object stays in the graph until the next rebuild, so the slider can go to and fro without one. Other view
    layers, and a render that keeps its data, have graphs of their own, which cannot be looked into.
    """
    scenes = bpy.data.scenes
    if len(scenes) > 1 or len(scenes[0].view_layers) > 1 or scenes[0].render.use_persistent_data:
        return True
    depsgraph = current_view_layer().depsgraph
    return depsgraph is None or not all(window.evaluated_get(depsgraph).is_evaluated for window in to_show)


def apply_confidence(threshold: float) -> None:
    """Hides the windows that score under a threshold, and shows or makes those that reach it.

    A window that the user has made, changed or kept is never hidden.
    """
    repair_scene()
    # Scores are stored to four decimals, and the slider's value is float32.
    threshold = round(threshold, 4)
    parents = objects_with_children()
    rejections: dict[Object, bool] = {}
    for building, table in index.tables().items():
        if building.library:
            continue
        changes = ChangeDetector(building, parents)
        falls_short = table.scores < threshold
        for row in np.flatnonzero(falls_short | ~table.is_shown):
            window = table.objects[row]
            if table.is_shown[row]:
                if not changes.is_changed(window):
                    rejections[window] = True
            elif not falls_short[row] or changes.is_changed_while_hidden(window):
                rejections[window] = False
    set_rejected(rejections)

    for building in [obj for obj in current_scene().objects if has_history(obj) and not obj.library]:
        if any(miss.score >= threshold for miss in read_history(building).near_misses):
            Editor(building).take_near_misses(threshold)
