"""The mesh formats: for each, one function that writes the staged objects, and one entry in `MESH_FORMATS`.

The staged objects already have Y up and are in metres, so no exporter may turn or scale them.
"""

import io
import math
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...core.formats.fbx_faces import FaceObject, add_face_objects
from ...core.formats.prepared import ObjectRecord
from ...core.formats.wavefront_records import append_records
from ...core.util.names import UNITY_TEXTURES, textures_folder
from ..viewport.selection import select_only
from .nodes import ExportNode, exported_properties
from .staging import Staged


@dataclass(frozen=True)
class Needs:
    """What a format needs of the copies."""

    #: Gives the folder for the images, beside an export of some name. None if the file holds its own.
    texture_folder: Callable[[str], str] | None = None
    #: Whether Blender's exporter translates node materials for it. Otherwise they are reduced to plain textured ones.
    translates_nodes: bool = False
    #: Whether it can write a flat window that has no object, which is many times quicker.
    takes_faces: bool = False


@dataclass(frozen=True)
class MeshFormat:
    """One file format that is written from the staged copies."""

    #: Writes the copies to a file.
    write: Callable[[Staged, Path], None]
    needs: Needs


def _write_fbx(staged: Staged, path: Path) -> None:
    """Writes an FBX file that Unity imports with unit scales and no rotation."""
    # The exporter prints a needless warning for each object that shares its mesh.
    with redirect_stdout(io.StringIO()):
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            collection=staged.collection.name,
            use_space_transform=False,
            apply_unit_scale=False,
            apply_scale_options="FBX_SCALE_ALL",
            use_mesh_modifiers=False,
            use_custom_props=True,
            path_mode="RELATIVE",
            bake_anim=False,
        )
    add_face_objects(path, [_face_object(node) for node in staged.loose_faces])


def _face_object(node: ExportNode) -> FaceObject:
    """Describes a flat window. Its parent is a building, which has no rotation."""
    assert node.face is not None
    assert node.parent is not None
    rotation = Matrix(node.matrix[:3, :3].tolist()).to_euler()
    return FaceObject(
        name=node.name,
        parent=node.parent.name,
        material=node.face.material.name,
        location=(node.matrix[:3, 3] - node.parent.matrix[:3, 3]).tolist(),
        rotation=[math.degrees(angle) for angle in rotation[:]],
        vertices=node.face.vertices,
        uvs=node.face.uvs,
        properties={name: value for name, value in node.properties.items() if not isinstance(value, list)},
    )


def _write_glb(staged: Staged, path: Path) -> None:
    """Writes binary glTF, with the custom properties as extras."""
    selected_before = list(bpy.context.selected_objects)
    try:
        # Given a collection in place of a selection, the exporter searches it once for each object of the scene.
        select_only(staged.collection.objects)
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


def _write_obj(staged: Staged, path: Path) -> None:
    """Writes an OBJ and its MTL file, with comments from which our importer restores parents and properties."""
    bpy.ops.wm.obj_export(
        filepath=str(path), collection=staged.collection.name, forward_axis="Y", up_axis="Z", path_mode="RELATIVE"
    )
    append_records(path, [_object_record(obj) for obj in staged.collection.objects if obj.type == "MESH"])


def _write_usd(staged: Staged, path: Path) -> None:
    """Writes USD or USDZ, by the file's extension, with Y up and with the custom properties as user properties."""
    # The exporter declares Y up only if it turns the model itself, so the roots are turned back for it.
    roots = {obj: obj.matrix_basis.copy() for obj in staged.collection.objects if obj.parent is None}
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
            collection=staged.collection.name,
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
    "fbx": MeshFormat(_write_fbx, Needs(texture_folder=lambda _: UNITY_TEXTURES, takes_faces=True)),
    "obj": MeshFormat(_write_obj, Needs(texture_folder=textures_folder)),
    "glb": MeshFormat(_write_glb, Needs(translates_nodes=True)),
    "usd": MeshFormat(_write_usd, Needs(texture_folder=textures_folder)),
    "usdz": MeshFormat(_write_usd, Needs()),
}
