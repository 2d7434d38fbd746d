"""Hooks Windowsmith into Blender, and takes it out again."""

from typing import Any

import bpy

from . import operators, panels
from .operators.tool import WindowsTool
from .scene.edit.handlers import start_watching, stop_watching
from .scene.engine import stop_workers
from .scene.properties import WindowsmithPrompt, WindowsmithSettings
from .scene.status import status
from .scene.viewport.handles import frame, is_editable
from .scene.viewport.overlay import start_drawing, stop_drawing
from .scene.windows.objects import select_only

_CLASSES = (WindowsmithPrompt, WindowsmithSettings, *operators.CLASSES, *panels.CLASSES)


def _active_row(_: Any) -> int:
    active = bpy.context.view_layer.objects.active
    return bpy.data.objects.find(active.name) if active else -1


def _choose_row(_: Any, row: int) -> None:
    if 0 <= row < len(bpy.data.objects) and is_editable(window := bpy.data.objects[row]):
        select_only([window], window)
        frame(bpy.context, window)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.windowsmith = bpy.props.PointerProperty(type=WindowsmithSettings)
    # The list's highlighted row is the active object, so the two never disagree.
    bpy.types.WindowManager.windowsmith_row = bpy.props.IntProperty(
        name="Window", description="Select and frame this window", get=_active_row, set=_choose_row
    )
    for menu, draw in panels.MENUS.items():
        getattr(bpy.types, menu).append(draw)
    start_watching()
    if not bpy.app.background:
        bpy.utils.register_tool(WindowsTool, separator=True)
        start_drawing()


def unregister() -> None:
    status.end_job()
    stop_workers()
    stop_watching()
    if not bpy.app.background:
        stop_drawing()
        bpy.utils.unregister_tool(WindowsTool)
    for menu, draw in panels.MENUS.items():
        getattr(bpy.types, menu).remove(draw)
    del bpy.types.Scene.windowsmith, bpy.types.WindowManager.windowsmith_row
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
