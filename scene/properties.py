"""The settings as Blender properties, and the add-on's preferences."""

from collections.abc import Callable, Mapping
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ..core.settings import Declared, ExportSettings, Settings, ViewSettings


def setting_properties(
    group: type[Declared], flags: set[str], updates: Mapping[str, Callable[..., None]] | None = None
) -> dict[str, Any]:
    """Annotations for a class that holds every setting of a group."""
    properties = {}
    for name, default, option in group.options():
        common = {"name": option.label, "description": option.help, "default": default, "options": flags}
        common |= {"update": updates[name]} if updates and name in updates else {}
        low, high = option.limits or (0, 0)
        if option.choices:
            properties[name] = EnumProperty(items=[(key, text, "") for key, text in option.choices.items()], **common)
        elif isinstance(default, bool):
            properties[name] = BoolProperty(**common)
        elif isinstance(default, int):
            properties[name] = IntProperty(min=int(low), max=int(high), **common)
        elif option.has_unit:
            # Not a Blender length, which would be in scene units and not in metres.
            is_small = high < 10
            properties[name] = FloatProperty(
                min=low, max=high, precision=3 if is_small else 0, step=1 if is_small else 100, **common
            )
        else:
            properties[name] = FloatProperty(min=low, max=high, subtype="FACTOR", precision=2, **common)
    return properties


def _on_confidence(settings: Any, context: Any) -> None:
    from ..core.errors import WindowsmithError, explain
    from .edit.confidence import apply_confidence
    from .status import status

    if status.running or context.mode != "OBJECT":
        return
    try:
        apply_confidence(settings.threshold)
    except (WindowsmithError, OSError) as error:
        status.messages = (("CANCEL", explain(error)),)


def _redraw(_: Any, context: Any) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


class WindowsmithPrompt(bpy.types.PropertyGroup):
    """A rectangle on a texture, in UV coordinates. A point is one with no size."""

    __annotations__ = {"image": PointerProperty(type=bpy.types.Image), "box": FloatVectorProperty(size=4)}


class WindowsmithSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        **setting_properties(Settings, set(), {"threshold": _on_confidence}),
        **setting_properties(ExportSettings, set()),
        **setting_properties(ViewSettings, set()),
        # Text, because Blender's number fields are float32.
        "origin": StringProperty(
            name="Origin",
            description="X,Y,Z in the model's own coordinates that becomes the export's origin, so that adjoining "
            "tiles meet. If empty, a far model is moved near the origin by itself",
        ),
        "overlay": BoolProperty(
            name="Overlay", description="Mark windows in red, and doubtful ones in amber", default=True, update=_redraw
        ),
        "colouring": EnumProperty(
            name="Colour",
            description="Tint the surveyed walls in the viewport",
            items=[("none", "None", ""), ("ratio", "Ratio", ""), ("type", "Type", "")],
            update=_redraw,
        ),
        "prompts": CollectionProperty(type=WindowsmithPrompt),
    }


def _path(name: str, description: str, subtype: str = "DIR_PATH") -> Any:
    return StringProperty(name=name, description=description, subtype=subtype)


PREFERENCES = {
    "python": _path(
        "Environment", "An existing environment, or its Python, to use instead of the installed engine", "FILE_PATH"
    ),
    "models": _path("Models", "An existing folder of downloaded models; empty for Windowsmith's own"),
    "weights": _path("Weights", "A folder made by `windowsmith train`; empty for the shipped weights"),
    "super_resolution": _path("Super-Resolution", "A folder with the published ESPCN, FSRCNN and LapSRN files"),
}
