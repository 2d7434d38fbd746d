"""Copies of materials whose images are files beside the export."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.util.arrays import Floats
from ...core.util.files import file_name, write_bytes
from ..read.colour_source import ColourSource, colour_source
from ..read.images import FIRST_TILE, image_file, pixels_of, tiles_of
from ..read.mesh import read_array, render_uv_map, write_uvs
from ..windows.crop_materials import image_digest, plain_material
from .copies import Copies


def encoded(pixels: Floats) -> bytes:
    """As PNG, from RGBA with the bottom row first."""
    image = bpy.data.images.new("encoding", *pixels.shape[1::-1], alpha=bool(pixels[..., 3].min() < 1))
    try:
        with tempfile.TemporaryDirectory() as folder:
            image.pixels.foreach_set(np.ascontiguousarray(pixels, np.float32).ravel())
            image.filepath_raw, image.file_format = str(Path(folder, "image.png")), "PNG"
            image.save()
            return Path(image.filepath_raw).read_bytes()
    finally:
        bpy.data.images.remove(image)


def _is_plain(source: ColourSource, mesh: Any) -> bool:
    """Whether FBX can say it: the image goes straight into a Principled BSDF, by the first UV map as it is."""
    links = source.image_node.outputs[0].links
    is_direct = len(source.nodes) == 1 and any(link.to_socket.identifier == "Base Color" for link in links)
    layer = mesh.uv_layers.get(source.uv_map) or render_uv_map(mesh)
    is_mapped = layer != mesh.uv_layers[0] or not np.allclose(source.mapping, np.eye(3, 2))
    return is_direct and not is_mapped and source.image_node.image.source != "TILED"


class Textures:
    def __init__(self, copies: Copies, folder: Path) -> None:
        self._copies, self._folder = copies, folder
        self._images: dict[tuple[Any, int], Any] = {}
        self._materials: dict[tuple[Any, int], Any] = {}
        self._ready: set[Any] = set()
        self.missing: set[str] = set()

    def write(self, name: str, data: bytes, suffix: str = ".png") -> Any:
        """The digest in the file's name keeps it from replacing a different picture."""
        path = self._folder / f"{file_name(Path(name).stem)}-{image_digest(data)[:6]}{suffix}"
        write_bytes(path, data)
        return self._copies.keep(bpy.data.images.load(str(path)))

    def finished(self, material: Any) -> Any:
        """Takes a material that was made for the export, and needs no copy."""
        self._ready.add(self._copies.keep(material))
        return material

    def adopt(self, material: Any, mesh: Any, *, simplify: bool) -> Any:
        """Takes a new material of a window, whose crop is written already and whose other images are not."""
        source = colour_source(self.finished(material))
        assert source
        for group in source.nodes[:-1]:
            self._copies.keep(group.node_tree)
        if simplify and not _is_plain(source, mesh):
            name, material.name = material.name, "unused"
            return self.finished(plain_material(name, source.image_node.image, "EXTEND"))
        self._write_images(material, but=source.image_node)
        return material

    def _write_images(self, material: Any, but: Any = None) -> None:
        for node in material.node_tree.nodes if material.node_tree else ():
            if node.type == "TEX_IMAGE" and node.image and node != but:
                node.image = self._image(node.image)

    def _image(self, image: Any, tile: int = FIRST_TILE) -> Any:
        if (image, tile) not in self._images:
            path = image_file(image, tile)
            if path is None:
                self.missing.add(image.name)
                copy = None
            elif path.suffix.lower() in (".png", ".jpg", ".jpeg") or image.source == "TILED":
                copy = self.write(image.name, path.read_bytes(), path.suffix.lower())
            else:
                copy = self.write(image.name, encoded(pixels_of(image)))
            if copy and image.colorspace_settings.is_data:
                copy.colorspace_settings.is_data = True
            self._images[image, tile] = copy
        return self._images[image, tile]

    def _copy(self, material: Any) -> Any:
        if (material, 0) not in self._materials:
            name, copy = self._copies.name_of(material), self.finished(material.copy())
            copy.name, self._materials[material, 0] = name, copy
            self._write_images(copy)
        return self._materials[material, 0]

    def _simplified(self, material: Any, source: ColourSource, tile: int) -> Any:
        if (material, tile) not in self._materials:
            name = self._copies.name_of(material) + f"_{tile}" * (tile != FIRST_TILE)
            image = self._image(source.image_node.image, tile)
            self._materials[material, tile] = self.finished(plain_material(name, image, source.image_node.extension))
        return self._materials[material, tile]

    def dress(self, mesh: Any, *, simplify: bool) -> None:
        """Replaces the materials of a copied mesh. `simplify` bakes into its UVs what only Blender could show."""
        for slot, material in enumerate(list(mesh.materials)):
            if material is None or material in self._ready:
                continue
            source = colour_source(material) if mesh.uv_layers else None
            if source is None or _is_plain(source, mesh) or not (simplify or source.image_node.image.source == "TILED"):
                mesh.materials[slot] = self._copy(material)
            else:
                self._bake(mesh, slot, material, source)

    def _bake(self, mesh: Any, slot: int, material: Any, source: ColourSource) -> None:
        slots, counts = (read_array(mesh.polygons, name, np.int32) for name in ("material_index", "loop_total"))
        layer, own = mesh.uv_layers.get(source.uv_map) or render_uv_map(mesh), slots == slot
        baked = read_array(layer.uv, "vector", np.float32, 2) @ source.mapping[:2] + source.mapping[2]
        mesh.materials[slot] = self._simplified(material, source, FIRST_TILE)
        if source.image_node.image.source == "TILED":
            tiles, corners = tiles_of((np.add.reduceat(baked, np.cumsum(counts) - counts) / counts[:, None])[:, None])
            baked -= np.repeat(corners[:, 0], counts, axis=0)
            for tile in set(tiles[own].tolist()) - {FIRST_TILE}:
                slots[own & (tiles == tile)] = len(mesh.materials)
                mesh.materials.append(self._simplified(material, source, tile))
            mesh.polygons.foreach_set("material_index", slots)
        uvs = np.where(
            np.repeat(own, counts)[:, None], baked, read_array(mesh.uv_layers[0].uv, "vector", np.float32, 2)
        )
        write_uvs(mesh, mesh.uv_layers[0], uvs)
