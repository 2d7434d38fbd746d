"""The operator that imports a building model."""

from bpy.props import StringProperty
from bpy.types import Context
from bpy_extras.io_utils import ImportHelper

from ..core.errors import InputError
from ..core.formats.kinds import MODEL_SUFFIXES
from ..core.settings import THEME
from ..core.util.steps import Steps
from ..core.util.wording import counted
from ..scene.viewport.selection import select_only
from ..scene.windows.ownership import is_building
from .base import Success
from .jobs import JobOperator
from .paths import absolute_path

#: City models also come as plain .xml and .json, and placed ones as .kml.
#: A .blend file is for Blender's own Open and Append.
_LISTED_SUFFIXES = [suffix for suffix in (*MODEL_SUFFIXES, ".xml", ".json", ".kml") if suffix != ".blend"]


# Blender's stubs give the helper's methods other result types than the operator's.
class WINDOWSMITH_OT_import_model(ImportHelper, JobOperator):  # type: ignore[misc]
    """Import a city model, 3D Tiles, a mesh or a ZIP of one, without rounding map coordinates or cutting long ids"""

    bl_idname = "windowsmith.import_model"
    bl_label = "Import Building Model"
    bl_options = {"UNDO"}

    filepath: StringProperty(name="File", subtype="FILE_PATH", options={"HIDDEN"})
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in _LISTED_SUFFIXES), options={"HIDDEN"})
    theme: StringProperty(name=THEME.label, description=THEME.help, options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps[Success]:
        """Imports the file and selects its buildings, ready for Find Windows."""
        from ..scene.importing.models import import_model
        from ..scene.read.shown_images import name_outside_images

        if not self.filepath:
            raise InputError("No file is given; set filepath.")
        imported = yield from import_model(absolute_path(self.filepath), theme=self.theme)
        buildings = [obj for obj in imported.objects if is_building(obj)]
        select_only(buildings, buildings[0] if buildings else None)
        return Success(
            f"Imported {counted(len(buildings), 'building')}", [*imported.warnings, *name_outside_images(buildings)]
        )
