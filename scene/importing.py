"""Opens a model file in an empty scene."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import InputError
from .windows import is_window

_IMPORTERS: dict[str, Callable[[str], Any]] = {
    ".obj": lambda path: bpy.ops.wm.obj_import(filepath=path),
    ".gltf": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    ".glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
    ".fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path),
    ".blend": lambda path: bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False),
}
SUFFIXES = tuple(_IMPORTERS)


def open_model(path: Path) -> list[Any]:
    """The visible meshes that are not windows."""
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    if path.suffix.lower() not in _IMPORTERS:
        raise InputError(f"This is not a model that Windowsmith reads; give one of {', '.join(SUFFIXES)}.")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    try:
        _IMPORTERS[path.suffix.lower()](str(path.absolute()))
    except RuntimeError as error:
        raise InputError(f"Blender cannot read this as a {path.suffix} file; export the model again.") from error
    meshes = [
        obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get() and not is_window(obj)
    ]
    if not meshes:
        raise InputError("The file holds no visible mesh; export the building with its geometry.")
    return meshes
