"""Drawing rectangles and points on a texture in the Image Editor."""

from typing import Any

import bpy
import numpy as np
from bpy.props import FloatVectorProperty, StringProperty

from ..core.errors import InputError
from .base import Reporting
from .tool import DRAG


class WINDOWSMITH_OT_add_prompt(Reporting, bpy.types.Operator):
    """Drag rectangles to search in, and click points inside single windows. Esc or Enter ends"""

    bl_idname, bl_label, bl_options = "windowsmith.add_prompt", "Draw Prompts", {"UNDO"}
    __annotations__ = {
        "image": StringProperty(name="Image", options={"SKIP_SAVE"}),
        "box": FloatVectorProperty(name="Box", description="Two corners in UV; the same one twice is a point", size=4),
    }

    def act(self, context: Any) -> str:
        if self.image not in bpy.data.images:
            raise InputError("No image is shown; open a wall's texture in the Image Editor.")
        prompt = context.scene.windowsmith.prompts.add()
        prompt.image, prompt.box = bpy.data.images[self.image], self.box
        return "Added a prompt"

    def invoke(self, context: Any, event: Any) -> set[str]:
        if not getattr(context.space_data, "image", None):
            return self.execute(context)
        self.image = context.space_data.image.name
        self._start: Any = None
        context.area.header_text_set(type(self).__doc__)
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        pointer = np.array([event.mouse_x - region.x, event.mouse_y - region.y])
        spot = region.view2d.region_to_view(*pointer.tolist())
        is_press = event.type == "LEFTMOUSE" and event.value == "PRESS"
        sidebar = next(region for region in context.area.regions if region.type == "UI")
        is_outside = not (pointer >= 0).all() or pointer[1] > region.height or event.mouse_x >= sidebar.x
        if event.type in ("ESC", "RET", "RIGHTMOUSE") or (is_press and is_outside):
            self.cancel(context)
            return {"FINISHED", "PASS_THROUGH"} if is_press else {"FINISHED"}
        context.area.tag_redraw()
        if is_press:
            self._start, self.box = pointer, (*spot, *spot)
            self.act(context)
        elif self._start is None:
            return {"PASS_THROUGH"}
        elif np.linalg.norm(pointer - self._start) > DRAG:
            context.scene.windowsmith.prompts[-1].box[2:] = spot
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._start = None
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        context.area.header_text_set(None)
        context.window.cursor_modal_restore()


class WINDOWSMITH_OT_clear_prompts(Reporting, bpy.types.Operator):
    """Remove every rectangle and point that was drawn on a texture"""

    bl_idname, bl_label, bl_options = "windowsmith.clear_prompts", "Clear Prompts", {"UNDO"}

    def act(self, context: Any) -> str:
        context.scene.windowsmith.prompts.clear()
        return "Cleared the prompts"
