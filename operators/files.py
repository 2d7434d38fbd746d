"""Import and export."""

import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..core.errors import InputError
from ..core.formats.kinds import EXPORTS, MODEL_SUFFIXES, suffix_of
from ..core.settings import ExportSettings, Settings, parse_origin
from ..core.util.files import staging_folder
from ..core.util.paths import PACKAGE_FOLDER
from ..core.util.steps import Steps
from ..core.util.wording import counted
from ..scene.edit.handlers import refit_changed_windows
from ..scene.properties import setting_properties
from ..scene.windows.objects import buildings_among, is_window, select_only
from .base import chosen_objects
from .browsing import FOLDER, AsksForPath
from .edit import InObjectMode


def _file(patterns: str) -> dict[str, Any]:
    return {
        "filepath": StringProperty(name="File", subtype="FILE_PATH"),
        "filter_glob": StringProperty(default=patterns, options={"HIDDEN"}),
    }


class _Export(AsksForPath, InObjectMode):
    kind: str
    filepath: str
    selected_only: bool

    def target(self) -> Path:
        """With the extension of its kind."""
        path = Path(bpy.path.abspath(self.filepath))
        name = path.name[: -len(suffix_of(path))] if suffix_of(path)[1:] in EXPORTS.values() else path.name
        return path.with_name(f"{name or 'untitled'}.{EXPORTS[self.kind]}")

    def check(self, context: Any) -> bool:
        """The file browser calls this, and then warns if that file exists."""
        before = self.filepath
        self.filepath = str(self.target()) if Path(before).name else before
        return self.filepath != before

    def meshes(self, context: Any) -> list[Any]:
        if not self.filepath:
            raise InputError("No file is given; set filepath.")
        loose = [obj for obj in context.visible_objects if obj.type == "MESH" and not (is_window(obj) and obj.parent)]
        meshes = buildings_among(chosen_objects(context)) if self.selected_only else loose
        if not meshes:
            raise InputError("There is no mesh to export; show or select a building.")
        refit_changed_windows()
        return meshes

    def invoke(self, context: Any, event: Any) -> set[str]:
        if not self.properties.is_property_set("filepath"):  # type: ignore[attr-defined]
            self.filepath = str(Path(bpy.data.filepath or "untitled").with_suffix(f".{EXPORTS[self.kind]}"))
        return super().invoke(context, event)


_SELECTED = {"selected_only": BoolProperty(name="Selected Only", description="Only the selected buildings")}


class WINDOWSMITH_OT_export_unity(_Export, bpy.types.Operator):
    """Export the buildings with their windows: Y up, in metres, with unit scales and every texture"""

    bl_idname, bl_label = "windowsmith.export_unity", "Export for Unity"
    __annotations__ = {
        **_file("*.fbx;*.glb"),
        "kind": EnumProperty(name="Format", items=[("fbx", "FBX", ""), ("glb", "GLB", "")], options={"SKIP_SAVE"}),
        **_SELECTED,
        **setting_properties(ExportSettings, {"SKIP_SAVE"}),
    }

    def invoke(self, context: Any, event: Any) -> set[str]:
        self.settings(context, ExportSettings)
        return super().invoke(context, event)

    def act(self, context: Any) -> str:
        from ..scene.export.files import export_meshes, origin_for

        if not self.properties.is_property_set("kind") and self.filepath.lower().endswith(".glb"):
            self.kind = "glb"
        meshes, path = self.meshes(context), self.target()
        settings, fixed = self.settings(context, ExportSettings), context.scene.windowsmith.origin
        origin = origin_for(meshes, parse_origin(fixed) if fixed.strip() else None)
        with staging_folder(path.parent, path.stem) as folder:
            for warning in export_meshes(meshes, folder, path.stem, [self.kind], settings, origin):
                self.report({"WARNING"}, warning)
        return f"Wrote {path.name}" + f", with its origin at {','.join(map(repr, origin.tolist()))}" * bool(
            origin.any()
        )


class WINDOWSMITH_OT_export_city(_Export, bpy.types.Operator):
    """Export LoD3 with each window as a real opening, beside all that the imported city model held"""

    bl_idname, bl_label = "windowsmith.export_city", "Export CityGML or CityJSON"
    __annotations__ = {
        **_file("*.gml;*.json"),
        "kind": EnumProperty(
            name="Format", items=[("citygml", "CityGML", ""), ("cityjson", "CityJSON", "")], options={"SKIP_SAVE"}
        ),
        **_SELECTED,
    }

    def steps(self, context: Any) -> Steps[str]:
        from ..scene.export.city import export_city, source_of

        if not self.properties.is_property_set("kind") and self.filepath.lower().endswith(".json"):
            self.kind = "cityjson"
        meshes, path = self.meshes(context), self.target()
        if (source := source_of(meshes)) and source.resolve() == path.resolve():
            raise InputError("That is the file that the buildings were imported from; choose another name.")
        name, settings = path.name.removesuffix(f".{EXPORTS[self.kind]}"), Settings.read_from(context.scene.windowsmith)
        with staging_folder(path.parent, name) as folder:
            written = yield from export_city(meshes, settings, folder, name, [self.kind])
        return f"Wrote {counted(sum(map(len, written.values())), 'window')} to {path.name}"


class WINDOWSMITH_OT_export_labels(AsksForPath, InObjectMode, bpy.types.Operator):
    """Export the selected buildings' walls and corrected windows as COCO and VIA, for `windowsmith train`"""

    bl_idname, bl_label = "windowsmith.export_labels", "Export Training Data"
    __annotations__ = dict(FOLDER)

    def steps(self, context: Any) -> Steps[str]:
        from ..scene.survey import export_labels

        folder = self.folder_for_labels()
        count = yield from export_labels(chosen_objects(context), Settings.read_from(context.scene.windowsmith), folder)
        return f"Wrote {counted(count, 'wall')} to {folder}"


class WINDOWSMITH_OT_copy_unity_scripts(AsksForPath, bpy.types.Operator):
    """Copy the two C# scripts that give each window a component into a Unity project's Assets folder"""

    bl_idname, bl_label = "windowsmith.copy_unity_scripts", "Copy Unity Scripts"
    __annotations__ = dict(FOLDER)

    def act(self, context: Any) -> str:
        target = self.folder() / "Windowsmith"
        if target.exists():
            raise InputError(f"{target} is there already; delete it first if you want the scripts anew.")
        shutil.copytree(PACKAGE_FOLDER / "unity", target)
        return f"Wrote {target}"


class WINDOWSMITH_OT_import_model(AsksForPath, InObjectMode, bpy.types.Operator):
    """Import CityGML, CityJSON, OBJ, glTF or FBX, without rounding map coordinates or cutting long ids"""

    bl_idname, bl_label, bl_options = "windowsmith.import_model", "Import Building Model", {"UNDO"}
    __annotations__ = _file(
        ";".join(f"*{suffix}" for suffix in (*MODEL_SUFFIXES, ".xml", ".json") if suffix != ".blend")
    )

    def steps(self, context: Any) -> Steps[str]:
        from ..scene.importing.models import import_model

        objects, _ = yield from import_model(Path(bpy.path.abspath(self.filepath)))
        meshes = [obj for obj in objects if obj.type == "MESH" and not is_window(obj)]
        select_only(meshes, next(iter(meshes), None))
        return f"Imported {counted(len(meshes), 'building')}"
