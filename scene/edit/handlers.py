"""Keeps windows right after Blender's own tools have moved, copied, modelled or deleted them."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Object

from ...core.errors import InputError, WindowsmithError, explain
from ...core.shapes.outlines import rectangle_of
from ..context import current_view_layer
from ..status import status
from ..windows.changes import ChangeDetector
from ..windows.crop_materials import data_of, is_crop, remove_unused
from ..windows.index import index
from ..windows.migration import migrate, windows_to_migrate
from ..windows.names import free_names_by_kind, has_given_name
from ..windows.objects import windows_by_building
from ..windows.ownership import group_by_building, is_building, windows_in_scenes
from ..windows.properties import id_of, is_confirmed, kind_of
from ..windows.repair import repair_records, repair_scene
from .editor import Editor, is_single_window

#: Seconds to wait after a change, and then between looks at whether the user has let go.
PAUSE = 0.15
#: Blender's operators that drag objects. Other add-ons may keep a modal operator running for good, so only these count.
_DRAGGING_OPERATORS = ("TRANSFORM_OT", "OBJECT_OT", "GIZMO")

#: The session UIDs of the buildings that were migrated as they appeared, and of those that no undo step holds so yet.
_migrated: set[int] = set()
_lacking_undo_step: set[int] = set()


def refit_changed_windows() -> int:
    """Lays each window that was moved back on its wall, with a new crop. Returns how many windows it changed.

    If the engine fails, it raises, and the windows that were not done stay pending for the next call.
    """
    count, _ = _catch_up()
    return count


def _catch_up() -> tuple[int, bool]:
    """Repairs the scene, and refits the pending windows.

    Returns how many windows changed, and whether the repair changed any object.
    """
    index.catch_up()
    ids_before = {window: id_of(window) for window in index.pending_windows()}
    was_repaired = repair_scene()
    duplicates = [window for window, old_id in ids_before.items() if id_of(window) != old_id and is_confirmed(window)]
    _give_plain_names(duplicates)
    changed = set(duplicates)

    windows_of = group_by_building(window for window in index.pending_windows() if not window.library)
    index.pending = set()
    for windows in windows_of.values():
        index.pending.update(window.session_uid for window in windows)
    for building, windows in windows_of.items():
        ready = [window for window in windows if window.mode == "OBJECT"]
        try:
            changed.update(_refit_moved(building, ready))
        except InputError as refusal:
            # A wall whose image is missing must not hold up every other edit and export until it is restored.
            _warn_of_stale_crop(refusal)
        else:
            index.pending.difference_update(window.session_uid for window in ready)
    return len(changed), was_repaired


def _give_plain_names(duplicates: Sequence[Object]) -> None:
    """Gives duplicated windows the next free numbers, in place of names such as window_3.001."""
    numbered = [window for window in duplicates if has_given_name(window) and "." in window.name and not window.library]
    names = free_names_by_kind() if numbered else {}
    for window in numbered:
        window.name = next(names[kind_of(window)])


def _refit_moved(building: Object, windows: Sequence[Object], *, with_stale: bool = False) -> list[Object]:
    """Refits those windows that are no longer where they were recorded.

    Args:
        with_stale: Also refit those that were moved in an earlier release.
    """
    editor = Editor(building)
    changes = ChangeDetector(building)
    rectangles = {}
    for window in windows:
        entry = editor.entry(window)
        if entry is None:
            continue
        needs_crop = (with_stale and entry.has_stale_crop) or changes.has_moved(window, entry)
        if needs_crop and is_single_window(window):
            rectangle, _ = rectangle_of(editor.outline(window))
            if np.isfinite(rectangle).all():
                rectangles[window] = rectangle
    fitted = editor.refit(rectangles)
    strays = sorted(window.name for window in rectangles.keys() - fitted)
    if strays:
        status.show_warning(f'"{strays[0]}" lies on no wall; move it back onto one, or remove it.')
    return fitted


def fit_to_walls(buildings: Sequence[Object]) -> int:
    """Refits every moved window of some buildings, even if Blender never reported it. Returns how many it changed."""
    repair_scene()
    windows_of = windows_by_building(with_rejected=True)
    return sum(len(_refit_moved(building, windows_of[building], with_stale=True)) for building in buildings)


def _warn_of_stale_crop(error: Exception) -> None:
    status.show_warning(f"A window's crop could not follow it. {explain(error)}")


def _migrate_appended(buildings: Sequence[Object]) -> None:
    """Migrates the buildings that have just come from an older file, whose records would not survive a Join.

    A script can join them before any timer runs. One that an undo brings back waits for the next repair.
    """
    new = [obj for obj in buildings if is_building(obj) and obj.session_uid not in _migrated]
    local = [obj for obj in new if not obj.library and obj.mode == "OBJECT"]
    if not local:
        return
    with suppress(InputError):
        for building, windows in windows_to_migrate(local, windows_in_scenes()).items():
            # Without any, they may be yet to be linked into the scene.
            if windows:
                _migrated.add(building.session_uid)
                migrate(building, windows)
                _lacking_undo_step.add(building.session_uid)
                _start_waiting()


def _catch_up_when_idle() -> float | None:
    """Catches up once the user has let go. As a timer, it returns the seconds until it wants to be called again."""
    assert bpy.context.window_manager is not None
    window = bpy.context.window_manager.windows[0]
    is_dragging = any(operator.bl_idname.startswith(_DRAGGING_OPERATORS) for operator in window.modal_operators)
    if status.running or is_dragging:
        return PAUSE
    with bpy.context.temp_override(window=window):
        if bpy.context.mode != "OBJECT":
            return None
        try:
            count, was_repaired = _catch_up()
        except (WindowsmithError, OSError) as error:
            _warn_of_stale_crop(error)
            return None
        # A change that no undo step holds would corrupt the next undo.
        if count or was_repaired or _lacking_undo_step:
            _lacking_undo_step.clear()
            bpy.ops.ed.undo_push(message="Fit Window to Wall")
    return None


def _start_waiting() -> None:
    if not bpy.app.background and not bpy.app.timers.is_registered(_catch_up_when_idle):
        bpy.app.timers.register(_catch_up_when_idle, first_interval=PAUSE)


def _stop_waiting() -> None:
    _lacking_undo_step.clear()
    if bpy.app.timers.is_registered(_catch_up_when_idle):
        bpy.app.timers.unregister(_catch_up_when_idle)


@persistent  # type: ignore[untyped-decorator]
def _after_undo(*_: object) -> None:
    """Leaves the windows pending. Refitting now would push an undo step, and trap the user in front of it."""
    current_view_layer().update()
    _stop_waiting()


@persistent  # type: ignore[untyped-decorator]
def _after_load(*_: object) -> None:
    """Migrates the records of an older file, before the user can do anything that they would not survive."""
    repair_records()
    _stop_waiting()
    index.pending.clear()
    status.clear()


@persistent  # type: ignore[untyped-decorator]
def _before_save(*_: object) -> None:
    """Brings the records up to date, and drops the crops of deleted windows.

    Blender leaves out a deleted window's mesh, but would still write the material and the image that it held.
    """
    repair_records()
    unused = []
    for mesh in bpy.data.meshes:
        blocks = [] if mesh.users else data_of([mesh])
        if any(is_crop(block) for block in blocks):
            unused += blocks
    remove_unused(unused)


def _handlers() -> list[tuple[list[Callable[..., None]], Callable[..., None]]]:
    """Returns each of Blender's lists of handlers with the function that belongs in it."""
    events = bpy.app.handlers
    return [
        (events.undo_post, _after_undo),
        (events.redo_post, _after_undo),
        (events.load_post, _after_load),
        (events.save_pre, _before_save),
    ]


def start_watching() -> None:
    """Hooks the index and these handlers into Blender."""
    index.start_listening()
    index.on_pending = _start_waiting
    index.on_outdated = _migrate_appended
    for handlers, handler in _handlers():
        handlers.append(handler)


def stop_watching() -> None:
    """Takes them out again."""
    for handlers, handler in _handlers():
        handlers.remove(handler)
    _stop_waiting()
    index.on_pending = None
    index.on_outdated = None
    index.stop_listening()
