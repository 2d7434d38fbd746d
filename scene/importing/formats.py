"""The mesh formats that can be imported: how each is readied, and which of Blender's importers reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...core.formats.fbx import prepare_fbx
from ...core.formats.gltf import prepare_gltf
from ...core.formats.kinds import USD_SUFFIXES, suffix_of
from ...core.formats.prepared import PreparedModel
from ...core.formats.wavefront_preparing import prepare_obj
from .usd import prepare_usd, read_usd


@dataclass(frozen=True)
class Importer:
    """Brings one file format into the scene."""

    #: Takes the user's file and an empty temporary folder.
    prepare: Callable[[Path, Path], PreparedModel]
    #: Has Blender read the prepared file.
    read: Callable[[Path], None]


def _read_obj(path: Path) -> None:
    bpy.ops.wm.obj_import(filepath=str(path))


def _read_fbx(path: Path) -> None:
    bpy.ops.import_scene.fbx(filepath=str(path))


def _read_gltf(path: Path) -> None:
    # By default the importer packs whatever file an image's URI names, image or not.
    bpy.ops.import_scene.gltf(filepath=str(path), import_pack_images=False)


#: By the file's suffix.
IMPORTERS = {
    ".obj": Importer(prepare_obj, _read_obj),
    ".fbx": Importer(prepare_fbx, _read_fbx),
    ".gltf": Importer(prepare_gltf, _read_gltf),
    ".glb": Importer(prepare_gltf, _read_gltf),
    **dict.fromkeys(USD_SUFFIXES, Importer(prepare_usd, read_usd)),
}


def needs_conversion(path: Path) -> bool:
    """Returns whether Blender has no importer for a file, so that the engine must first turn it into OBJ."""
    return suffix_of(path) in (".dae", ".kml")
