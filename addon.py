"""Hooks Windowsmith into Blender, and takes it out again."""

# Blender's stubs know neither the properties that an add-on adds to its types, nor what a property function returns.
# mypy: disable-error-code="attr-defined, func-returns-value"

import bpy
from bpy.props import IntProperty, PointerProperty

from . import operators, panels
from .operators.tool import WindowsTool
from .panels import menus, window_list
from .scene.edit.handlers import start_watching, stop_watching
from .scene.engine import stop_workers
from .scene.properties import WindowsmithPrompt, WindowsmithSettings
from .scene.status import status
from .scene.viewport import drawing, handles, overlay, prompts

_CLASSES = (WindowsmithPrompt, WindowsmithSettings, *operators.CLASSES, *panels.CLASSES)


def register() -> None:
    """Adds the classes, properties, menu entries and handlers, and with a screen also the tool and the overlay."""
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.windowsmith = PointerProperty(type=WindowsmithSettings)
    # The list's highlighted row stands for the active object, so the two never disagree.
    bpy.types.WindowManager.windowsmith_row = IntProperty(
        name="Window",
        description="Select and frame this window",
        get=window_list.active_row,
        set=window_list.choose_row,
    )
    menus.add_entries()
    start_watching()
    if not bpy.app.background:
        bpy.utils.register_tool(WindowsTool, separator=True)
        drawing.add_handler(bpy.types.SpaceView3D, overlay.draw_overlay, "POST_VIEW")
        drawing.add_handler(bpy.types.SpaceView3D, handles.draw_dragged_rectangle, "POST_VIEW")
        drawing.add_handler(bpy.types.SpaceView3D, handles.draw_handles, "POST_PIXEL")
        drawing.add_handler(bpy.types.SpaceImageEditor, prompts.draw_prompts, "POST_PIXEL")


def unregister() -> None:
    """Ends the running job and the engine's process, and then undoes `register`."""
    status.end_job()
    stop_workers()
    if not bpy.app.background:
        drawing.remove_handlers()
        overlay.clear_cache()
        bpy.utils.unregister_tool(WindowsTool)
    stop_watching()
    menus.remove_entries()
    del bpy.types.WindowManager.windowsmith_row
    del bpy.types.Scene.windowsmith
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
