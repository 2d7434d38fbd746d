"""Works out which image file each triangle of a mesh shows, and where in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from bpy.types import Image, Material, Mesh, Object

from ...core.errors import InputError
from ...core.formats.image_files import MissingImageError
from ...core.model import Texture
from ...core.util.arrays import Bools, Floats, Ints, group_indices
from ...core.util.names import valid_text
from ..custom_properties import properties_of
from ..mesh_arrays import read_array
from .colour_source import ColourSource, colour_source
from .faces import read_uvs, slot_material
from .images import image_file, image_path
from .udim import FIRST_TILE, tiles_at

#: A material's custom property that names the MTL file which was missing when it was imported.
_MISSING_LIBRARY = "_windowsmith_missing_library"


@dataclass(frozen=True)
class _Patch:
    """The triangles that show one image, or one UDIM tile of it, through one material."""

    #: (n,) indices into the mesh's triangles.
    triangles: Ints
    #: (n, 3, 2) in the image or the tile.
    uvs: Floats
    material: Material
    source: ColourSource
    tile: int = FIRST_TILE


@dataclass
class MeshTextures:
    """The textures of one mesh. The arrays have a row for each triangle, and mean what they do in a `Building`."""

    uvs: Floats
    texture_of: Ints
    #: Whether it should show an image that is missing, unreadable or too large.
    lacks_image: Bools
    textures: list[Texture] = field(default_factory=list)
    #: The session UID of the material behind each texture.
    materials: list[int] = field(default_factory=list)
    #: Why some triangles, or all of them, have no texture.
    warnings: list[str] = field(default_factory=list)


class TextureReader:
    """Reads the textures of meshes, and makes each image's file only once for all of them."""

    def __init__(self) -> None:
        #: By the image's session UID and the tile: its file, or why it has none.
        self._files: dict[tuple[int, int], Path | InputError] = {}

    def read(self, obj: Object, mesh: Mesh, loops: Ints) -> MeshTextures:
        """Reads an object's evaluated mesh, given the (triangles, 3) indices of its triangles' face corners."""
        result = MeshTextures(
            uvs=np.zeros((len(loops), 3, 2), np.float32),
            texture_of=np.full(len(loops), -1, np.int32),
            lacks_image=np.zeros(len(loops), bool),
        )
        if not mesh.uv_layers:
            result.warnings.append(f'"{obj.name}" has no UV map; import it with its texture coordinates, or unwrap it.')
            return result

        missing = []
        for patch in _patches(obj, mesh, loops):
            image = patch.source.image
            file = self._file(image, patch.tile)
            if isinstance(file, Path):
                result.uvs[patch.triangles] = patch.uvs
                result.texture_of[patch.triangles] = len(result.textures)
                result.textures.append(Texture(image.name, file, patch.source.image_node.extension))
                result.materials.append(patch.material.session_uid)
                continue
            result.lacks_image[patch.triangles] = True
            if isinstance(file, MissingImageError):
                missing.append(valid_text(image_path(image, patch.tile).name) if image.filepath else image.name)
            elif str(file) not in result.warnings:
                result.warnings.append(str(file))

        if missing:
            result.warnings.insert(0, _missing_images_warning(obj.name, missing))
        if not result.textures and not result.warnings:
            result.warnings.append(_untextured_warning(obj))
        return result

    def _file(self, image: Image, tile: int) -> Path | InputError:
        """Returns the file for an image's tile, or the reason why there is none."""
        key = (image.session_uid, tile)
        if key not in self._files:
            try:
                self._files[key] = image_file(image, tile)
            except InputError as refusal:
                self._files[key] = refusal
        return self._files[key]


def _patches(obj: Object, mesh: Mesh, loops: Ints) -> Iterator[_Patch]:
    """Divides the triangles by material and UDIM tile. Those whose material shows no image are left out."""
    last_slot = max(len(mesh.materials) - 1, 0)
    slots = read_array(mesh.loop_triangles, "material_index", np.int32).clip(0, last_slot)
    uvs_of = cache(read_uvs)
    for triangles in group_indices(slots):
        material = slot_material(obj, mesh, int(slots[triangles[0]]))
        source = colour_source(material)
        if material is None or source is None:
            continue
        uvs = source.to_image(uvs_of(source.uv_layer(mesh))[loops[triangles]])
        if source.image.source != "TILED":
            yield _Patch(triangles, uvs, material, source)
            continue
        tiles, tile_corners = tiles_at(uvs.mean(axis=1))
        uvs -= tile_corners[:, None]
        for members in group_indices(tiles):
            yield _Patch(triangles[members], uvs[members], material, source, tile=int(tiles[members[0]]))


def note_missing_library(objects: Iterable[Object], library_name: str) -> None:
    """Marks the imported materials that have no image, so that a later refusal can name their missing MTL file."""
    for obj in objects:
        for slot in obj.material_slots:
            if slot.material is not None and colour_source(slot.material) is None:
                slot.material[_MISSING_LIBRARY] = library_name


def _untextured_warning(obj: Object) -> str:
    """Says why a mesh with a UV map shows no image."""
    for slot in obj.material_slots:
        if slot.material is not None and _MISSING_LIBRARY in properties_of(slot.material):
            library_name = slot.material[_MISSING_LIBRARY]
            return f'The material file "{library_name}" of "{obj.name}" is missing; restore it and import again.'
    return f'"{obj.name}" has no texture; give its material a UV-mapped image as its colour.'


def _missing_images_warning(building_name: str, file_names: list[str]) -> str:
    """Names the first of a building's missing images, and counts the others."""
    first, *others = dict.fromkeys(file_names)
    subject = f'The image "{first}" and {len(others)} more are' if others else f'The image "{first}" is'
    remedy = "restore the file, or use File > External Data > Find Missing Files"
    return f'{subject} missing from "{building_name}"; {remedy}.'
