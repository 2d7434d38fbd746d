"""Imports a model file at full precision and with its full names, or opens one as the whole scene."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.engine.tasks.convert import ConvertToObj
from ...core.engine.tasks.tiles import DecodeGltf
from ...core.errors import InputError
from ...core.formats.archives import model_file
from ...core.formats.gltf import needs_decoding, prepare_gltf
from ...core.formats.kinds import ARCHIVE_SUFFIXES, MODEL_SUFFIXES, is_city_model, is_tileset, suffix_of
from ...core.formats.prepared import unreadable_model_error
from ...core.util.steps import Steps, run_blocking
from ...core.util.unpacked import lasting_files
from .. import engine
from ..context import current_scene, current_view_layer
from ..custom_properties import properties_of
from ..export.nodes import PART
from ..export.preview_state import show_source_scene
from ..operator_errors import OperatorError, real_operator_errors
from ..read.coordinates import CRS, ORIGIN, shift_in_scene
from ..read.images import image_cache_folder
from ..read.shown_images import MODEL_FOLDER, shown_files
from ..read.textures import note_missing_library
from ..windows.properties import is_window
from ..windows.repair import repair_scene
from .city import import_city
from .formats import IMPORTERS, Importer, needs_conversion
from .restoring import clamp_images, locate_images, pack_archived_images, restore_objects
from .tiles import import_tileset

#: The geometry nodes that take any file at all, and so could spell a private one out in the exported meshes.
_TEXT_READER_NODES = ("GeometryNodeImportText", "GeometryNodeImportCSV")


@dataclass(frozen=True)
class ImportedModel:
    """What a model file became."""

    objects: list[Object]
    #: The other files that the objects were made from. A missing one is listed too.
    sources: list[Path]
    #: What the user should know of how it was read.
    warnings: Sequence[str] = ()


class OpenModel(NamedTuple):
    """A model that is alone in the scene."""

    #: Its visible buildings.
    objects: list[Object]
    #: Every other file that they depend on. A missing one is listed too.
    sources: list[Path]


def import_model(path: Path, up: str = "auto", unit: str = "auto", theme: str = "") -> Steps[ImportedModel]:
    """Adds a model to the scene. The result lists all the new objects, and their sources except for images.

    Args:
        up, unit: Those of the settings. They count for 3D Tiles, which are stood upright as they are read.
        theme: That of a city model.
    """
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    path = path.absolute()
    if suffix_of(path) in ARCHIVE_SUFFIXES:
        return (yield from _import_archive(path, up, unit, theme))
    if needs_conversion(path):
        return (yield from _import_converted(path))
    if is_tileset(path):
        tileset = yield from import_tileset(path, up, unit)
        return ImportedModel(tileset.objects, sources=tileset.sources, warnings=tileset.warnings)
    if suffix_of(path) in (".gltf", ".glb") and needs_decoding(path):
        return (yield from _import_decoded_gltf(path))
    if is_city_model(path):
        objects = yield from import_city(path, theme=theme)
        return ImportedModel(objects, sources=[])
    if suffix_of(path) not in IMPORTERS:
        raise InputError(f"This is not a model that Windowsmith reads; give one of {', '.join(MODEL_SUFFIXES)}.")
    return _import_meshes(path, IMPORTERS[suffix_of(path)])


def _import_decoded_gltf(path: Path) -> Steps[ImportedModel]:
    """Has the engine decode a glTF file that Blender could not read as it is, and imports the copy."""
    with engine.job_folder() as folder:
        decoded = yield from engine.run(DecodeGltf(path), folder=folder)
        return _import_meshes(path, replace(IMPORTERS[".glb"], prepare=partial(prepare_gltf, decoded=decoded)))


def _import_archive(path: Path, up: str, unit: str, theme: str) -> Steps[ImportedModel]:
    """Imports the model in an archive, and packs its images before the unpacked files go."""
    with model_file(path) as file:
        if suffix_of(file) == ".blend":
            raise InputError("The archive holds a .blend file; unpack it, and use File > Open or File > Append.")
        imported = yield from import_model(file, up, unit, theme)
        pack_archived_images(imported.objects)
        return replace(imported, sources=lasting_files(imported.sources))


def _import_converted(path: Path) -> Steps[ImportedModel]:
    """Imports a file that the engine turns into OBJ."""
    with engine.job_folder() as folder:
        converted = yield from engine.run(ConvertToObj(path), folder=folder)
        imported = _import_meshes(path, IMPORTERS[".obj"], stand_in=converted.path)
        sources = [source for source in imported.sources if not source.is_relative_to(folder)]
    if converted.crs:
        for obj in imported.objects:
            obj[CRS] = converted.crs
    return ImportedModel(imported.objects, sources=[*converted.sources, *sources])


def _import_meshes(path: Path, importer: Importer, stand_in: Path | None = None) -> ImportedModel:
    """Runs one of Blender's importers on a prepared copy of the file, and undoes the preparation in the scene.

    Args:
        stand_in: The file to read in its place, if it had to be converted.
    """
    earlier_objects = set(bpy.data.objects)
    earlier_images = set(bpy.data.images)
    with tempfile.TemporaryDirectory() as folder:
        prepared = importer.prepare(stand_in or path, Path(folder))
        try:
            with real_operator_errors():
                importer.read(prepared.path)
        except OperatorError as error:
            bpy.data.batch_remove(list(set(bpy.data.objects) - earlier_objects))
            bpy.data.batch_remove(list(set(bpy.data.images) - earlier_images))
            raise unreadable_model_error(path, str(error)) from error
        cut_off = locate_images(set(bpy.data.images) - earlier_images, path)

    objects = restore_objects([obj for obj in bpy.data.objects if obj not in earlier_objects], prepared)
    if prepared.missing_library:
        note_missing_library(objects, prepared.missing_library)
    clamp_images(objects, prepared.clamped_images)
    shift = shift_in_scene(np.array(prepared.origin, dtype=float), is_first=not earlier_objects)
    if shift.any():
        for obj in objects:
            if obj.parent is None:
                obj.matrix_basis = Matrix.Translation(shift.tolist()) @ obj.matrix_basis
    current_view_layer().update()
    repair_scene()
    return ImportedModel(objects, sources=[*prepared.sources, *cut_off])


def open_model(path: Path, origin: list[float] | None = None, up: str = "auto", unit: str = "auto") -> OpenModel:
    """Replaces the open file by a model. The result lists its visible buildings, and every file that they depend on.

    Args:
        path: Any model, a .blend file too.
        origin: The point of the model's coordinates to put at the scene's origin, if the model lies near it.
        up, unit: As for `import_model`.
    """
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    shutil.rmtree(image_cache_folder(), ignore_errors=True)
    if suffix_of(path) == ".blend" and path.is_file():
        sources = _open_blend(path)
        show_source_scene()
        repair_scene()
    else:
        if origin and any(origin):
            current_scene()[ORIGIN] = origin
        sources = run_blocking(import_model(path, up, unit)).sources

    meshes = [obj for obj in current_scene().objects if obj.type == "MESH"]
    # The glass and the distant wall of a framed export are no buildings.
    buildings = [obj for obj in meshes if obj.visible_get() and not is_window(obj) and PART not in properties_of(obj)]
    if not buildings:
        raise InputError("The file holds no visible mesh; export the building with its geometry.")
    windows = [obj for obj in meshes if is_window(obj)]
    return OpenModel(buildings, sources=[*sources, *shown_files([*buildings, *windows])])


def _open_blend(path: Path) -> list[Path]:
    """Opens a .blend file without running its scripts. Returns the libraries and mesh caches that it links to."""
    try:
        with real_operator_errors():
            bpy.ops.wm.open_mainfile(filepath=str(path.absolute()), load_ui=False, use_scripts=False)
    except OperatorError as error:
        raise InputError(f"Blender {bpy.app.version_string} cannot read this .blend file ({error}).") from error
    _refuse_text_readers()
    # This file is now the model, whichever folder it says that its images once came from.
    for image in bpy.data.images:
        image.pop(MODEL_FOLDER, None)
    linked = [library for library in bpy.data.libraries if library.packed_file is None]
    sources = [bpy.path.abspath(library.filepath) for library in linked]
    sources += [bpy.path.abspath(cache.filepath, library=cache.library) for cache in bpy.data.cache_files]
    return [Path(source) for source in sources]


def _refuse_text_readers() -> None:
    """Raises `InputError` if the open file has geometry nodes that read a text file. Their path can be computed."""
    for tree in bpy.data.node_groups:
        for node in tree.nodes:
            if node.bl_idname in _TEXT_READER_NODES and tree.users and not node.mute:
                raise InputError(
                    f'The geometry nodes "{tree.name}" read a text file, which could be any file on this computer; '
                    "apply their modifier in Blender and save the model again."
                )
