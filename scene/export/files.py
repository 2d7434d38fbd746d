"""Writes buildings with their windows as FBX, GLB, OBJ or .blend, with every texture."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.errors import InputError
from ...core.settings import ExportSettings
from ...core.util.arrays import Floats
from ...core.util.files import textures_folder
from ..read.coordinates import SHARED_WITHIN, far_origin, scene_origin
from ..read.images import image_path
from ..windows.objects import select_only
from .copies import temporary_copies
from .staging import Stage
from .textures import Textures


def origin_for(
    meshes: Sequence[Any], fixed: Sequence[float] | None = None, shared: Sequence[float] | None = None
) -> Floats:
    """The point of the model's own coordinates that becomes the export's origin.

    `shared` is that of the other files of a run, and counts unless this model is somewhere else altogether.
    """
    if fixed is not None:
        return np.array(fixed, dtype=float)
    position = np.array(meshes[0].matrix_world, dtype=float)[:3] @ (*np.mean(meshes[0].bound_box, axis=0), 1)
    if shared is not None and abs(position + scene_origin() - shared).max() < SHARED_WITHIN:
        return np.array(shared, dtype=float)
    return scene_origin() + far_origin(position)


def _write_glb(path: str, collection: Any) -> None:
    """By selection: given a collection, the exporter searches all of it once for each object of the scene."""
    selected = bpy.context.selected_objects
    try:
        select_only(collection.objects)
        bpy.ops.export_scene.gltf(
            filepath=path,
            use_selection=True,
            use_active_scene=True,
            export_extras=True,
            export_yup=False,
            export_animations=False,
            export_current_frame=True,
        )
    finally:
        select_only(selected)


def _write(kind: str, path: str, collection: Any) -> None:
    """The copies already have Y up, so no exporter may turn them."""
    if kind == "glb":
        _write_glb(path, collection)
    elif kind == "fbx":
        bpy.ops.export_scene.fbx(
            filepath=path,
            collection=collection.name,
            use_space_transform=False,
            apply_unit_scale=False,
            apply_scale_options="FBX_SCALE_ALL",
            use_mesh_modifiers=False,
            use_custom_props=True,
            path_mode="RELATIVE",
            bake_anim=False,
        )
    else:
        bpy.ops.wm.obj_export(
            filepath=path, collection=collection.name, forward_axis="Y", up_axis="Z", path_mode="RELATIVE"
        )


def export_meshes(
    meshes: Sequence[Any], folder: Path, name: str, kinds: Collection[str], settings: ExportSettings, origin: Floats
) -> list[str]:
    """As any of fbx, obj and glb. Returns warnings."""
    missing: set[str] = set()
    # GLB holds its own textures, and more of a material than the other two can.
    for group in filter(None, ([kind for kind in some if kind in kinds] for some in (("fbx", "obj"), ("glb",)))):
        with tempfile.TemporaryDirectory() as spare, temporary_copies() as copies:
            textures = Textures(copies, Path(spare) if "glb" in group else folder / textures_folder(name))
            stage = Stage(copies, settings, origin)
            stage.add(meshes)
            stage.dress(textures, simplify="glb" not in group)
            collection, missing = stage.collection(), missing | textures.missing
            for kind in group:
                try:
                    _write(kind, str(folder / f"{name}.{kind}"), collection)
                except RuntimeError as error:
                    raise InputError(f"Blender could not write {name}.{kind}; check the free disk space.") from error
    return [f'The image "{image}" is missing, and was left out of the export.' for image in sorted(missing)]


def save_blend(path: Path) -> None:
    """It packs the scene's images, so it is for scenes that the command owns."""
    for image in bpy.data.images:
        is_on_disk = image.source in ("FILE", "TILED") and image_path(image).is_file()
        if image.users and not image.packed_file and not image.library and (is_on_disk or image.is_dirty):
            image.pack()
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True, relative_remap=False)
    except RuntimeError as error:
        raise InputError(f"Blender could not write {path.name}; check the free disk space.") from error
