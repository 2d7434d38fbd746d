"""The scene's settings as Blender properties (`scene.windowsmith`), and typed access to them."""

# Blender's stubs do not know what a property function returns.
# mypy: disable-error-code="func-returns-value"

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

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
from bpy.types import Context

from ..core.errors import WindowsmithError, explain
from ..core.settings import Declared, ExportSettings, Option, Settings, ViewSettings
from .context import current_scene
from .status import status

Holder = TypeVar("Holder", bound=type)
#: Blender calls it with the property's holder and the context, after the property has changed.
UpdateCallback: TypeAlias = Callable[["WindowsmithSettings", Context], None]

#: A quantity that stays below this is shown to three decimals, as small lengths in metres need. Others have none.
FINE_BELOW = 10


def with_settings(
    group: type[Declared], flags: frozenset[str] = frozenset(), on_change: Mapping[str, UpdateCallback] | None = None
) -> Callable[[Holder], Holder]:
    """Returns a class decorator that declares a Blender property for each setting of a group.

    Args:
        group: The settings, as `core/settings.py` declares them.
        flags: Blender's options for every property, such as SKIP_SAVE.
        on_change: What to call when a setting changes, by the setting's name.
    """

    def declare_properties(holder: Holder) -> Holder:
        for name, default, option in group.options():
            if option.is_for_import:
                continue
            # Blender's property functions each take other types, so their shared arguments cannot be typed.
            arguments: dict[str, Any] = {"name": option.label, "description": option.help, "default": default}
            arguments["options"] = set(flags)
            if on_change and name in on_change:
                arguments["update"] = on_change[name]
            holder.__annotations__[name] = _property_for(option, arguments)
        return holder

    return declare_properties


def _property_for(option: Option, arguments: Mapping[str, Any]) -> object:
    """Returns the kind of Blender property that suits a setting's default, choices and limits."""
    if option.choices:
        items = [(value, label, "") for value, label in option.choices.items()]
        return EnumProperty(items=items, **arguments)
    if isinstance(arguments["default"], bool):
        return BoolProperty(**arguments)
    if isinstance(arguments["default"], str):
        return StringProperty(**arguments)
    assert option.limits is not None
    low, high = option.limits
    if isinstance(arguments["default"], int):
        return IntProperty(min=int(low), max=int(high), **arguments)
    if not option.has_unit:
        return FloatProperty(min=low, max=high, subtype="FACTOR", precision=2, **arguments)
    # A plain number, because a Blender length would be in the scene's units and not in metres.
    # One that is 0 until it is set is a factor, however high it may go.
    if high < FINE_BELOW or arguments["default"] == 0:
        return FloatProperty(min=low, max=high, precision=3, step=1, **arguments)
    return FloatProperty(min=low, max=high, precision=0, step=100, **arguments)


def _apply_confidence(properties: "WindowsmithSettings", context: Context) -> None:
    """Shows and hides windows as the Confidence slider moves."""
    # The editor reads its settings from this module.
    from .edit.confidence import apply_confidence

    if status.running or context.mode != "OBJECT":
        return
    try:
        apply_confidence(Settings.read_from(properties).threshold)
    except (WindowsmithError, OSError) as error:
        status.show_failure(explain(error))


def _redraw_screen(properties: "WindowsmithSettings", context: Context) -> None:
    """Makes the viewport show a change that affects only the overlay."""
    if context.screen is not None:
        for area in context.screen.areas:
            area.tag_redraw()


class WindowsmithPrompt(bpy.types.PropertyGroup):
    """A rectangle on a texture, as two corners in UV coordinates. A point is a rectangle with no size."""

    image: PointerProperty(type=bpy.types.Image)
    box: FloatVectorProperty(size=4)


@with_settings(ViewSettings)
@with_settings(ExportSettings)
@with_settings(Settings, on_change={"threshold": _apply_confidence})
class WindowsmithSettings(bpy.types.PropertyGroup):
    """Everything that the sidebar lets the user set. It is saved with the scene."""

    # Text, because Blender's number fields are float32, which would round map coordinates.
    origin: StringProperty(
        name="Origin",
        description="X,Y,Z in the model's own coordinates that becomes the export's origin, so that adjoining "
        "tiles meet. If empty, a far model is moved near the origin by itself",
    )
    overlay: BoolProperty(
        name="Overlay",
        description="Mark windows in red, and doubtful ones in amber",
        default=True,
        update=_redraw_screen,
    )
    colouring: EnumProperty(
        name="Colour",
        description="Tint the surveyed walls in the viewport",
        items=[("none", "None", ""), ("ratio", "Ratio", ""), ("type", "Type", "")],
        update=_redraw_screen,
    )
    prompts: CollectionProperty(type=WindowsmithPrompt)


def scene_properties() -> WindowsmithSettings:
    """Returns `scene.windowsmith` of the current scene."""
    properties: object = current_scene().path_resolve("windowsmith")
    assert isinstance(properties, WindowsmithSettings)
    return properties


def scene_settings() -> Settings:
    """Returns the settings for finding windows, as the sidebar now shows them."""
    return Settings.read_from(scene_properties())
