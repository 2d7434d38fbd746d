"""Hooks Windowsmith into Blender, and takes it out again."""

# Blender's stubs know neither the properties that an add-on adds to its types, nor what a property function returns.
# mypy: disable-error-code="attr-defined, func-returns-value"

import bpy
from bpy.props import IntProperty, PointerProperty

from . import operators, panels
from .operators.selecting import add_box_selection, remove_box_selection
from .operators.tool import WindowsTool
from .panels import lists, menus
from .scene.edit.handlers import start_watching, stop_watching
from .scene.engine import stop_workers
from .scene.properties import WindowsmithPrompt, WindowsmithSettings
from .scene.status import status
from .scene.viewport import cutaway, drawing, handles, hints, overlay, prompts

_CLASSES = (WindowsmithPrompt, WindowsmithSettings, *operators.CLASSES, *panels.CLASSES)


def register() -> None:
    """Adds the classes, properties, menu entries and handlers, and with a screen also the tool and the overlay."""
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.windowsmith = PointerProperty(type=WindowsmithSettings)
    # A list's highlighted row stands for the active object, so the two never disagree.
    bpy.types.WindowManager.windowsmith_row = IntProperty(
        name="Window",
        description="Select and frame this window",
        get=lists.active_window_row,
        set=lists.choose_window_row,
    )
    bpy.types.WindowManager.windowsmith_building_row = IntProperty(
        name="Building",
        description="Select and frame this building. The numbers are its windows, and the doubtful ones among them",
        get=lists.active_building_row,
        set=lists.choose_building_row,
    )
    menus.add_entries()
    start_watching()
    cutaway.start_watching()
    add_box_selection()
    if not bpy.app.background:
        bpy.utils.register_tool(WindowsTool, separator=True)
        drawing.add_handler(bpy.types.SpaceView3D, overlay.draw_overlay, "POST_VIEW")
        drawing.add_handler(bpy.types.SpaceView3D, handles.draw_dragged_rectangle, "POST_VIEW")
        drawing.add_handler(bpy.types.SpaceView3D, handles.draw_handles, "POST_PIXEL")
        drawing.add_handler(bpy.types.SpaceView3D, hints.draw_hints, "POST_PIXEL")
        drawing.add_handler(bpy.types.SpaceImageEditor, prompts.draw_prompts, "POST_PIXEL")


def unregister() -> None:
    """Ends the running job and the engine's process, and then undoes `register`."""
    status.end_job()
    stop_workers()
    if not bpy.app.background:
        drawing.remove_handlers()
        overlay.clear_cache()
        bpy.utils.unregister_tool(WindowsTool)
    remove_box_selection()
    cutaway.stop_watching()
    stop_watching()
    menus.remove_entries()
    del bpy.types.WindowManager.windowsmith_row
    del bpy.types.WindowManager.windowsmith_building_row
    del bpy.types.Scene.windowsmith
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
