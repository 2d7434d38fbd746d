"""Reads the content of one tile, as a piece for each of its features."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.checked_json import MalformedError, entry_of, numbers_in, object_in
from ..formats.gltf_container import CLAMP, MIRROR, wrap_modes
from ..formats.gltf_data import Gltf
from ..formats.gltf_decoding import load_gltf
from ..formats.gltf_images import image_of
from ..formats.image_files import EncodedImage
from ..formats.image_headers import parse_header
from ..geometry.pose import TURNS
from ..shapes.outlines import translation
from ..shapes.triangles import signed_areas, triangle_areas
from ..util.arrays import Floats, Ints, group_indices
from ..util.identity import relative_path
from .attributes import attributes_of, batch_table, ids_of, property_table
from .containers import PackedModel, unpack
from .files import read_tile_file
from .primitives import NO_FEATURE, Primitive, primitives_in

#: What stands a glTF model upright, by the axis that it has up.
_TURNS = TURNS | {"x": np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])}
#: Blender's words for the wrap modes that are not REPEAT.
_EXTENSIONS = {CLAMP: "EXTEND", MIRROR: "MIRROR"}
#: A tile's density is that of the coarsest of its surface, by this share. Aerial pictures show walls worse than roofs.
_COARSEST_SHARE = 0.25


def address_of(path: Path, root: Path) -> str:
    """Returns the way to a file from the folder of the tileset whose file is `root`."""
    return relative_path(path.parent.resolve() / path.name, root.parent.resolve())


@dataclass(frozen=True, kw_only=True)
class Content:
    """A tile's file, and where the tileset puts it. It holds plain values, so that it can be digested and sent."""

    #: From the folder of the outermost tileset.
    address: str
    #: 4 x 4, row by row.
    transform: tuple[float, ...]
    up_axis: str

    @staticmethod
    def at(path: Path, root: Path, transform: Floats, up_axis: str) -> "Content":
        """Describes the file at `path`, in the tileset whose file is `root`."""
        return Content(address=address_of(path, root), transform=tuple(transform.ravel().tolist()), up_axis=up_axis)

    def path_in(self, root: Path) -> Path:
        """Returns its file, given the tileset's."""
        return root.parent.resolve() / self.address


@dataclass(frozen=True, eq=False)
class TileImage:
    """A texture of a tile."""

    image: EncodedImage
    #: As in `Texture`.
    extension: str

    @cached_property
    def texel_count(self) -> int:
        """Its width times its height."""
        header = parse_header(self.image.data)
        return header.width * header.height if header else 0

    @cached_property
    def file_name(self) -> str:
        """A name that only the same image has."""
        return hashlib.sha256(self.image.data).hexdigest()[:16] + self.image.suffix


@dataclass(frozen=True, kw_only=True, eq=False)
class Piece:
    """The triangles of one feature within one tile, or those that belong to no feature."""

    #: The feature's id among its attributes; empty if it has none.
    id: str
    #: Its number in the tile, or `NO_FEATURE`.
    feature: int
    attributes: dict[str, object]
    #: (t, 3, 3) in the tileset's coordinates.
    corners: Floats
    uvs: Floats
    #: (t,) indices into its tile's images; -1 where a triangle has none.
    image_of: Ints


@dataclass
class TileMesh:
    """All that one content holds."""

    pieces: list[Piece] = field(default_factory=list)
    images: list[TileImage] = field(default_factory=list)
    #: A message for each image that cannot be used. Its triangles have none.
    image_errors: list[str] = field(default_factory=list)
    #: The files that it was read from, besides its own.
    sources: list[Path] = field(default_factory=list)

    @property
    def density(self) -> float:
        """The texels a metre that three quarters of its textured surface reach; 0 if it has none."""
        image_of_triangle = np.concatenate([piece.image_of for piece in self.pieces])
        areas = np.concatenate([triangle_areas(piece.corners) for piece in self.pieces])
        uv_areas = np.concatenate([abs(signed_areas(piece.uvs)) for piece in self.pieces])
        counts = (image_of_triangle >= 0) & (areas > 0)
        if not counts.any():
            return 0
        texel_counts = np.array([image.texel_count for image in self.images])[image_of_triangle[counts]]
        densities = np.sqrt(uv_areas[counts] * texel_counts / areas[counts])
        order = np.argsort(densities)
        areas_so_far = np.cumsum(areas[counts][order])
        return float(densities[order][np.searchsorted(areas_so_far, _COARSEST_SHARE * areas_so_far[-1])])


def read_content(content: Content, root: Path) -> TileMesh:
    """Reads a b3dm, cmpt, glTF or GLB tile. Raises `MalformedError` or `InputError` if that cannot be done.

    Args:
        root: The tileset's file.
    """
    if content.up_axis not in _TURNS:
        raise MalformedError
    upright = np.eye(4)
    upright[:3, :3] = _TURNS[content.up_axis]
    path = content.path_in(root)
    mesh = TileMesh()
    for packed in unpack(read_tile_file(path)):
        gltf = load_gltf(packed.gltf, path)
        centre = packed.centre + numbers_in(object_in(gltf.model, "extensions", "CESIUM_RTC"), "center", np.zeros(3))
        to_world = np.reshape(content.transform, (4, 4)) @ translation(centre) @ upright
        primitives = [primitive for primitive in primitives_in(gltf, to_world) if len(primitive.corners)]
        image_numbers = _add_images(mesh, gltf, primitives, path)
        by_table = defaultdict(list)
        for primitive in primitives:
            by_table[primitive.property_table].append(primitive)
        for same_table in by_table.values():
            mesh.pieces += _pieces(same_table, image_numbers, packed, gltf, path)
        mesh.sources += gltf.sources
    return mesh


def _add_images(mesh: TileMesh, gltf: Gltf, primitives: list[Primitive], path: Path) -> dict[int | None, int]:
    """Adds the images that the primitives show to a mesh. Returns the place there of each usable texture."""
    numbers: dict[int | None, int] = {}
    for index in sorted({primitive.texture for primitive in primitives if primitive.texture is not None}):
        texture = entry_of(gltf.model, "textures", index)
        try:
            image = image_of(gltf, texture, path)
        except InputError as error:
            mesh.image_errors.append(str(error))
            continue
        wrap_mode, _ = wrap_modes(gltf.sampler_of(texture))
        numbers[index] = len(mesh.images)
        mesh.images.append(TileImage(image=image, extension=_EXTENSIONS.get(wrap_mode, "REPEAT")))
    return numbers


def _pieces(
    primitives: list[Primitive], image_numbers: dict[int | None, int], packed: PackedModel, gltf: Gltf, path: Path
) -> list[Piece]:
    """Sorts the triangles of primitives that share one table of attributes by their feature."""
    corners = np.concatenate([primitive.corners for primitive in primitives])
    uvs = np.concatenate([primitive.uvs for primitive in primitives])
    features = np.concatenate([primitive.features for primitive in primitives])
    images = [image_numbers.get(primitive.texture, -1) for primitive in primitives]
    image_of_triangle = np.repeat(images, [len(primitive.corners) for primitive in primitives])
    table_index = primitives[0].property_table
    if table_index is None:
        table = batch_table(packed.batch_table, packed.batch_bytes, max(int(features.max()) + 1, 0))
    else:
        table = property_table(gltf, table_index, path)

    groups = group_indices(features)
    all_attributes = [attributes_of(table, int(features[rows[0]])) for rows in groups]
    pieces = []
    for rows, attributes, building_id in zip(groups, all_attributes, ids_of(all_attributes), strict=True):
        # Many tilers give a whole tile one feature that stands for nothing.
        is_whole_tile = len(groups) == 1 and not building_id
        piece = Piece(
            id=building_id,
            feature=NO_FEATURE if is_whole_tile else int(features[rows[0]]),
            attributes=attributes,
            corners=corners[rows],
            uvs=uvs[rows],
            image_of=image_of_triangle[rows],
        )
        pieces.append(piece)
    return pieces
