"""The few TIFF tags that decide how a texture is read. BigTIFF is understood too."""

import mmap
import struct
from dataclasses import dataclass

_WIDTH = 256
_HEIGHT = 257
_ORIENTATION = 274
_EXTRA_SAMPLES = 338
_SAMPLE_FORMAT = 339

_TOP_LEFT = 1
_ASSOCIATED_ALPHA = 1
_FLOATING_POINT = 3
#: The `struct` code for each integer field type: BYTE, SHORT, LONG and LONG8.
_INTEGER_CODES = {1: "B", 3: "H", 4: "I", 16: "Q"}


@dataclass(frozen=True)
class _Field:
    """Where the first value of a tag stands in the file, and its `struct` layout."""

    offset: int
    layout: str

    def read(self, content: bytes | mmap.mmap) -> int:
        return struct.unpack_from(self.layout, content, self.offset)[0]


def _integer_fields(content: bytes | bytearray | mmap.mmap) -> dict[int, _Field]:
    """Returns the integer fields of the first image, by tag. Raises `struct.error` if the file is cut short."""
    order = "<" if content[:2] == b"II" else ">"
    is_big = b"+" in content[2:4]
    pointer = struct.Struct(order + ("Q" if is_big else "I"))
    entry_count = struct.Struct(order + ("Q" if is_big else "H"))
    entry = struct.Struct(order + ("HHQQ" if is_big else "HHII"))

    (directory,) = pointer.unpack_from(content, pointer.size)
    fields = {}
    for number in range(entry_count.unpack_from(content, directory)[0]):
        start = directory + entry_count.size + number * entry.size
        tag, field_type, count, value_offset = entry.unpack_from(content, start)
        if field_type not in _INTEGER_CODES:
            continue
        layout = order + _INTEGER_CODES[field_type]
        # Values that fit stand in the entry itself, in place of their offset.
        if count * struct.calcsize(layout) <= pointer.size:
            value_offset = start + entry.size - pointer.size
        fields[tag] = _Field(value_offset, layout)
    return fields


def stored_size(content: bytes | mmap.mmap) -> tuple[int, int]:
    """Returns the width and height, whatever the orientation tag says."""
    fields = _integer_fields(content)
    return fields[_WIDTH].read(content), fields[_HEIGHT].read(content)


def has_float_samples(content: bytes | mmap.mmap) -> bool:
    """Returns whether the samples are floating-point numbers."""
    field = _integer_fields(content).get(_SAMPLE_FORMAT)
    return field is not None and field.read(content) == _FLOATING_POINT


def clear_orientation(content: bytearray) -> None:
    """Rewrites the orientation tag so that a decoder gives the rows as they are stored."""
    _overwrite(content, _ORIENTATION, _TOP_LEFT)


def keep_colour_under_alpha(content: bytearray) -> None:
    """Marks the alpha as already applied. Otherwise libtiff multiplies by it, and turns clear pixels black."""
    _overwrite(content, _EXTRA_SAMPLES, _ASSOCIATED_ALPHA)


def _overwrite(content: bytearray, tag: int, value: int) -> None:
    """Sets a tag's first value, if the file has that tag."""
    field = _integer_fields(content).get(tag)
    if field is not None and field.offset + struct.calcsize(field.layout) <= len(content):
        struct.pack_into(field.layout, content, field.offset, value)
