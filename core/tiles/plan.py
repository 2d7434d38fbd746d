"""Divides a tileset into parts that each fit in memory, and can be searched in any order and on any machine."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import numpy as np
import shapely

from ..city.frame import Frame
from ..city.groups import NEIGHBOURS_WITHIN
from ..city.unique_ids import UniqueIds
from ..errors import InputError
from ..util.arrays import Floats
from ..util.names import valid_text
from ..util.progress import Progress
from .contents import Content, Piece, address_of
from .files import FileLog
from .placement import corners_in_metres, frame_around
from .primitives import NO_FEATURE
from .tree import ChosenTile, chosen_tiles

#: A part ends with the tile that brings it to so many buildings, triangles or texels. The texels take 300 MB decoded.
PART_BUILDINGS = 60
PART_TRIANGLES = 150_000
PART_TEXELS = 100_000_000
#: Metres within which the bounding boxes of two pieces count as touching.
TOUCHING = 0.5
#: A piece is compared with this many earlier ones of its id. Some tilesets number the buildings anew in each tile.
_MOST_CANDIDATES = 256


@dataclass(frozen=True, kw_only=True)
class PlannedBuilding:
    """A building, or a stretch of mesh without features, as the pieces that it is made of."""

    #: No other in the tileset has it.
    name: str
    #: For each piece, its tile and its place among that tile's pieces.
    pieces: list[tuple[Content, int]]


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some buildings that are searched together. It says all that their result depends on, besides the settings."""

    buildings: list[PlannedBuilding]
    #: Their own tiles, and those near enough to hide their walls or to continue them.
    tiles: list[Content]
    #: The addresses of the images and buffers that those tiles refer to, from the tileset's folder.
    other_files: list[str]
    #: The point of the tileset that its frame is made for.
    anchor: tuple[float, ...]

    def files(self, root: Path) -> list[Path]:
        """Returns the files that it is read from, given the tileset's."""
        other_files = [root.parent.resolve() / address for address in self.other_files]
        return [tile.path_in(root) for tile in self.tiles] + other_files


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A tileset's parts, in the order of its tree."""

    parts: list[Part]
    frame: Frame
    #: Every file that the tileset was read from, besides its own.
    sources: set[Path]
    warnings: list[str]


@dataclass(eq=False)
class _Draft:
    """A building while the tileset is read. Further pieces may still join it."""

    name: str
    pieces: list[tuple[Content, int]]
    #: (2, 3): the lowest and the highest corner of its bounding box, in metres.
    box: Floats

    def touches(self, box: Floats) -> bool:
        """Tells whether its bounding box touches another."""
        return bool((self.box[0] - TOUCHING <= box[1]).all() and (box[0] - TOUCHING <= self.box[1]).all())

    def absorb(self, other: "_Draft") -> None:
        """Takes over another draft's pieces, and leaves that empty."""
        self.pieces += other.pieces
        self.box = _bounds(np.vstack([self.box, other.box]))
        other.pieces = []


@dataclass
class _OpenPart:
    """A part while tiles are added to it."""

    drafts: list[_Draft] = field(default_factory=list)
    #: Those of them that belong to no feature.
    plain_drafts: list[_Draft] = field(default_factory=list)
    triangle_count: int = 0
    texel_count: int = 0

    @property
    def is_full(self) -> bool:
        """Whether the next tile must go into a new part."""
        has_many_buildings = len(self.drafts) >= PART_BUILDINGS
        return has_many_buildings or self.triangle_count >= PART_TRIANGLES or self.texel_count >= PART_TEXELS


def _bounds(points: Floats) -> Floats:
    """Returns the lowest and the highest corner around (..., 3) points."""
    points = points.reshape(-1, 3)
    return np.array([points.min(axis=0), points.max(axis=0)])


def _plan_boxes(boxes: list[Floats], margin: float = 0) -> list[shapely.Polygon]:
    """Returns bounding boxes as seen from above, grown by `margin`."""
    return [shapely.box(*(low[:2] - margin), *(high[:2] + margin)) for low, high in boxes]


class _Planner:
    """Takes a tileset's tiles one by one, and keeps only the place and the name of each piece."""

    def __init__(self, root: Path, anchor: tuple[float, ...], unit: str) -> None:
        self._root = root
        self._anchor = anchor
        self.frame = frame_around(anchor, unit)
        self._parts = [_OpenPart()]
        self._drafts_by_id: dict[str, list[_Draft]] = defaultdict(list)
        self._tile_boxes: dict[Content, Floats] = {}
        self._other_files: dict[Content, list[str]] = {}

    def add(self, tile: ChosenTile) -> None:
        """Adds a tile's pieces to the current part, or to the buildings of earlier tiles that they continue."""
        if tile.content in self._tile_boxes:
            return
        if self._parts[-1].is_full:
            self._parts.append(_OpenPart())
        part = self._parts[-1]
        boxes = [_bounds(corners_in_metres(piece.corners, self.frame)) for piece in tile.mesh.pieces]
        if not np.isfinite(boxes).all():
            raise InputError(f'"{tile.content.address}" lies nowhere near the other tiles; check its transform.')
        for index, (piece, box) in enumerate(zip(tile.mesh.pieces, boxes, strict=True)):
            draft = _Draft(name=_name_for(piece, tile.content), pieces=[(tile.content, index)], box=box)
            part.drafts.append(draft)
            if piece.id:
                _join(draft, self._drafts_by_id[piece.id])
            elif piece.feature == NO_FEATURE:
                _join(draft, part.plain_drafts)
            part.triangle_count += len(piece.corners)
        part.drafts = [draft for draft in part.drafts if draft.pieces]
        part.texel_count += sum(image.texel_count for image in tile.mesh.images)
        self._tile_boxes[tile.content] = _bounds(np.array(boxes))
        self._other_files[tile.content] = [address_of(path, self._root) for path in tile.mesh.sources]

    def finish(self) -> list[Part]:
        """Names the buildings, and finds the tiles around each part."""
        contents = list(self._tile_boxes)
        tile_index = shapely.STRtree(_plan_boxes(list(self._tile_boxes.values())))
        names = UniqueIds()
        parts = []
        for open_part in self._parts:
            drafts = [draft for draft in open_part.drafts if draft.pieces]
            if not drafts:
                continue
            _, near = tile_index.query(_plan_boxes([draft.box for draft in drafts], NEIGHBOURS_WITHIN))
            tiles = [contents[index] for index in np.unique(near).tolist()]
            part = Part(
                buildings=[PlannedBuilding(name=names.take(draft.name), pieces=draft.pieces) for draft in drafts],
                tiles=tiles,
                other_files=sorted({address for tile in tiles for address in self._other_files[tile]}),
                anchor=self._anchor,
            )
            parts.append(part)
        return parts


def _name_for(piece: Piece, content: Content) -> str:
    """Returns a piece's id, or else its tile's name and its feature's number."""
    tile_name = valid_text(PurePosixPath(content.address).stem)
    return piece.id or (tile_name if piece.feature == NO_FEATURE else f"{tile_name}_{piece.feature}")


def _join(draft: _Draft, candidates: list[_Draft]) -> None:
    """Merges a new draft and the candidates that it touches into the earliest of them. It is a candidate from now."""
    candidates.append(draft)
    first, *others = [candidate for candidate in candidates if candidate.touches(draft.box)]
    for other in others:
        first.absorb(other)
        candidates.remove(other)
    del candidates[:-_MOST_CANDIDATES]


def plan_tileset(root: Path, up: str, unit: str, progress: Progress) -> Plan:
    """Reads a tileset or a lone tile once, a tile at a time, and returns its parts.

    Args:
        up, unit: Those of the settings.
    """
    if not root.is_file():
        raise InputError("There is no such file; check the path.")
    log = FileLog(root)
    planner = None
    for tile in chosen_tiles(log, up):
        progress(0, "Reading the tileset")
        if planner is None:
            planner = _Planner(root, tuple(tile.mesh.pieces[0].corners[0, 0].tolist()), unit)
        planner.add(tile)
    if planner is None:
        raise log.nothing_read_error()
    return Plan(parts=planner.finish(), frame=planner.frame, sources=log.sources, warnings=log.warnings())
