"""The operator that imports building models."""

from pathlib import Path

import bpy
from bpy.props import CollectionProperty, StringProperty
from bpy.types import Context, OperatorFileListElement
from bpy_extras.io_utils import ImportHelper

from ..core.errors import InputError
from ..core.formats.kinds import MODEL_SUFFIXES
from ..core.settings import THEME
from ..core.util.steps import Steps
from ..core.util.wording import counted
from ..scene.properties import scene_properties, scene_settings
from ..scene.viewport.selection import select_only
from ..scene.viewport.view import frame_buildings, open_sidebar
from ..scene.windows.ownership import is_building
from .base import Success
from .jobs import JobOperator
from .paths import absolute_path

#: City models also come as plain .xml and .json, and placed ones as .kml.
#: A .blend file is for Blender's own Open and Append.
_LISTED_SUFFIXES = [suffix for suffix in (*MODEL_SUFFIXES, ".xml", ".json", ".kml") if suffix != ".blend"]
#: The scene's settings that say how a model lies. They are usually known when its file is chosen.
_MODEL_SETTINGS = ("up", "unit", "scale")


# Blender's stubs give the helper's methods other result types than the operator's.
class WINDOWSMITH_OT_import_model(ImportHelper, JobOperator):  # type: ignore[misc]
    """Import city models, 3D Tiles, meshes or ZIPs of them, without rounding map coordinates or cutting long ids"""

    bl_idname = "windowsmith.import_model"
    bl_label = "Import Building Model"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"HIDDEN"})
    directory: StringProperty(name="Folder", subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(name="Files", type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _LISTED_SUFFIXES), options={"HIDDEN"})
    theme: StringProperty(name=THEME.label, description=THEME.help, options={"SKIP_SAVE"})

    def draw(self, context: Context) -> None:
        """Draws the file browser's options."""
        layout = self.layout
        assert layout is not None
        layout.use_property_split = True
        layout.use_property_decorate = False
        layout.label(text="Meshes, when they are searched")
        for name in _MODEL_SETTINGS:
            layout.prop(scene_properties(), name)
        layout.prop(scene_properties(), "crs", placeholder="EPSG:...")
        layout.separator()
        layout.label(text="City models")
        layout.prop(self, "theme", placeholder="Auto")

    def steps(self, context: Context) -> Steps[Success]:
        """Imports the files, and selects and shows their buildings, ready for Find Windows."""
        from ..scene.importing.several import import_models
        from ..scene.read.shown_images import name_outside_images

        imported = yield from import_models(self._chosen_paths(), scene_settings(), theme=self.theme)
        buildings = [obj for obj in imported.objects if is_building(obj)]
        # The review begins with the active building.
        select_only(buildings, max(buildings, key=lambda building: building.dimensions.length, default=None))
        if buildings and self.options.is_invoke and not bpy.app.background:
            open_sidebar()
            frame_buildings(buildings)
        return Success(
            f"Imported {counted(len(buildings), 'building')}", [*imported.warnings, *name_outside_images(buildings)]
        )

    def _chosen_paths(self) -> list[Path]:
        """Returns the files that were selected in the browser, or else the one that `filepath` names."""
        names = [file.name for file in self.files if file.name]
        if names and self.directory:
            return [absolute_path(self.directory) / name for name in names]
        if not self.filepath:
            raise InputError("No file is given; set filepath.")
        return [absolute_path(self.filepath)]
