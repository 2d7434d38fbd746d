"""Walks a tileset's tree, and chooses the tiles to search so that each place is searched once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.addresses import local_file
from ..formats.checked_json import (
    JsonObject,
    MalformedError,
    array_of,
    matrix_in,
    member,
    numbers_in,
    object_in,
    parse_object,
)
from ..geometry.scale import PIXELS_PER_METRE
from ..util.arrays import Floats
from .contents import Content, TileMesh, read_content
from .files import FileLog, read_tile_file
from .implicit import ImplicitTile, ImplicitTree

#: Metres of geometric error up to which a tile may stand in for its children. A coarser one may lack whole buildings.
LARGEST_ERROR = 1.0
#: No real tree is deeper, or has more tiles. These limits end a tileset that includes itself over and over.
MOST_LEVELS = 64
MOST_TILES = 2_000_000


class EndlessTilesetError(Exception):
    """A tree has more than `MOST_TILES` tiles. Unlike an `InputError`, it ends the whole walk."""


@dataclass(frozen=True)
class ChosenTile:
    """A content that is to be searched, as it was read."""

    content: Content
    mesh: TileMesh


@dataclass(frozen=True)
class _Inherited:
    """What a tile takes from those above it."""

    #: The tilesets' files from the outermost to the one that lists the tile.
    files: tuple[Path, ...]
    up_axis: str
    transform: Floats = field(default_factory=lambda: np.eye(4))
    is_replaced: bool = True
    level: int = 0


class _Walk:
    """One walk through a tileset."""

    def __init__(self, log: FileLog) -> None:
        self._log = log
        self._tile_count = 0

    def tileset(self, path: Path, above: _Inherited) -> Iterator[ChosenTile]:
        """Yields the chosen tiles of a tileset's file."""
        with self._log.reading(path):
            if path.resolve() in [file.resolve() for file in above.files]:
                raise InputError("The tileset includes itself.")
            tileset = parse_object(read_tile_file(path))
            if "root" not in tileset:
                raise MalformedError
            up_axis = member(object_in(tileset, "asset"), "gltfUpAxis", above.up_axis).lower()
            inherited = replace(above, files=(*above.files, path), up_axis=up_axis)
            yield from self._listed_tile(object_in(tileset, "root"), inherited)

    def _listed_tile(self, tile: JsonObject, above: _Inherited) -> Iterator[ChosenTile]:
        """Yields the chosen tiles at and below one that a tileset lists."""
        refine = member(tile, "refine", "REPLACE" if above.is_replaced else "ADD")
        inherited = replace(
            above,
            transform=above.transform @ matrix_in(tile, "transform"),
            is_replaced=refine.upper() != "ADD",
            level=above.level + 1,
        )
        error = float(numbers_in(tile, "geometricError", 0))
        addresses = _content_addresses(tile)
        tiling = object_in(tile, "implicitTiling") or object_in(tile, "extensions", "3DTILES_implicit_tiling")
        if tiling:
            tree = ImplicitTree(tiling, addresses, inherited.files[-1], self._log)
            for root in tree.root():
                yield from self._implicit_tile(tree, root, error, inherited)
        else:
            children = (self._listed_tile(child, inherited) for child in array_of(dict, tile, "children"))
            yield from self._choose(addresses, error, children, inherited)

    def _implicit_tile(
        self, tree: ImplicitTree, tile: ImplicitTile, error: float, inherited: _Inherited
    ) -> Iterator[ChosenTile]:
        """Yields the chosen tiles at and below one of an implicit tree, whose error halves with each level."""
        below = replace(inherited, level=inherited.level + 1)
        children = (self._implicit_tile(tree, child, error / 2, below) for child in tree.children_of(tile))
        return self._choose(tree.content_addresses(tile), error, children, inherited)

    def _choose(
        self, addresses: list[str], error: float, children: Iterable[Iterator[ChosenTile]], inherited: _Inherited
    ) -> Iterator[ChosenTile]:
        """Yields a tile's own contents, its children's, or both.

        A tile that its children replace is taken if it is sharp enough, or if none of them can be read.
        """
        self._tile_count += 1
        if self._tile_count > MOST_TILES or inherited.level > MOST_LEVELS:
            raise EndlessTilesetError
        paths = list(self._local_files(addresses, inherited.files[-1]))
        content_paths = [path for path in paths if path.suffix.lower() != ".json"]
        for path in paths:
            if path not in content_paths:
                yield from self.tileset(path, inherited)

        own_tiles = None
        if not inherited.is_replaced or error <= LARGEST_ERROR:
            own_tiles = list(self.contents(content_paths, inherited))
            if not inherited.is_replaced:
                yield from own_tiles
                own_tiles = []
            elif own_tiles and all(tile.mesh.density >= PIXELS_PER_METRE for tile in own_tiles):
                yield from own_tiles
                return
        has_finer_tiles = False
        for child in children:
            for chosen in child:
                has_finer_tiles = True
                yield chosen
        if not has_finer_tiles:
            yield from self.contents(content_paths, inherited) if own_tiles is None else own_tiles

    def _local_files(self, addresses: list[str], tileset: Path) -> Iterator[Path]:
        """Yields the files that a tileset's addresses mean, and notes those that are on another machine."""
        for address in addresses:
            with self._log.reading(tileset):
                yield local_file(address, tileset)

    def contents(self, paths: list[Path], inherited: _Inherited) -> Iterator[ChosenTile]:
        """Yields those of a tile's contents that can be read and have triangles."""
        for path in paths:
            content = Content.at(path, self._log.root, inherited.transform, inherited.up_axis)
            with self._log.reading(path):
                mesh = read_content(content, self._log.root)
                self._log.sources.update(mesh.sources)
                if mesh.pieces:
                    yield ChosenTile(content=content, mesh=mesh)


def _content_addresses(tile: JsonObject) -> list[str]:
    """Returns the addresses of a tile's contents. Tilesets from before version 1.0 call one a `url`."""
    several = object_in(tile, "extensions", "3DTILES_multiple_contents")
    contents = [object_in(tile, "content"), *array_of(dict, tile, "contents")]
    contents += array_of(dict, several, "contents") or array_of(dict, several, "content")
    addresses = [member(content, "uri", member(content, "url", "")) for content in contents]
    return [address for address in addresses if address]


def chosen_tiles(log: FileLog, up: str = "auto") -> Iterator[ChosenTile]:
    """Yields the tiles to search, in the tree's order, from the tileset or the lone tile at `log.root`.

    Args:
        up: The Up of the settings. It counts for a lone tile, which has no tileset to say how its glTF stands.
    """
    walk = _Walk(log)
    if log.root.suffix.lower() != ".json":
        yield from walk.contents([log.root], _Inherited(files=(), up_axis="y" if up == "auto" else up))
        return
    try:
        yield from walk.tileset(log.root, _Inherited(files=(), up_axis="y"))
    except EndlessTilesetError as error:
        raise InputError(
            f"The tileset has over {MOST_TILES:,} tiles or {MOST_LEVELS} levels; give the tileset of one district."
        ) from error
