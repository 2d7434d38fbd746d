"""Gives copied windows the materials that the export asks for: shared pages, one each, or glass."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...core.shapes.packing import GUTTER, PAGE, pasted, shelf_pack
from ...core.util.arrays import Floats, Pixels
from ..read.colour_source import colour_source
from ..read.images import pixels_of
from ..read.mesh import read_array, write_uvs
from ..windows.crop_materials import is_crop, plain_material, principled, shading_digest, with_image
from .copies import Copies
from .textures import Textures, encoded


@dataclass(frozen=True)
class _Crop:
    name: str
    mesh: Any
    #: With the gutter, bottom row first.
    pixels: Pixels
    #: Of each of the mesh's corners, in those pixels.
    spots: Floats


def _crops(meshes: Mapping[str, Any]) -> dict[str, list[_Crop]]:
    """By shading. A window that the user gave another image, or UVs that repeat, keeps its material."""
    source_of, digest_of = cache(colour_source), cache(shading_digest)
    by_image: dict[Any, list[tuple[str, Any]]] = {}
    for name, mesh in meshes.items():
        source = len(mesh.materials) == 1 and mesh.uv_layers and mesh.loops and source_of(mesh.materials[0])
        if source and is_crop(source.image_node.image) and source.image_node.image.size[0]:
            by_image.setdefault(source.image_node.image, []).append((name, mesh))
    crops: dict[str, list[_Crop]] = {}
    for image, users in by_image.items():
        pixels, extent = (pixels_of(image) * 255 + 0.5).astype(np.uint8), np.array(image.size)
        pixels = np.pad(pixels, ((GUTTER,) * 2, (GUTTER,) * 2, (0, 0)), "edge")
        for name, mesh in users:
            spots = read_array(mesh.uv_layers[0].uv, "vector", np.float32, 2) * extent + GUTTER
            low, high = np.floor(spots.min(axis=0) + 0.01) - GUTTER, np.ceil(spots.max(axis=0) - 0.01) + GUTTER
            if (low >= 0).all() and (high <= extent + 2 * GUTTER).all() and (high - low <= PAGE).all():
                cut = pixels[int(low[1]) : int(high[1]), int(low[0]) : int(high[0])].copy()
                crops.setdefault(digest_of(mesh.materials[0]), []).append(_Crop(name, mesh, cut, spots - low))
    return crops


def repack(meshes: Mapping[str, Any], copies: Copies, textures: Textures, *, share: bool, simplify: bool) -> None:
    """`meshes` are the copied windows' by name."""
    pages = 0
    for crops in _crops(meshes).values():
        for material in {crop.mesh.materials[0] for crop in crops}:
            copies.name_of(material)
        pictures = [crop.pixels for crop in crops]
        for layout in shelf_pack(pictures) if share else ({n: (0, 0)} for n in range(len(crops))):
            # Unity would resample a page whose sides are not powers of two, and smear its gutters.
            page = pasted([(pictures[number], corner) for number, corner in layout.items()], 255, powers_of_two=share)
            for number, corner in layout.items():
                crop = crops[number]
                uvs = (crop.spots + corner) / page.shape[1::-1]
                write_uvs(crop.mesh, crop.mesh.uv_layers[0], uvs)
            name, pages = f"windows_{pages}" if share else crop.name, pages + 1
            material = with_image(crop.mesh.materials[0], textures.write(name, encoded(page / np.float32(255))))
            material.name = name
            material = textures.adopt(material, crop.mesh, simplify=simplify)
            for number in layout:
                crops[number].mesh.materials[0] = material


def glaze(meshes: Mapping[str, Any], textures: Textures) -> None:
    glass = textures.finished(plain_material("glass", None))
    inputs = principled(glass).inputs
    for name, value in {"Base Color": (0.25, 0.36, 0.42, 1), "Roughness": 0.05, "Alpha": 0.6}.items():
        inputs[name].default_value = value
    glass.surface_render_method = "BLENDED"
    for mesh in meshes.values():
        mesh.materials.clear()
        mesh.materials.append(glass)
