"""Takes the glTF models out of b3dm and cmpt tiles."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..errors import InputError
from ..formats.checked_json import JsonObject, MalformedError, count_in, numbers_in, object_in, parse_object, slice_of
from ..formats.gltf_container import GLB_MAGIC
from ..formats.gltf_data import read_numbers
from ..util.arrays import Floats

#: Every tile starts with its magic, its version and its length.
_COMMON_HEADER = struct.Struct("<4sII")
#: In a b3dm there follow the lengths of the feature table's JSON and bytes, and of the batch table's.
_B3DM_LENGTHS = struct.Struct("<4I")
#: In a cmpt there follows the number of its tiles.
_CMPT_HEADER_SIZE = _COMMON_HEADER.size + 4
#: Two early forms of b3dm have shorter headers. A "length" of this much is really the text that follows one.
_TEXT_AS_LENGTH = 0x22000000
#: No real composite holds composites more deeply than this.
_MOST_NESTING = 8
#: The kinds of tile that hold no walls.
_OTHER_KINDS = {b"pnts": "a point cloud (pnts)", b"i3dm": "copies of one model (i3dm)", b"vctr": "vector data (vctr)"}


@dataclass(frozen=True)
class PackedModel:
    """A glTF model, with what its tile says about it."""

    gltf: bytes
    #: The point that its coordinates are relative to, with Z up.
    centre: Floats = field(default_factory=lambda: np.zeros(3))
    batch_table: JsonObject = field(default_factory=dict)
    batch_bytes: bytes = b""


def unpack(data: bytes) -> list[PackedModel]:
    """Returns the models in a tile. A composite's point clouds and instances, such as trees, are passed over."""
    kind = _OTHER_KINDS.get(data[:4])
    if kind:
        raise InputError(f"It holds {kind}, which Windowsmith does not read; give the city's building layer.")
    return list(_models_in(data, 0))


def _models_in(data: bytes, nesting: int) -> Iterator[PackedModel]:
    """Yields the models in a tile that lies within `nesting` composites."""
    if data.startswith(b"b3dm"):
        yield _unpack_b3dm(data)
    elif data.startswith(b"cmpt") and nesting < _MOST_NESTING:
        offset = _CMPT_HEADER_SIZE
        for _ in range(int.from_bytes(slice_of(data, _COMMON_HEADER.size, 4), "little")):
            magic, _, length = _COMMON_HEADER.unpack(slice_of(data, offset, _COMMON_HEADER.size))
            if magic not in _OTHER_KINDS:
                yield from _models_in(slice_of(data, offset, length), nesting + 1)
            offset += max(length, _COMMON_HEADER.size)
    elif data.startswith(GLB_MAGIC) or "asset" in parse_object(data):
        yield PackedModel(data)
    else:
        raise MalformedError


def _unpack_b3dm(data: bytes) -> PackedModel:
    """Takes a batched model apart."""
    lengths = _B3DM_LENGTHS.unpack(slice_of(data, _COMMON_HEADER.size, _B3DM_LENGTHS.size))
    offset = _COMMON_HEADER.size + _B3DM_LENGTHS.size
    if lengths[2] >= _TEXT_AS_LENGTH:
        lengths = (0, 0, lengths[1], 0)
        offset -= 8
    elif lengths[3] >= _TEXT_AS_LENGTH:
        lengths = (0, 0, lengths[0], lengths[1])
        offset -= 4
    sections = []
    for length in lengths:
        sections.append(slice_of(data, offset, length))
        offset += length
    feature_json, feature_bytes, batch_json, batch_bytes = sections
    return PackedModel(
        gltf=data[offset:],
        centre=_centre(_table(feature_json), feature_bytes),
        batch_table=_table(batch_json),
        batch_bytes=batch_bytes,
    )


def _table(text: bytes) -> JsonObject:
    """Parses a table's JSON, which may be nothing but padding."""
    return parse_object(text) if text.strip(b" \0") else {}


def _centre(feature_table: JsonObject, feature_bytes: bytes) -> Floats:
    """Returns a feature table's RTC_CENTER, which is in its JSON or in its bytes."""
    if isinstance(feature_table.get("RTC_CENTER"), dict):
        offset = count_in(object_in(feature_table, "RTC_CENTER"), "byteOffset")
        return read_numbers(feature_bytes, "<f4", (1, 3), offset)[0].astype(float)
    return numbers_in(feature_table, "RTC_CENTER", np.zeros(3))
