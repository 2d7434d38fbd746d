"""What the current scene says of the preview. The panel reads it on every redraw, so this imports next to nothing."""

from bpy.types import Scene

from ...core.settings import ExportSettings
from ..context import current_scene, window_manager
from ..custom_properties import properties_of
from ..properties import scene_properties

#: A preview scene's custom properties: the scene that it shows, the settings that it was made with, and its hour.
SOURCE = "_windowsmith_source"
SETTINGS = "_windowsmith_settings"
TIME = "_windowsmith_time"


def is_previewing() -> bool:
    """Returns whether the current scene is the preview of another."""
    return properties_of(current_scene()).get(SOURCE) is not None


def shown_time() -> str:
    """Returns "DAY" or "NIGHT" in a preview, and "OFF" elsewhere."""
    return str(properties_of(current_scene()).get(TIME, "DAY")) if is_previewing() else "OFF"


def is_outdated() -> bool:
    """Returns whether the export's settings have changed since the open preview was made."""
    settings = ExportSettings.read_from(scene_properties())
    return is_previewing() and properties_of(current_scene()).get(SETTINGS) != repr(settings)


def write_settings(settings: ExportSettings) -> None:
    """Sets what the current scene's Export panel shows."""
    for name, _, _ in settings.options():
        setattr(scene_properties(), name, getattr(settings, name))


def show_scene(scene: Scene) -> None:
    """Shows a scene in each window that shows the current one."""
    leaving = current_scene()
    for window in window_manager().windows:
        if window.scene == leaving:
            window.scene = scene


def show_source_scene() -> None:
    """Goes to the user's own scene, in a file that was saved during a preview."""
    if is_previewing():
        show_scene(properties_of(current_scene())[SOURCE])
