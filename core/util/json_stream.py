"""Writes JSON whose large objects and arrays come from iterators, so that they are never in memory whole."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


@dataclass(frozen=True)
class StreamedObject:
    """A JSON object, as its names and values. Each member gets its own line."""

    members: Iterable[tuple[str, object]]


@dataclass(frozen=True)
class StreamedArray:
    """A JSON array, as its items."""

    items: Iterable[object]


@dataclass(frozen=True)
class Encoded:
    """Text that is JSON already. As an item of an array, it may be several items with commas between them."""

    text: str


def write_json_stream(file: IO[str], value: object) -> None:
    """Writes a plain value, or one of this module's, which may hold more of them.

    An iterator is asked for its next entry only when the one before is written. So a generator can yield a member
    that sums up the earlier ones.
    """
    if isinstance(value, StreamedObject):
        file.write("{")
        separator = ""
        for name, member in value.members:
            file.write(f"{separator}\n{_encode(name)}:")
            write_json_stream(file, member)
            separator = ","
        file.write("}")
    elif isinstance(value, StreamedArray):
        file.write("[")
        separator = ""
        for item in value.items:
            file.write(separator)
            write_json_stream(file, item)
            separator = ","
        file.write("]")
    elif isinstance(value, Encoded):
        file.write(value.text)
    else:
        file.write(_encode(value))
