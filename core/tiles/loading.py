"""Reads one part of a tileset as buildings in metres, with what stands around them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..city.frame import Frame
from ..city.groups import NEIGHBOURS_WITHIN
from ..errors import InputError
from ..formats.checked_json import MalformedError
from ..geometry.tiles import split_tile
from ..model import Building, Texture
from ..shapes.neighbours import meeting_pairs
from ..util.arrays import Floats, Ints
from .contents import Content, Piece, TileImage, TileMesh, read_content
from .placement import corners_in_metres, frame_around
from .plan import TOUCHING, Part
from .primitives import NO_FEATURE

#: Metres for which a wall is followed into another part. That holds the widest window, and some of its row.
FRINGE_WIDTH = 6.0


@dataclass
class LoadedPart:
    """A part's meshes, in the frame's metres."""

    buildings: list[Building] = field(default_factory=list)
    #: By the name of their building.
    attributes: dict[str, dict[str, object]] = field(default_factory=dict)
    #: The edges of other parts on which its walls may continue.
    fringes: list[Building] = field(default_factory=list)
    #: The rest of what stands near, without textures.
    neighbours: list[Building] = field(default_factory=list)
    #: A message for each of its own images that cannot be used.
    image_errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _PlacedPiece:
    """A piece whose corners are in metres, with the images of its tile."""

    piece: Piece
    images: Sequence[TileImage]

    def triangles_near(self, boxes: Floats, margin: float) -> Ints:
        """Returns the indices of its triangles that come within `margin` of any of (n, 2, 3) boxes, seen from above."""
        plans = self.piece.corners[..., :2]
        low = boxes[:, 0, :2] - margin
        high = boxes[:, 1, :2] + margin
        return np.unique(meeting_pairs(plans.min(axis=1), plans.max(axis=1), low, high)[0])

    def only(self, rows: Ints) -> "_PlacedPiece":
        """Returns some of its triangles."""
        piece = self.piece
        kept = replace(piece, corners=piece.corners[rows], uvs=piece.uvs[rows], image_of=piece.image_of[rows])
        return replace(self, piece=kept)


def _read_again(content: Content, root: Path) -> TileMesh:
    """Reads a tile that could be read when the plan was made."""
    try:
        return read_content(content, root)
    except MalformedError as error:
        raise InputError(f'"{content.address}" changed while the tileset was read; try again.') from error


def _placed_pieces(mesh: TileMesh, frame: Frame) -> list[_PlacedPiece]:
    """Returns a tile's pieces in metres."""
    pieces = [replace(piece, corners=corners_in_metres(piece.corners, frame)) for piece in mesh.pieces]
    return [_PlacedPiece(piece, mesh.images) for piece in pieces]


def _texture_for(image: TileImage, folder: Path) -> Texture:
    """Writes an image into a folder, unless it is there, and returns it as a texture."""
    path = folder / image.file_name
    if not path.exists():
        path.write_bytes(image.image.data)
    return Texture(name=image.file_name, path=path, extension=image.extension)


def _building_of(name: str, pieces: Sequence[_PlacedPiece], image_folder: Path | None) -> Building:
    """Returns pieces as one mesh. Without a folder to write its images into, it gets no textures."""
    textures: dict[Texture, int] = {}
    texture_of = []
    for placed in pieces:
        # The last entry is for the triangles whose image is -1.
        texture_of_image = np.full(len(placed.images) + 1, -1)
        for index in np.unique(placed.piece.image_of).tolist():
            if image_folder and index >= 0:
                texture = _texture_for(placed.images[index], image_folder)
                texture_of_image[index] = textures.setdefault(texture, len(textures))
        texture_of.append(texture_of_image[placed.piece.image_of])
    vertices = np.concatenate([placed.piece.corners for placed in pieces]).reshape(-1, 3)
    return Building(
        name=name,
        vertices=vertices,
        triangles=np.arange(len(vertices)).reshape(-1, 3),
        uvs=np.concatenate([placed.piece.uvs for placed in pieces]),
        textures=tuple(textures),
        texture_of=np.concatenate(texture_of),
    )


def load_lone_tile(path: Path, image_folder: Path) -> Building:
    """Reads a tile's file as one mesh, with Z up but otherwise in its own coordinates."""
    mesh = read_content(Content.at(path, path, np.eye(4), up_axis="y"), path)
    return _building_of(path.stem, [_PlacedPiece(piece, mesh.images) for piece in mesh.pieces], image_folder)


def _as_one_building(mesh: Building) -> Building:
    """Returns a mesh with only the vertices and textures that it uses, and marked so that it is not split again."""
    used = np.unique(mesh.texture_of[mesh.texture_of >= 0])
    return replace(
        mesh,
        vertices=mesh.corners().reshape(-1, 3),
        triangles=np.arange(mesh.triangles.size).reshape(-1, 3),
        textures=tuple(mesh.textures[index] for index in used.tolist()),
        texture_of=np.where(mesh.texture_of < 0, -1, np.searchsorted(used, mesh.texture_of)),
        batch_ids=np.zeros(len(mesh.triangles), int),
        searched=mesh.texture_of >= 0,
    )


def load_part(part: Part, root: Path, unit: str, image_folder: Path, *, with_surroundings: bool = True) -> LoadedPart:
    """Reads a part's tiles. A mesh without features is split into its separate structures.

    Args:
        root: The tileset's file.
        unit: The Unit of the settings.
        image_folder: Where the textures' files are written.
    """
    frame = frame_around(part.anchor, unit)
    loaded = LoadedPart()
    own_tiles: dict[Content, list[_PlacedPiece]] = {}
    own_pieces: list[_PlacedPiece] = []
    for planned in part.buildings:
        for content, _ in planned.pieces:
            if content not in own_tiles:
                mesh = _read_again(content, root)
                own_tiles[content] = _placed_pieces(mesh, frame)
                loaded.image_errors += mesh.image_errors
        pieces = [own_tiles[content][index] for content, index in planned.pieces]
        own_pieces += pieces
        whole = _building_of(planned.name, pieces, image_folder)
        for building in split_tile(whole) if pieces[0].piece.feature == NO_FEATURE else [whole]:
            loaded.buildings.append(_as_one_building(building))
            loaded.attributes[building.name] = pieces[0].piece.attributes
    if not with_surroundings:
        return loaded

    boxes = np.array([(one.piece.corners.min(axis=(0, 1)), one.piece.corners.max(axis=(0, 1))) for one in own_pieces])
    taken = {placed.piece for placed in own_pieces}
    for content in part.tiles:
        for placed in own_tiles.get(content) or _placed_pieces(_read_again(content, root), frame):
            if placed.piece not in taken:
                _add_surrounding(loaded, placed, boxes, image_folder)
    return loaded


def _add_surrounding(loaded: LoadedPart, placed: _PlacedPiece, own_boxes: Floats, image_folder: Path) -> None:
    """Adds what a piece of another part has near this one. A piece with an id is a whole building, so no fringe."""
    near = placed.triangles_near(own_boxes, NEIGHBOURS_WITHIN)
    if len(near) and not placed.piece.id and len(placed.triangles_near(own_boxes, TOUCHING)):
        fringe = placed.triangles_near(own_boxes, FRINGE_WIDTH)
        loaded.fringes.append(_as_one_building(_building_of("", [placed.only(fringe)], image_folder)))
        near = np.setdiff1d(near, fringe)
    if len(near):
        loaded.neighbours.append(_building_of("", [placed.only(near)], None))
