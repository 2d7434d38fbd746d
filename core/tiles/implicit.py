"""Implicit tiling: a quadtree or an octree whose tiles are not listed, but marked in the bit fields of subtrees."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..formats.addresses import local_file
from ..formats.checked_json import (
    JsonObject,
    MalformedError,
    array_of,
    count_in,
    entry_of,
    member,
    object_in,
    parse_object,
    slice_of,
)
from ..formats.gltf_decoding import read_buffers, stored_bytes
from .files import FileLog, read_tile_file

#: A binary subtree's magic and version, and the lengths of its JSON and of its binary chunk.
_SUBTREE_HEADER = struct.Struct("<4sIQQ")
#: The axes along which each scheme halves a tile.
_AXIS_COUNTS = {"QUADTREE": 2, "OCTREE": 3}


@dataclass(frozen=True)
class _Availability:
    """One bit for each tile, content or child subtree of a subtree."""

    #: None if all of them are `constant`.
    bits: bytes | None
    constant: bool

    def has(self, index: int) -> bool:
        """Tells whether the thing at an index exists."""
        if self.bits is None:
            return self.constant
        byte, bit = divmod(index, 8)
        return bool(slice_of(self.bits, byte, 1)[0] >> bit & 1)


@dataclass(frozen=True)
class _Subtree:
    """What exists in a few levels of the tree."""

    tiles: _Availability
    #: One for each of the contents that a tile may have.
    contents: list[_Availability]
    children: _Availability


def _read_subtree(path: Path, log: FileLog) -> _Subtree:
    """Reads a subtree's file, which is binary or JSON."""
    text = read_tile_file(path)
    binary = b""
    if text.startswith(b"subt"):
        _, _, json_length, _ = _SUBTREE_HEADER.unpack(slice_of(text, 0, _SUBTREE_HEADER.size))
        binary = text[_SUBTREE_HEADER.size + json_length :]
        text = slice_of(text, _SUBTREE_HEADER.size, json_length)
    subtree = parse_object(text)
    buffer_files: list[Path] = []
    buffers = read_buffers(subtree, binary, path, buffer_files)
    log.sources.update(buffer_files)

    def availability(entry: JsonObject) -> _Availability:
        # The extension to version 1.0 calls the bit field a buffer view.
        view = entry.get("bitstream", entry.get("bufferView"))
        bits = None if view is None else stored_bytes(entry_of(subtree, "bufferViews", view), buffers)
        return _Availability(bits=bits, constant=bool(entry.get("constant")))

    if isinstance(subtree.get("contentAvailability"), dict):
        contents = [subtree["contentAvailability"]]
    else:
        contents = array_of(dict, subtree, "contentAvailability")
    return _Subtree(
        tiles=availability(object_in(subtree, "tileAvailability")),
        contents=[availability(entry) for entry in contents],
        children=availability(object_in(subtree, "childSubtreeAvailability")),
    )


@dataclass(frozen=True)
class ImplicitTile:
    """One tile of an implicit tree."""

    level: int
    #: Its x, y and z among the tiles of its level.
    place: tuple[int, ...]
    subtree: _Subtree
    #: Its place on the Morton curve through its level of its subtree.
    morton_index: int


class ImplicitTree:
    """The tiles below one tile of a tileset, which are read as they are asked for.

    Args:
        tiling: That tile's `implicitTiling`.
        content_templates: The addresses of its contents, with "{level}", "{x}", "{y}" and "{z}" to fill in.
        path: The tileset's file.
    """

    def __init__(self, tiling: JsonObject, content_templates: list[str], path: Path, log: FileLog) -> None:
        scheme = member(tiling, "subdivisionScheme", "")
        self._subtree_levels = count_in(tiling, "subtreeLevels")
        if scheme not in _AXIS_COUNTS or not self._subtree_levels:
            raise MalformedError
        self._child_count: int = 2 ** _AXIS_COUNTS[scheme]
        self._level_count = count_in(tiling, "availableLevels", count_in(tiling, "maximumLevel") + 1)
        self._subtree_template = member(object_in(tiling, "subtrees"), "uri", "")
        self._content_templates = content_templates
        self._path = path
        self._log = log

    def root(self) -> Iterator[ImplicitTile]:
        """Yields the tile at level 0, unless its subtree cannot be read."""
        return self._subtree_root(0, (0, 0, 0))

    def children_of(self, tile: ImplicitTile) -> Iterator[ImplicitTile]:
        """Yields those of a tile's four or eight children that exist."""
        level = tile.level + 1
        if level >= self._level_count:
            return
        for number in range(self._child_count):
            place = tuple(2 * coordinate + (number >> axis & 1) for axis, coordinate in enumerate(tile.place))
            morton_index = tile.morton_index * self._child_count + number
            if level % self._subtree_levels:
                child = ImplicitTile(level=level, place=place, subtree=tile.subtree, morton_index=morton_index)
                if tile.subtree.tiles.has(self._bit_of(child)):
                    yield child
            elif tile.subtree.children.has(morton_index):
                yield from self._subtree_root(level, place)

    def content_addresses(self, tile: ImplicitTile) -> list[str]:
        """Returns the addresses of the contents that a tile has."""
        addresses = []
        for template, availability in zip(self._content_templates, tile.subtree.contents, strict=False):
            if availability.has(self._bit_of(tile)):
                addresses.append(_filled_in(template, tile.level, tile.place))
        return addresses

    def _subtree_root(self, level: int, place: tuple[int, ...]) -> Iterator[ImplicitTile]:
        """Yields the first tile of the subtree that starts at a place, unless that cannot be read."""
        path = local_file(_filled_in(self._subtree_template, level, place), self._path)
        subtree = None
        with self._log.reading(path):
            subtree = _read_subtree(path, self._log)
        if subtree:
            yield ImplicitTile(level=level, place=place, subtree=subtree, morton_index=0)

    def _bit_of(self, tile: ImplicitTile) -> int:
        """Returns a tile's index in its subtree's bit fields, which list one level after another."""
        tiles_above = (self._child_count ** (tile.level % self._subtree_levels) - 1) // (self._child_count - 1)
        return tiles_above + tile.morton_index


def _filled_in(template: str, level: int, place: tuple[int, ...]) -> str:
    """Returns the address that a template gives for a tile."""
    for name, value in zip(("level", "x", "y", "z"), (level, *place), strict=True):
        template = template.replace(f"{{{name}}}", str(value))
    return template
