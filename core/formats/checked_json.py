"""Reads the members of a parsed glTF or 3D Tiles file, and checks that each has the type that it must have."""

import json
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..util.arrays import Floats

JsonObject: TypeAlias = dict[str, Any]
Value = TypeVar("Value")


class MalformedError(Exception):
    """A file breaks its specification. It is apart from `TypeError` and the like, which mean a fault of ours."""


def parse_object(text: bytes) -> JsonObject:
    """Parses JSON that must be an object. Some writers pad it with zeros, and not with spaces."""
    try:
        parsed = json.loads(text.rstrip(b"\0"))
    except (ValueError, RecursionError) as error:
        raise MalformedError from error
    if not isinstance(parsed, dict):
        raise MalformedError
    return parsed


def member(parent: JsonObject, key: str, default: Value) -> Value:
    """Returns a member that must have the type of `default`, or `default` if it is absent or null."""
    value = parent.get(key)
    if value is None:
        return default
    if not isinstance(value, type(default)):
        raise MalformedError
    return value


def count_in(parent: JsonObject, key: str, default: int = 0) -> int:
    """Returns a member that must be a whole number, and not negative."""
    value = member(parent, key, default)
    if value < 0:
        raise MalformedError
    return value


def object_in(parent: JsonObject, *keys: str) -> JsonObject:
    """Returns the object that a path of keys leads to; empty if it is absent."""
    for key in keys:
        parent = member(parent, key, {})
    return parent


def array_of(item_type: type, parent: JsonObject, key: str) -> list[Any]:
    """Returns an array whose items must have one type; empty if it is absent."""
    items: list[Any] = member(parent, key, [])
    if not all(isinstance(item, item_type) for item in items):
        raise MalformedError
    return items


def item_at(items: list[Value], index: object) -> Value:
    """Returns the item that an index in the file refers to."""
    if not isinstance(index, int) or not 0 <= index < len(items):
        raise MalformedError
    return items[index]


def entry_of(parent: JsonObject, key: str, index: object) -> JsonObject:
    """Returns one object of an array, such as a glTF file's third mesh."""
    entry: object = item_at(member(parent, key, []), index)
    if not isinstance(entry, dict):
        raise MalformedError
    return entry


def numbers_in(parent: JsonObject, key: str, default: Floats | list[float] | float) -> Floats:
    """Returns a member that must hold finite numbers in the shape of `default`, or `default` if it is absent."""
    value = parent.get(key)
    try:
        numbers = np.array(default if value is None else value, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise MalformedError from error
    if numbers.shape != np.shape(default) or not np.isfinite(numbers).all():
        raise MalformedError
    return numbers


def matrix_in(parent: JsonObject, key: str) -> Floats:
    """Returns a 4 x 4 matrix that is stored column by column; the identity if it is absent."""
    return numbers_in(parent, key, np.eye(4).ravel()).reshape(4, 4).T


def slice_of(data: bytes, start: int, length: int) -> bytes:
    """Returns a stretch of bytes that must lie within `data`."""
    if start + length > len(data):
        raise MalformedError
    return data[start : start + length]
