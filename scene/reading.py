"""Reads mesh objects into `Building`s, without changing them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.model import Building, Texture
from .images import image_file, image_path
from .materials import colour_source


@dataclass(frozen=True)
class Reading:
    """A building as it stood when it was read. It holds no Blender data, which undo would invalidate."""

    building: Building
    session_uid: int
    #: Takes the object's own coordinates to the building's metres.
    to_metres: Floats
    #: The session UID of the material behind each of the building's textures.
    materials: tuple[int, ...]
    warnings: tuple[str, ...]


def column(collection: Any, attribute: str, dtype: type, width: int = 1) -> Floats:
    values: Floats = np.empty(len(collection) * width, dtype)
    collection.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values


def to_metres(obj: Any) -> Floats:
    units = bpy.context.scene.unit_settings
    scale = 1 if units.system == "NONE" else units.scale_length
    return np.diag([scale, scale, scale, 1]) @ np.array(obj.matrix_world, dtype=float)


def transformed(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


class Reader:
    """Shares image files between the buildings of one run. `folder` takes those that are not on disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[int, Path | None] = {}

    def read(self, obj: Any) -> Reading:
        evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        try:
            return self._read(obj, evaluated.to_mesh())
        finally:
            evaluated.to_mesh_clear()

    def _file(self, image: Any) -> Path | None:
        if image.session_uid not in self._files:
            self._files[image.session_uid] = image_file(image, self._folder / f"image_{image.session_uid}")
        return self._files[image.session_uid]

    def _read(self, obj: Any, mesh: Any) -> Reading:
        if not mesh.polygons:
            raise InputError(f'"{obj.name}" has no faces; select a building with textured walls.')
        if not mesh.uv_layers:
            raise InputError(f'"{obj.name}" has no UV map; import it with its texture coordinates, or unwrap it.')
        matrix = to_metres(obj)
        loops = column(mesh.loop_triangles, "loops", np.int32, 3)
        if np.linalg.det(matrix) < 0:
            loops = loops[:, ::-1]
        slots = column(mesh.loop_triangles, "material_index", np.int32).clip(0, max(len(mesh.materials) - 1, 0))
        render_map = next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers[0])
        uv_maps: dict[str, Floats] = {}
        uvs, texture_of = np.zeros((len(loops), 3, 2), np.float32), np.full(len(loops), -1, np.int32)
        textures: list[Texture] = []
        materials, missing = [], []
        order = np.argsort(slots, kind="stable")
        for triangles in np.split(order, np.flatnonzero(np.diff(slots[order])) + 1):
            material = self._material(obj, mesh, slots[triangles[0]])
            if (source := colour_source(material)) is None:
                continue
            image = source.image_node.image
            if (path := self._file(image)) is None:
                missing.append(image_path(image).name or image.name)
                continue
            layer = mesh.uv_layers.get(source.uv_map, render_map)
            if layer.name not in uv_maps:
                uv_maps[layer.name] = column(layer.uv, "vector", np.float32, 2)
            uvs[triangles] = uv_maps[layer.name][loops[triangles]] @ source.mapping[:2] + source.mapping[2]
            texture_of[triangles] = len(textures)
            textures.append(Texture(image.name, path, source.image_node.extension))
            materials.append(material.session_uid)

        warnings = (_missing_images(obj.name, missing),) if missing else ()
        if not textures:
            raise InputError(
                *warnings or [f'"{obj.name}" has no texture; give its material a UV-mapped image as its colour.']
            )
        vertices = transformed(matrix, column(mesh.vertices, "co", np.float32, 3).astype(float))
        corners = column(mesh.loops, "vertex_index", np.int32)[loops]
        building = Building(obj.name, vertices, corners, uvs, tuple(textures), texture_of)
        return Reading(building, obj.session_uid, matrix, tuple(materials), warnings)

    @staticmethod
    def _material(obj: Any, mesh: Any, slot: int) -> Any:
        if slot < len(obj.material_slots) and obj.material_slots[slot].link == "OBJECT":
            return obj.material_slots[slot].material
        material = mesh.materials[slot] if mesh.materials else None
        return material and material.original


def _missing_images(name: str, missing: list[str]) -> str:
    first, *others = dict.fromkeys(missing)
    what = f'The image "{first}" and {len(others)} more are' if others else f'The image "{first}" is'
    return f'{what} missing from "{name}"; restore the file, or use File > External Data > Find Missing Files.'
