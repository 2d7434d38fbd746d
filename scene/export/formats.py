"""The mesh formats: for each, one function that writes the staged objects, and one entry in `MESH_FORMATS`.

The staged objects already have Y up and are in metres, so no exporter may turn or scale them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Collection, Object
from mathutils import Matrix

from ...core.formats.prepared import ObjectRecord
from ...core.formats.wavefront_records import append_records
from ...core.util.names import UNITY_TEXTURES, textures_folder
from ..viewport.selection import select_only
from .nodes import exported_properties


@dataclass(frozen=True)
class MaterialNeeds:
    """What a format needs of the copies' materials."""

    #: Gives the folder for the images, beside an export of some name. None if the file holds its own.
    texture_folder: Callable[[str], str] | None = None
    #: Whether Blender's exporter translates node materials for it. Otherwise they are reduced to plain textured ones.
    translates_nodes: bool = False


@dataclass(frozen=True)
class MeshFormat:
    """One file format that is written from the staged copies."""

    #: Writes a collection's objects to a file.
    write: Callable[[Collection, Path], None]
    needs: MaterialNeeds


def _write_fbx(collection: Collection, path: Path) -> None:
    """Writes an FBX file that Unity imports with unit scales and no rotation."""
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        collection=collection.name,
        use_space_transform=False,
        apply_unit_scale=False,
        apply_scale_options="FBX_SCALE_ALL",
        use_mesh_modifiers=False,
        use_custom_props=True,
        path_mode="RELATIVE",
        bake_anim=False,
    )


def _write_glb(collection: Collection, path: Path) -> None:
    """Writes binary glTF, with the custom properties as extras."""
    selected_before = list(bpy.context.selected_objects)
    try:
        # Given a collection in place of a selection, the exporter searches it once for each object of the scene.
        select_only(collection.objects)
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            use_selection=True,
            use_active_scene=True,
            export_extras=True,
            export_yup=False,
            export_animations=False,
            export_current_frame=True,
        )
    finally:
        select_only(selected_before)


def _write_obj(collection: Collection, path: Path) -> None:
    """Writes an OBJ and its MTL file, with comments from which our importer restores parents and properties."""
    bpy.ops.wm.obj_export(
        filepath=str(path), collection=collection.name, forward_axis="Y", up_axis="Z", path_mode="RELATIVE"
    )
    append_records(path, [_object_record(obj) for obj in collection.objects if obj.type == "MESH"])


def _write_usd(collection: Collection, path: Path) -> None:
    """Writes USD or USDZ, by the file's extension, with Y up and with the custom properties as user properties."""
    # The exporter declares Y up only if it turns the model itself, so the roots are turned back for it.
    roots = {obj: obj.matrix_basis.copy() for obj in collection.objects if obj.parent is None}
    # Blender 5.0 replaced the switch by a choice.
    if bpy.app.version >= (5, 0):
        keep_images: dict[str, Any] = {"export_textures_mode": "NEW" if path.suffix == ".usdz" else "KEEP"}
    else:
        keep_images = {"export_textures": path.suffix == ".usdz"}
    try:
        for root, matrix in roots.items():
            root.matrix_basis = Matrix.Rotation(math.pi / 2, 4, "X") @ matrix
        bpy.ops.wm.usd_export(
            filepath=str(path),
            collection=collection.name,
            convert_orientation=True,
            export_global_forward_selection="NEGATIVE_Z",
            export_global_up_selection="Y",
            convert_world_material=False,
            relative_paths=True,
            **keep_images,
        )
    finally:
        for root, matrix in roots.items():
            root.matrix_basis = matrix


def _object_record(obj: Object) -> ObjectRecord:
    """Describes an object for an OBJ file. Its parent there is the nearest mesh above it, since OBJ has no empties."""
    parent = obj.parent
    while parent is not None and parent.type != "MESH":
        parent = parent.parent
    return ObjectRecord(name=obj.name, parent=parent.name if parent else "", properties=exported_properties(obj))


#: By the name that `--export` takes, which is also the file's extension.
MESH_FORMATS = {
    "fbx": MeshFormat(_write_fbx, MaterialNeeds(texture_folder=lambda _: UNITY_TEXTURES)),
    "obj": MeshFormat(_write_obj, MaterialNeeds(texture_folder=textures_folder)),
    "glb": MeshFormat(_write_glb, MaterialNeeds(translates_nodes=True)),
    "usd": MeshFormat(_write_usd, MaterialNeeds(texture_folder=textures_folder)),
    "usdz": MeshFormat(_write_usd, MaterialNeeds()),
}
