"""The settings as Blender properties, and the add-on's preferences."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from ..core.settings import options


def setting_properties(flags: set[str]) -> dict[str, Any]:
    """Annotations for a class that holds every setting."""
    properties = {}
    for name, default, option in options():
        common = {"name": option.label, "description": option.help, "default": default, "options": flags}
        if option.choices:
            properties[name] = EnumProperty(items=[(key, text, "") for key, text in option.choices.items()], **common)
        elif option.limits:
            low, high = option.limits
            # Not a Blender length, which would be in scene units and not in metres.
            style: dict[str, Any] = (
                {"precision": 3, "step": 0.1} if option.is_length else {"subtype": "FACTOR", "precision": 2}
            )
            properties[name] = FloatProperty(min=low, max=high, **style, **common)
        else:
            properties[name] = BoolProperty(**common)
    return properties


class WindowsmithSettings(bpy.types.PropertyGroup):
    __annotations__ = setting_properties(set())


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
