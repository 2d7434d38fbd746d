"""Operators that show how an export will look, and that choose the models of its windows."""

from dataclasses import replace

from bpy.props import EnumProperty
from bpy.types import Context, Object

from ..core.errors import InputError
from ..core.settings import ExportSettings
from ..core.util.wording import counted
from ..scene.edit.handlers import refit_changed_windows
from ..scene.export.preview_state import is_outdated, is_previewing, write_settings
from ..scene.properties import scene_properties
from ..scene.viewport.selection import visible_meshes
from ..scene.windows.objects import windows_by_building
from ..scene.windows.ownership import building_of
from ..scene.windows.properties import id_of, is_window, read_labels
from .base import QuickOperator, Success


class WINDOWSMITH_OT_preview(QuickOperator):
    """Show the buildings as they will be exported, in a scene of their own, or go back to yours"""

    bl_idname = "windowsmith.preview"
    bl_label = "Preview Export"
    bl_options = {"UNDO"}

    time: EnumProperty(name="Time", items=[("DAY", "Day", ""), ("NIGHT", "Night", ""), ("OFF", "Off", "")])

    def run(self, context: Context) -> Success:
        """Makes the preview if there is none for the present settings, and sets its light."""
        from ..scene.export.preview import close_preview, open_preview, show_time

        if self.time == "OFF" or is_outdated():
            close_preview()
        if self.time == "OFF":
            return Success("Closed the preview")
        settings = ExportSettings.read_from(scene_properties())
        warnings = []
        if not is_previewing():
            refit_changed_windows()
            meshes = visible_meshes(context)
            if not meshes:
                raise InputError("There is no mesh to preview; show a building.")
            warnings = open_preview(meshes, settings)
        show_time(self.time)
        if self.time == "NIGHT" and settings.lit == 0:
            warnings.append("No room is lit; raise Lit, and click Update.")
        return Success(f"Showing the export by {self.time.lower()}", warnings)


class WINDOWSMITH_OT_use_for_type(QuickOperator):
    """Export the selected model of your own in place of the frames of the selected windows' types"""

    bl_idname = "windowsmith.use_for_type"
    bl_label = "Use Model for Type"
    bl_options = {"UNDO"}

    def run(self, context: Context) -> Success:
        """Needs one mesh that is no window, and at least one window."""
        from ..scene.export.framed.own_objects import stand_for

        windows = [obj for obj in context.selected_objects if is_window(obj)]
        models = [obj for obj in context.selected_objects if obj.type == "MESH" and not is_window(obj)]
        if len(models) != 1 or not windows:
            raise InputError("Select one window of the type, and with Shift one model of your own.")
        of_their_types = _of_same_types(windows)
        stand_for(models[0], [id_of(window) for window in of_their_types])
        # Only framed windows have a model.
        write_settings(replace(ExportSettings.read_from(scene_properties()), detail="framed"))
        return Success(f'"{models[0].name}" now stands for {counted(len(of_their_types), "window")}')


class WINDOWSMITH_OT_release_model(QuickOperator):
    """Give the windows that the selected models stand for their generated frames back"""

    bl_idname = "windowsmith.release_model"
    bl_label = "Release Model"
    bl_options = {"UNDO"}

    def run(self, context: Context) -> Success:
        """Makes the models ordinary meshes again."""
        from ..scene.export.framed.own_objects import is_own_object, release

        models = [obj for obj in context.selected_objects if is_own_object(obj)]
        if not models:
            raise InputError("No selected model stands for a type; select one that does.")
        for model in models:
            release(model)
        return Success(f"Released {counted(len(models), 'model')}")


def _of_same_types(windows: list[Object]) -> list[Object]:
    """Returns some windows with all others of their types. One that has no type stands for itself."""

    def type_of(window: Object) -> object:
        labels = read_labels(window)
        return (building_of(window), labels.kind, labels.layout.type) if labels.layout else window

    types = {type_of(window) for window in windows}
    return [window for own in windows_by_building().values() for window in own if type_of(window) in types]
