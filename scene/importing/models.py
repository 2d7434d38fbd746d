"""Imports a model file at full precision and with its full names."""

import shutil
import struct
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import InputError
from ...core.formats.gltf import prepare_gltf
from ...core.formats.kinds import MODEL_SUFFIXES, is_city_model, suffix_of
from ...core.formats.prepared import Prepared
from ...core.formats.wavefront import prepare_obj
from ...core.util.steps import Steps, run_blocking
from ..read.coordinates import FULL_NAME, ORIGIN, shift_in_scene
from ..read.images import image_cache_folder, image_path
from ..windows.index import index
from ..windows.objects import is_window
from .city import import_city


def _run_importer(path: Path, folder: Path) -> Prepared:
    if suffix_of(path) == ".obj":
        prepared = prepare_obj(path, folder)
        bpy.ops.wm.obj_import(filepath=str(prepared.path))
    elif suffix_of(path) == ".fbx":
        prepared = Prepared(path)
        bpy.ops.import_scene.fbx(filepath=str(path))
    else:
        prepared = prepare_gltf(path, folder)
        bpy.ops.import_scene.gltf(filepath=str(prepared.path))
    return prepared


def _unreadable(path: Path) -> InputError:
    return InputError(f"Blender cannot read this as a {path.suffix} file; export the model again.")


def import_model(path: Path) -> Steps[tuple[list[Any], list[Path]]]:
    """Returns the new objects, and the other files that they were made from."""
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    if not is_city_model(path) and suffix_of(path) not in set(MODEL_SUFFIXES) - {".blend"}:
        raise InputError(f"This is not a model that Windowsmith reads; give one of {', '.join(MODEL_SUFFIXES)}.")
    path, objects, images = path.absolute(), set(bpy.data.objects), set(bpy.data.images)
    if is_city_model(path):
        return (yield from import_city(path)), []
    with tempfile.TemporaryDirectory() as folder:
        try:
            prepared = _run_importer(path, Path(folder))
        except (RuntimeError, ValueError, LookupError, TypeError, AttributeError, struct.error) as error:
            bpy.data.batch_remove(set(bpy.data.objects) - objects)
            raise _unreadable(path) from error
    for image in set(bpy.data.images) - images:
        if image.filepath and not image.packed_file and image.source == "FILE":
            image.filepath_raw = str(image_path(image, folder=path.parent).resolve())
    new = [obj for obj in bpy.data.objects if obj not in objects]
    shift = Matrix.Translation(shift_in_scene(np.array(prepared.origin, dtype=float), is_first=not objects))
    for obj in new:
        if name := prepared.names.get(obj.name.partition(".")[0]):
            obj.name = obj[FULL_NAME] = name
        if obj.data and (name := prepared.names.get(obj.data.name.partition(".")[0])):
            obj.data.name = name
        if not obj.parent and shift != Matrix():
            obj.matrix_basis = shift @ obj.matrix_basis
    bpy.context.view_layer.update()
    return new, prepared.sources


def open_model(path: Path, origin: list[float] | None = None) -> tuple[list[Any], list[Path]]:
    """In an empty scene. Returns the visible meshes that are not windows, and the files that they come from."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    shutil.rmtree(image_cache_folder(), ignore_errors=True)
    index.forget()
    sources: list[Path] = []
    if suffix_of(path) == ".blend" and path.is_file():
        try:
            bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
        except RuntimeError as error:
            raise _unreadable(path) from error
        sources = [Path(bpy.path.abspath(library.filepath)) for library in bpy.data.libraries]
    else:
        if origin and any(origin):
            bpy.context.scene[ORIGIN] = origin
        _, sources = run_blocking(import_model(path))
    meshes = [
        obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get() and not is_window(obj)
    ]
    if not meshes:
        raise InputError("The file holds no visible mesh; export the building with its geometry.")
    linked = (image for image in bpy.data.images if image.users and image.filepath and not image.packed_file)
    return meshes, [*sources, *map(image_path, linked)]
