"""Operators that write buildings and their windows to files."""

import shutil
from contextlib import AbstractContextManager
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, Object
from bpy_extras.io_utils import ExportHelper

from ..core.errors import InputError
from ..core.formats.kinds import EXPORTS, suffix_of
from ..core.settings import ExportSettings, parse_origin
from ..core.util.paths import PACKAGE_FOLDER
from ..core.util.steps import Steps
from ..core.util.wording import counted, counted_by_kind
from ..scene.edit.handlers import refit_changed_windows
from ..scene.export.preview_state import is_previewing
from ..scene.properties import scene_properties, scene_settings, with_settings
from ..scene.viewport.selection import chosen_objects, visible_meshes
from ..scene.windows.objects import buildings_among
from .base import NOT_REMEMBERED, OperatorResult, QuickOperator, Success, WindowsmithOperator
from .jobs import JobOperator
from .paths import FolderOperator, Staging, absolute_path, staged_file, staged_folder

#: The extensions that give way to the chosen format's. Any other, as in "tile.12", is part of the name.
_KNOWN_EXTENSIONS = {".json", ".jsonl", *(f".{extension}" for extension in EXPORTS.values())}


class ExportOperator(ExportHelper, WindowsmithOperator):
    """The base of the exports to one file. A subclass declares `kind`, whose values are keys of `EXPORTS`."""

    shows_result_in_panel = True
    #: The `kind` that a file name asks for by its last extension, when the call names none.
    kind_by_extension: dict[str, str] = {}
    kind: str

    filepath: StringProperty(name="File", subtype="FILE_PATH")
    selected_only: BoolProperty(name="Selected Only", description="Only the selected buildings")

    @property
    def filename_ext(self) -> str:
        """The chosen format's extension, with the dot. Blender's helper proposes a file name with it."""
        return f".{EXPORTS[self.kind]}"

    def invoke(self, context: Context, event: Event) -> OperatorResult:  # type: ignore[override]
        """Opens the file browser, on the last export's file and format if there was one."""
        self._take_kind_from_file_name()
        ExportHelper.invoke(self, context, event)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:  # type: ignore[override]
        """Corrects the extension as the user types, so that the browser warns about the right file.

        Returns whether it changed the name. The helper's own version cannot handle ".city.json".
        """
        if not Path(self.filepath).name or self._target() == absolute_path(self.filepath):
            return False
        self.filepath = str(self._target())
        return True

    def target_file(self) -> Path:
        """Returns the file to write, with the extension of its format."""
        if not self.filepath:
            raise InputError("No file is given; set filepath.")
        self._take_kind_from_file_name()
        return self._target()

    def stage(self) -> AbstractContextManager[Staging]:
        """Returns the `with` block in which to write the export."""
        path = self.target_file()
        return staged_file(path, self.filename_ext, was_named=path == absolute_path(self.filepath))

    def meshes_to_export(self, context: Context) -> list[Object]:
        """Returns the selected buildings or all visible meshes, after bringing their windows up to date.

        In a preview, it first goes back to the scene that they are in.
        """
        from ..scene.export.preview import close_preview

        if is_previewing():
            close_preview()
            if not bpy.app.background:
                # An export has no undo step of its own, and a change that none holds would corrupt the next undo.
                bpy.ops.ed.undo_push(message="Close Preview")
        refit_changed_windows()
        meshes = buildings_among(chosen_objects(context)) if self.selected_only else visible_meshes(context)
        if not meshes:
            raise InputError("There is no mesh to export; show or select a building.")
        return meshes

    def _take_kind_from_file_name(self) -> None:
        extension = Path(self.filepath).suffix.lower()
        if extension in self.kind_by_extension and not self.properties.is_property_set("kind"):
            self.kind = self.kind_by_extension[extension]

    def _target(self) -> Path:
        """Returns `filepath` with the extension of the chosen format."""
        path = absolute_path(self.filepath)
        name = path.name
        if suffix_of(path) in _KNOWN_EXTENSIONS:
            name = name[: -len(suffix_of(path))]
        return path.with_name(f"{name or 'untitled'}{self.filename_ext}")


@with_settings(ExportSettings, NOT_REMEMBERED)
class WINDOWSMITH_OT_export_unity(ExportOperator, QuickOperator):
    """Export the buildings with their windows: Y up, in metres, with unit scales and every texture"""

    bl_idname = "windowsmith.export_unity"
    bl_label = "Export for Unity"
    kind_by_extension = {".glb": "glb", ".usd": "usd", ".usdz": "usdz"}

    filter_glob: StringProperty(default="*.fbx;*.glb;*.usd;*.usdz", options={"HIDDEN"})
    kind: EnumProperty(
        name="Format",
        items=[("fbx", "FBX", ""), ("glb", "GLB", ""), ("usd", "USD", ""), ("usdz", "USDZ", "")],
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> OperatorResult:  # type: ignore[override]
        """Opens the file browser, with the Export panel's settings filled in."""
        self.read_settings(ExportSettings)
        return super().invoke(context, event)

    def run(self, context: Context) -> Success:
        """Writes the file, and beside an FBX or USD file its textures."""
        from ..scene.export.files import export_meshes
        from ..scene.export.sources import origin_for

        meshes = self.meshes_to_export(context)
        settings = self.read_settings(ExportSettings)
        origin_text = scene_properties().origin.strip()
        origin = origin_for(meshes, parse_origin(origin_text) if origin_text else None)
        with self.stage() as staging:
            warnings = export_meshes(meshes, staging.folder, staging.name, [self.kind], settings, origin)
        summary = f"Wrote {staging.final_path.name}"
        if origin.any():
            coordinates = ",".join(repr(coordinate) for coordinate in origin.tolist())
            summary += f", with its origin at {coordinates}"
        return Success(summary, [*staging.notes, *warnings])


class WINDOWSMITH_OT_export_city(ExportOperator, JobOperator):
    """Export LoD3 with each window as a real opening, beside all that the imported city model held"""

    bl_idname = "windowsmith.export_city"
    bl_label = "Export CityGML or CityJSON"
    kind_by_extension = {".json": "cityjson", ".jsonl": "cityjsonseq"}

    filter_glob: StringProperty(default="*.gml;*.json;*.jsonl", options={"HIDDEN"})
    kind: EnumProperty(
        name="Format",
        items=[("citygml", "CityGML", ""), ("cityjson", "CityJSON", ""), ("cityjsonseq", "CityJSONSeq", "")],
        options={"SKIP_SAVE"},
    )

    def steps(self, context: Context) -> Steps[Success]:
        """Writes the city model. It never replaces the file that was imported, which every later export reads."""
        from ..scene.export.city import export_city_model, source_of

        path = self.target_file()
        meshes = self.meshes_to_export(context)
        source = source_of(meshes)
        if source is not None and source.exists() and path.exists() and source.samefile(path):
            raise InputError("That is the file that the buildings were imported from; choose another name.")
        with self.stage() as staging:
            written = yield from export_city_model(meshes, scene_settings(), staging.folder, staging.name, [self.kind])
        summary = f"Wrote {counted_by_kind(written.opening_counts)} to {staging.final_path.name}"
        return Success(summary, [*staging.notes, *written.warnings])


class WINDOWSMITH_OT_export_labels(FolderOperator, JobOperator):
    """Export the selected buildings' walls and corrected windows as COCO and VIA, for `windowsmith train`"""

    bl_idname = "windowsmith.export_labels"
    bl_label = "Export Training Data"

    def steps(self, context: Context) -> Steps[Success]:
        """Writes a picture of each wall, and the two label files."""
        from ..scene.survey import export_training_data

        with staged_folder(self.chosen_folder(), "walls") as staging:
            written = yield from export_training_data(chosen_objects(context), scene_settings(), staging.folder)
        summary = f"Wrote {counted(written.count, 'wall')} to {staging.final_path}"
        return Success(summary, [*staging.notes, *written.warnings])


class WINDOWSMITH_OT_copy_unity_scripts(FolderOperator, QuickOperator):
    """Copy the package that finds and lights windows into the Assets or Packages folder of a Unity project"""

    bl_idname = "windowsmith.copy_unity_scripts"
    bl_label = "Copy Unity Scripts"
    needs_object_mode = False
    shows_result_in_panel = True

    def run(self, context: Context) -> Success:
        """Refuses if the scripts are there already. A second copy beside them would not compile."""
        target = self.chosen_folder() / "Windowsmith"
        if target.exists():
            raise InputError(f"{target} is there already; delete it first if you want the scripts anew.")
        shutil.copytree(PACKAGE_FOLDER / "unity", target)
        return Success(f"Wrote {target}")
