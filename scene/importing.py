"""Opens a model file in an empty scene."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ..core.errors import InputError
from ..core.formats.wavefront import near_origin
from .images import image_path
from .windows import is_window

#: The scene's custom property that holds where its origin lies in the model's own coordinates.
ORIGIN = "windowsmith_origin"


def _import_obj(path: str) -> None:
    """Blender's importer rounds map coordinates by up to half a metre, so it gets them with the offset taken off."""
    with tempfile.TemporaryDirectory() as folder:
        near, (x, up, back) = near_origin(Path(path), Path(folder))
        bpy.ops.wm.obj_import(filepath=str(near))
        for image in bpy.data.images if near != Path(path) else ():
            image.filepath = str(image_path(image).resolve())
    if x or up or back:
        bpy.context.scene[ORIGIN] = [float(x), float(-back), float(up)]


def scene_origin() -> list[float]:
    return list(bpy.context.scene.get(ORIGIN, (0.0, 0.0, 0.0)))


_IMPORTERS: dict[str, Callable[[str], Any]] = {
    ".obj": _import_obj,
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
    except (RuntimeError, ValueError) as error:
        raise InputError(f"Blender cannot read this as a {path.suffix} file; export the model again.") from error
    meshes = [
        obj for obj in bpy.context.scene.objects if obj.type == "MESH" and obj.visible_get() and not is_window(obj)
    ]
    if not meshes:
        raise InputError("The file holds no visible mesh; export the building with its geometry.")
    return meshes
