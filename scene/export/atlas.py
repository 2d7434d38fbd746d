"""Gives copied windows the materials that the export asks for: shared atlas pages, one each, or glass."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
from bpy.types import Image, Material, Mesh

from ...core.errors import InputError
from ...core.shapes.packing import GUTTER, PAGE, pasted, shelf_pack
from ...core.util.arrays import Floats, Pixels
from ..mesh_arrays import write_uvs
from ..read.colour_source import colour_source
from ..read.faces import read_uvs
from ..read.images import pixels_of
from ..windows.crop_materials import is_crop, plain_material, principled, shading_digest
from ..windows.reimport import GLASS_COLOUR
from .copies import Copies
from .materials import MaterialCopier
from .textures import encode_png

#: Pixels by which float32 UVs may miss a pixel's edge, without the crop growing by a row.
_UV_ROUNDING = 0.01
#: A Principled BSDF's inputs for a smooth, translucent, grey-blue pane.
_GLASS = {"Base Color": (*GLASS_COLOUR, 1), "Roughness": 0.05, "Alpha": 0.6}


@dataclass(frozen=True)
class _Crop:
    """The part of an image that one window shows."""

    window_name: str
    mesh: Mesh
    material: Material
    #: RGBA with a gutter around it, bottom row first.
    pixels: Pixels
    #: (corners, 2): where each of the mesh's face corners lies in those pixels.
    positions: Floats


def repack_crops(meshes: Mapping[str, Mesh], copies: Copies, materials: MaterialCopier, *, share_pages: bool) -> None:
    """Puts the windows' crops on new pages, and gives the meshes those pages' materials and UVs.

    Args:
        meshes: The copied windows', by the window's name.
        copies: Lends the names of the windows' own materials.
        materials: Makes the pages' materials.
        share_pages: Whether windows that are shaded alike share pages, or each gets its own.
    """
    page_count = 0
    for crops in _crops_by_shading(meshes).values():
        for material in {crop.material for crop in crops}:
            copies.borrow_name(material)
        if not share_pages:
            for crop in crops:
                _make_page(crop.window_name, [(crop, (0, 0))], materials, powers_of_two=False)
            continue
        for layout in shelf_pack([crop.pixels for crop in crops]):
            placed = [(crops[number], corner) for number, corner in layout.items()]
            # Unity would resample a page whose sides are not powers of two, and smear its gutters.
            _make_page(f"windows_{page_count}", placed, materials, powers_of_two=True)
            page_count += 1


def _make_page(
    name: str, placed: Sequence[tuple[_Crop, tuple[int, int]]], materials: MaterialCopier, *, powers_of_two: bool
) -> None:
    """Writes one page with each crop at its corner, and points the crops' meshes at it."""
    page = pasted([(crop.pixels, corner) for crop, corner in placed], 255, powers_of_two=powers_of_two)
    image = materials.textures.write(name, encode_png(page / np.float32(255)))
    first_crop, _ = placed[0]
    material = materials.page_material(name, image, first_crop.mesh)
    height, width = page.shape[:2]
    for crop, corner in placed:
        write_uvs(crop.mesh, crop.mesh.uv_layers[0], (crop.positions + corner) / (width, height))
        crop.mesh.materials[0] = material


def _crops_by_shading(meshes: Mapping[str, Mesh]) -> dict[str, list[_Crop]]:
    """Cuts out the windows' crops, and groups them by the digest of their shading."""
    digest_of = cache(shading_digest)
    crops = defaultdict(list)
    for image, names in _windows_by_crop_image(meshes).items():
        # A window whose image cannot be read keeps its material, whose copy then names the image.
        with suppress(InputError):
            pixels = (pixels_of(image) * 255 + 0.5).astype(np.uint8)
            padded = np.pad(pixels, ((GUTTER, GUTTER), (GUTTER, GUTTER), (0, 0)), "edge")
            for name in names:
                if crop := _cut_crop(name, meshes[name], padded):
                    crops[digest_of(crop.material)].append(crop)
    return crops


def _windows_by_crop_image(meshes: Mapping[str, Mesh]) -> dict[Image, list[str]]:
    """Returns the names of the windows that show each crop image. One with other or several materials is left out."""
    source_of = cache(colour_source)
    names = defaultdict(list)
    for name, mesh in meshes.items():
        if len(mesh.materials) != 1 or not mesh.uv_layers or not mesh.loops:
            continue
        source = source_of(mesh.materials[0])
        if source is not None and is_crop(source.image):
            names[source.image].append(name)
    return names


def _cut_crop(name: str, mesh: Mesh, padded: Pixels) -> _Crop | None:
    """Cuts what a mesh shows out of an image that has a gutter. Returns None if its UVs repeat or outgrow a page."""
    padded_size = np.array([padded.shape[1], padded.shape[0]])
    positions = read_uvs(mesh.uv_layers[0]) * (padded_size - 2 * GUTTER) + GUTTER
    low = np.floor(positions.min(axis=0) + _UV_ROUNDING) - GUTTER
    high = np.ceil(positions.max(axis=0) - _UV_ROUNDING) + GUTTER
    if not ((low >= 0).all() and (high <= padded_size).all() and (high - low <= PAGE).all()):
        return None
    left, bottom = low.astype(int)
    right, top = high.astype(int)
    material = mesh.materials[0]
    assert material is not None
    pixels = padded[bottom:top, left:right].copy()
    return _Crop(window_name=name, mesh=mesh, material=material, pixels=pixels, positions=positions - low)


def give_glass(meshes: Mapping[str, Mesh], materials: MaterialCopier) -> None:
    """Replaces the materials of the copied windows by one of glass."""
    glass = materials.register(plain_material("glass", None))
    inputs = principled(glass).inputs
    for name, value in _GLASS.items():
        inputs[name].default_value = value  # type: ignore[attr-defined]
    glass.surface_render_method = "BLENDED"
    for mesh in meshes.values():
        mesh.materials.clear()
        mesh.materials.append(glass)
