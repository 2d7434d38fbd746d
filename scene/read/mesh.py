"""Reads a mesh object into a `Building`, without changing it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.errors import InputError
from ...core.limits import check_triangle_count
from ...core.model import Building, Texture
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Bools, Floats, Ints, group_indices
from .colour_source import colour_source
from .coordinates import full_name, scene_to_metres
from .images import FIRST_TILE, image_file, image_path, tiles_of

#: The vertex attributes in which 3D Tiles number a tile's buildings.
BATCH_IDS = ("_BATCHID", "_FEATURE_ID_0")


@dataclass(frozen=True)
class MeshSnapshot:
    """A building as it stood when it was read. It holds no Blender data, which undo would invalidate."""

    building: Building
    session_uid: int
    #: Takes the object's own coordinates to the building's metres.
    to_metres: Floats
    #: The session UIDs of the material and the image behind each of the building's textures.
    materials: tuple[int, ...]
    images: tuple[int, ...]
    #: Where the building has no texture, the first says why.
    warnings: tuple[str, ...]
    #: The largest of its own coordinates.
    reach: float
    pose: Floats

    def posed(self, pose: Floats) -> "MeshSnapshot":
        matrix = np.eye(4)
        matrix[:3, :3] = pose
        building = replace(self.building, vertices=self.building.vertices @ pose.T)
        return replace(self, building=building, to_metres=matrix @ self.to_metres, pose=pose)


def read_array(collection: Any, attribute: str, dtype: type, width: int = 1) -> Floats:
    values: Floats = np.empty(len(collection) * width, dtype)
    collection.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values


def write_uvs(mesh: Any, layer: Any, uvs: Floats) -> None:
    """Through the attribute: before Blender 5, the layer's own `uv` would also change the mesh's copies."""
    mesh.attributes[layer.name].data.foreach_set("vector", uvs.astype(np.float32).ravel())


def render_uv_map(mesh: Any) -> Any:
    return next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers[0])


def _material(obj: Any, mesh: Any, slot: int) -> Any:
    if slot < len(obj.material_slots) and obj.material_slots[slot].link == "OBJECT":
        return obj.material_slots[slot].material
    material = mesh.materials[slot] if mesh.materials else None
    return material and material.original


def _painted(obj: Any, mesh: Any, loops: Ints) -> Iterator[tuple[Ints, Floats, Any, Any, int]]:
    """For each material, or each of its UDIM tiles: its triangles, their UVs, it, its image node and the tile."""
    slots = read_array(mesh.loop_triangles, "material_index", np.int32).clip(0, max(len(mesh.materials) - 1, 0))
    uv_maps: dict[str, Floats] = {}
    for triangles in group_indices(slots):
        material = _material(obj, mesh, slots[triangles[0]])
        if source := colour_source(material):
            layer = mesh.uv_layers.get(source.uv_map) or render_uv_map(mesh)
            if layer.name not in uv_maps:
                uv_maps[layer.name] = read_array(layer.uv, "vector", np.float32, 2)
            uvs = uv_maps[layer.name][loops[triangles]] @ source.mapping[:2] + source.mapping[2]
            if source.image_node.image.source != "TILED":
                yield triangles, uvs, material, source.image_node, FIRST_TILE
                continue
            tiles, corners = tiles_of(uvs)
            for tile in np.unique(tiles).tolist():
                yield triangles[tiles == tile], (uvs - corners)[tiles == tile], material, source.image_node, tile


def _batch_ids(mesh: Any, corners: Ints) -> Ints:
    attribute = next(filter(None, map(mesh.attributes.get, BATCH_IDS)), None)
    if attribute is None or attribute.domain != "POINT" or attribute.data_type not in ("FLOAT", "INT"):
        return np.zeros(0, int)
    values = read_array(attribute.data, "value", np.float32 if attribute.data_type == "FLOAT" else np.int32)
    return np.nan_to_num(values).round().astype(int)[corners[:, 0]]


def _chosen(obj: Any, mesh: Any) -> Bools:
    if any(modifier.show_viewport for modifier in obj.modifiers) and len(mesh.polygons) != len(obj.data.polygons):
        raise InputError(f'A modifier changes the faces of "{obj.name}"; apply it, or search the whole building.')
    return read_array(obj.data.polygons, "select", bool)[read_array(mesh.loop_triangles, "polygon_index", np.int32)]


class MeshReader:
    """Shares image files between the buildings of one run."""

    def __init__(self, *, selected_faces: bool = False) -> None:
        self._selected_faces = selected_faces
        self._files: dict[tuple[int, int], Path | None] = {}

    def read(self, obj: Any) -> MeshSnapshot:
        if self._selected_faces and obj.mode == "EDIT":
            obj.update_from_editmode()
        evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        try:
            return self._read(obj, evaluated.to_mesh())
        finally:
            evaluated.to_mesh_clear()

    def _file(self, image: Any, tile: int) -> Path | None:
        if (image.session_uid, tile) not in self._files:
            self._files[image.session_uid, tile] = image_file(image, tile)
        return self._files[image.session_uid, tile]

    def _read(self, obj: Any, mesh: Any) -> MeshSnapshot:
        matrix = scene_to_metres(np.eye(3)) @ np.array(obj.matrix_world, dtype=float)
        if not (mesh.polygons and np.isfinite(matrix).all() and np.linalg.det(matrix)):
            raise InputError(f'"{obj.name}" has no faces or no size; select a building with textured walls.')
        check_triangle_count(len(mesh.loops) - 2 * len(mesh.polygons), obj.name)
        loops = read_array(mesh.loop_triangles, "loops", np.int32, 3)[:, :: -1 if np.linalg.det(matrix) < 0 else 1]
        uvs, texture_of = np.zeros((len(loops), 3, 2), np.float32), np.full(len(loops), -1, np.int32)
        textures: list[Texture] = []
        materials, images, missing = [], [], []
        for triangles, own_uvs, material, node, tile in _painted(obj, mesh, loops) if mesh.uv_layers else ():
            if path := self._file(node.image, tile):
                uvs[triangles], texture_of[triangles] = own_uvs, len(textures)
                textures.append(Texture(node.image.name, path, node.extension))
                materials.append(material.session_uid)
                images.append(node.image.session_uid)
            else:
                missing.append(image_path(node.image, tile).name or node.image.name)

        warnings = (_missing_images(obj.name, missing),) if missing else ()
        if not mesh.uv_layers:
            warnings = (f'"{obj.name}" has no UV map; import it with its texture coordinates, or unwrap it.',)
        elif not textures and not missing:
            warnings = (f'"{obj.name}" has no texture; give its material a UV-mapped image as its colour.',)
        own = read_array(mesh.vertices, "co", np.float32, 3).astype(float)
        corners = read_array(mesh.loops, "vertex_index", np.int32)[loops]
        marks = _batch_ids(mesh, corners), _chosen(obj, mesh) if self._selected_faces else np.zeros(0, bool)
        building = Building(full_name(obj), transformed(matrix, own), corners, uvs, (*textures,), texture_of, *marks)
        reach = float(abs(own[corners[:, 0]]).max(where=np.isfinite(own[corners[:, 0]]), initial=0))
        return MeshSnapshot(building, obj.session_uid, matrix, (*materials,), (*images,), warnings, reach, np.eye(3))


def _missing_images(name: str, missing: list[str]) -> str:
    first, *others = dict.fromkeys(missing)
    what = f'The image "{first}" and {len(others)} more are' if others else f'The image "{first}" is'
    return f'{what} missing from "{name}"; restore the file, or use File > External Data > Find Missing Files.'
