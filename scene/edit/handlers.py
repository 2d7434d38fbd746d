"""Keeps windows right after Blender's own tools have moved, copied, modelled or deleted them."""

from collections import Counter
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent

from ...core.errors import WindowsmithError, explain
from ...core.shapes.outlines import rectangle_of
from ..status import status
from ..windows.crop_materials import belongings, is_crop, remove_unused
from ..windows.index import index
from ..windows.objects import is_window
from ..windows.rerun import has_moved
from .editor import Editor

PAUSE = 0.15


def refit_changed_windows() -> int:
    """Lays each changed window back on its wall with a new crop. Returns how many it changed."""
    bpy.context.view_layer.update()
    windows = [obj for obj in index.pending_windows() if not obj.library]
    index.pending = {obj.session_uid for obj in windows if obj.mode != "OBJECT"}
    count = 0
    for building in {obj.parent for obj in windows if obj.parent.type == "MESH"}:
        editor, table = Editor(building), index.of(building)
        own = [obj for obj in windows if obj.parent == building and obj.mode == "OBJECT"]
        # Of the windows that share an id, the oldest is the original.
        shared = {key for key, number in Counter(table.ids).items() if number > 1}
        twins = sorted(
            (obj.session_uid, key, obj) for key, obj in zip(table.ids, table.objects, strict=True) if key in shared
        )
        oldest = {key: obj for _, key, obj in reversed(twins)}
        if copies := [obj for obj in own if oldest.get(obj.get("id"), obj) != obj or "id" not in obj]:
            editor.adopt(copies)
        stale = [obj for obj in own if not (entry := editor.entry(obj)) or has_moved(obj, entry, editor.to_metres)]
        rectangles = {obj: rectangle_of(editor.outline(obj))[0] for obj in stale}
        count += len({*copies, *editor.refit({o: r for o, r in rectangles.items() if np.isfinite(r).all()})})
    return count


def _follow_when_idle() -> float | None:
    window = bpy.context.window_manager.windows[0]
    # Other add-ons may keep a modal operator running for good, so only Blender's own moves count.
    is_dragging = any(op.bl_idname.startswith(("TRANSFORM_OT", "OBJECT_OT", "GIZMO")) for op in window.modal_operators)
    if status.running or is_dragging:
        return PAUSE
    with bpy.context.temp_override(window=window):
        try:
            # A change that no undo step holds would corrupt the next undo.
            if bpy.context.mode == "OBJECT" and refit_changed_windows():
                bpy.ops.ed.undo_push(message="Fit Window to Wall")
        except (WindowsmithError, OSError) as error:
            status.messages = (("ERROR", f"A window's crop could not follow it. {explain(error)}"),)
    return None


def _stop_waiting() -> None:
    if bpy.app.timers.is_registered(_follow_when_idle):
        bpy.app.timers.unregister(_follow_when_idle)


@persistent  # type: ignore[untyped-decorator]
def _on_update(scene: Any, depsgraph: Any) -> None:
    if status.is_exporting:
        return
    changed = {u.id.original: u for u in depsgraph.updates if isinstance(u.id, bpy.types.Object)}
    for obj, update in changed.items():
        if not (update.is_updated_transform or update.is_updated_geometry):
            continue
        # A building that moves reports all its windows, though none has moved on it.
        if (parent := changed.get(obj.parent)) and parent.is_updated_transform and not update.is_updated_geometry:
            if parent.is_updated_geometry:
                index.touch(obj)
        elif is_window(obj):
            index.touch(obj)
            index.pending.add(obj.session_uid)
            if not bpy.app.background and not bpy.app.timers.is_registered(_follow_when_idle):
                bpy.app.timers.register(_follow_when_idle, first_interval=PAUSE)


@persistent  # type: ignore[untyped-decorator]
def _before_replacing(*_: object) -> None:
    index.forget()


@persistent  # type: ignore[untyped-decorator]
def _after_undo(*_: object) -> None:
    """Following now would push a step, and trap the user in front of it. The next edit or export catches up."""
    index.forget()
    bpy.context.view_layer.update()
    _stop_waiting()


@persistent  # type: ignore[untyped-decorator]
def _after_load(*_: object) -> None:
    _after_undo()
    index.pending.clear()
    status.messages, status.surveyed, status.last_building = (), {}, ""


@persistent  # type: ignore[untyped-decorator]
def _before_save(*_: object) -> None:
    """Blender drops a deleted window's mesh on saving, but would still write the material and the image it held."""
    unused = (belongings([mesh]) for mesh in bpy.data.meshes if not mesh.users)
    remove_unused([block for blocks in unused if any(map(is_crop, blocks)) for block in blocks])


def _handlers() -> list[tuple[list[Any], Any]]:
    lists = bpy.app.handlers
    return [
        (lists.depsgraph_update_post, _on_update),
        *((events, _before_replacing) for events in (lists.undo_pre, lists.redo_pre, lists.load_pre)),
        *((events, _after_undo) for events in (lists.undo_post, lists.redo_post)),
        (lists.load_post, _after_load),
        (lists.save_pre, _before_save),
    ]


def start_watching() -> None:
    for events, handler in _handlers():
        events.append(handler)


def stop_watching() -> None:
    for events, handler in _handlers():
        events.remove(handler)
    _stop_waiting()
    index.forget()
