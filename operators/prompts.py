"""Operators for drawing rectangles and points on a texture in the Image Editor."""

import bpy
import numpy as np
from bpy.props import FloatVectorProperty, StringProperty
from bpy.types import Area, Context, Event, Region

from ..core.errors import InputError
from ..core.util.arrays import Floats
from ..scene.context import window_manager
from ..scene.properties import scene_properties
from ..scene.viewport.handles import is_drag
from ..scene.viewport.prompts import add_prompt, shown_image, stretch_last_prompt
from .base import OperatorResult, QuickOperator, Success, show_in_header


class WINDOWSMITH_OT_add_prompt(QuickOperator):
    """Drag rectangles to search in, and click points inside single windows. Esc or Enter ends"""

    bl_idname = "windowsmith.add_prompt"
    bl_label = "Draw Prompts"
    bl_options = {"UNDO"}
    needs_object_mode = False

    image: StringProperty(name="Image", options={"SKIP_SAVE"})
    box: FloatVectorProperty(name="Box", description="Two corners in UV; the same one twice is a point", size=4)

    #: The pixel where the mouse button went down, for as long as it is held.
    _pressed_at: Floats | None = None

    def run(self, context: Context) -> Success:
        """Adds the one prompt that the properties describe."""
        if self.image not in bpy.data.images:
            raise InputError("No image is shown; open a wall's texture in the Image Editor.")
        add_prompt(bpy.data.images[self.image], self.box)
        return Success("Added a prompt")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Starts drawing on the image that the editor shows."""
        if shown_image(context) is None or context.window is None:
            return self.execute(context)
        show_in_header(context, type(self).__doc__)
        context.window.cursor_modal_set("CROSSHAIR")
        window_manager().modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> OperatorResult:
        """Ends at a key, or at a click beside the picture. Other events go to the drawing."""
        with self.cancel_on_exception(context):
            if context.area is None or event.type in ("ESC", "RET", "RIGHTMOUSE"):
                self.cancel(context)
                return {"FINISHED"}
            if _is_press(event) and not _is_over_picture(context.area, event):
                # The click goes on to whatever it was meant for, such as Find in Prompts.
                self.cancel(context)
                return {"FINISHED", "PASS_THROUGH"}
            context.area.tag_redraw()
            return self._draw_prompt(context, _region_of(context.area, "WINDOW"), event)

    def _draw_prompt(self, context: Context, picture: Region, event: Event) -> OperatorResult:
        """Adds a point at a press, and stretches it to a rectangle while the button is held."""
        pointer = np.array([event.mouse_x - picture.x, event.mouse_y - picture.y], dtype=float)
        u, v = picture.view2d.region_to_view(*pointer.tolist())
        image = shown_image(context)
        if _is_press(event) and image is not None:
            self._pressed_at = pointer
            add_prompt(image, (u, v, u, v))
        elif self._pressed_at is None:
            # Panning and zooming still work.
            return {"PASS_THROUGH"}
        elif is_drag(self._pressed_at, pointer):
            stretch_last_prompt(u, v)
        if event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self._pressed_at = None
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Brings back the editor's header and the usual pointer."""
        show_in_header(context, None)
        if context.window is not None:
            context.window.cursor_modal_restore()


def _is_press(event: Event) -> bool:
    return event.type == "LEFTMOUSE" and event.value == "PRESS"


def _region_of(area: Area, region_type: str) -> Region:
    """Returns an editor's main region ("WINDOW") or its sidebar ("UI")."""
    return next(region for region in area.regions if region.type == region_type)


def _is_over_picture(area: Area, event: Event) -> bool:
    """Returns whether the pointer is in the editor's main region, and not over the sidebar that overlaps it."""
    return _is_inside(_region_of(area, "WINDOW"), event) and not _is_inside(_region_of(area, "UI"), event)


def _is_inside(region: Region, event: Event) -> bool:
    return 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height


class WINDOWSMITH_OT_clear_prompts(QuickOperator):
    """Remove every rectangle and point that was drawn on a texture"""

    bl_idname = "windowsmith.clear_prompts"
    bl_label = "Clear Prompts"
    bl_options = {"UNDO"}
    needs_object_mode = False

    def run(self, context: Context) -> Success:
        """Clears the prompts of all the scene's images, not only of the one that is shown."""
        scene_properties().prompts.clear()
        return Success("Cleared the prompts")
