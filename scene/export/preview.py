"""Shows an export by day or by night, in a scene of its own. The user's scene stays as it is, with nothing hidden."""

from collections.abc import Iterator, Sequence

import bpy
from bpy.types import Object, Scene, SpaceView3D, SunLight, View3DShading

from ...core.settings import ExportSettings
from ..context import current_scene, window_manager
from ..custom_properties import properties_of
from ..properties import scene_properties
from .daylight import TIMES_OF_DAY, new_sky, new_sun, set_time
from .preview_model import NAME, PREVIEW, is_preview, make_preview_model, remove_preview_data, set_lamps
from .preview_state import SETTINGS, SOURCE, TIME, is_previewing, show_scene, write_settings

#: The preview scene's custom property that holds how each viewport was shaded before.
_SHADINGS = "_windowsmith_shadings"
#: Material Preview, under the scene's own sky and sun.
_PREVIEW_SHADING = {"type": "MATERIAL", "use_scene_world": True, "use_scene_lights": True}


def open_preview(meshes: Sequence[Object], settings: ExportSettings) -> list[str]:
    """Makes a preview of some meshes of the current scene, and goes to it. Returns the warnings."""
    source = current_scene()
    remove_preview_data()
    model, warnings = make_preview_model(meshes, settings)
    scene = next((scene for scene in bpy.data.scenes if is_preview(scene)), None) or _new_scene()
    sun = new_sun(f"{NAME} Sun")
    sun.hide_select = True
    scene.world = new_sky(NAME)
    for block in (sun, sun.data, scene.world):
        block[PREVIEW] = True  # type: ignore[index]
    scene.collection.objects.link(model)
    scene.collection.objects.link(sun)
    scene[SOURCE] = source
    scene[SETTINGS] = repr(settings)
    scene[_SHADINGS] = [{name: getattr(shading, name) for name in _PREVIEW_SHADING} for shading in _shadings()]

    _go_to(scene, settings)
    for shading in _shadings():
        for name, value in _PREVIEW_SHADING.items():
            setattr(shading, name, value)
    return warnings


def show_time(time: str) -> None:
    """Switches the open preview to one of `TIMES_OF_DAY`."""
    scene = current_scene()
    scene[TIME] = time
    set_lamps(TIMES_OF_DAY[time].lamps)
    for obj in scene.objects:
        if isinstance(obj.data, SunLight) and is_preview(obj) and scene.world and is_preview(scene.world):
            set_time(scene.world, obj.data, TIMES_OF_DAY[time])


def close_preview() -> None:
    """Goes back from a preview to the user's scene, which takes over the export's settings. Does nothing elsewhere."""
    if not is_previewing():
        return
    scene = current_scene()
    source = properties_of(scene)[SOURCE]
    for shading, before in zip(_shadings(), properties_of(scene).get(_SHADINGS, ()), strict=False):
        for name, value in before.items():
            setattr(shading, name, value)
    _go_to(source, ExportSettings.read_from(scene_properties()))
    remove_preview_data()
    scene.pop(SETTINGS, None)
    # A camera or a lamp that the user has added stays, for the next preview.
    if not scene.objects:
        bpy.data.scenes.remove(scene)


def _new_scene() -> Scene:
    scene = bpy.data.scenes.new(NAME)
    scene[PREVIEW] = True
    assert scene.view_settings is not None
    # A game engine shows a texture's colours as they are.
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    return scene


def _go_to(scene: Scene, settings: ExportSettings) -> None:
    """Shows a scene, with some settings in its Export panel."""
    origin = scene_properties().origin
    show_scene(scene)
    write_settings(settings)
    scene_properties().origin = origin


def _shadings() -> Iterator[View3DShading]:
    """Yields the shading of each 3D viewport."""
    for window in window_manager().windows:
        for area in window.screen.areas:
            if isinstance(area.spaces.active, SpaceView3D):
                yield area.spaces.active.shading
