"""Saves the values that Blender and the worker hand to each other, as one JSON file and one .npy file.

It carries None, booleans, numbers, strings, paths, NumPy arrays, lists, tuples, sets and dicts, and the dataclasses,
named tuples, enums and errors that `core` defines. A record is saved field by field, so a new field needs no change
here. There is no pickle: a file can name only those classes.

Every JSON object is a tagged value with one key, such as `{"path": "/a/b.png"}`. All arrays share the .npy file, a
single run of bytes, because opening or parsing thousands of small ones would hold Blender up. The files last only as
long as a job, and the same release writes and reads them, so they carry no version.
"""

import dataclasses
import hashlib
import importlib
import json
from collections.abc import Iterable
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import WindowsmithError
from ..util.atomic import atomic_write

#: The full name of `core`, which differs between Blender's process and the worker.
_CORE = __name__.rsplit(".", 2)[0]
_PLAIN_TYPES = frozenset({type(None), bool, int, float, str})
#: Each array starts at a multiple of this many bytes, since NumPy is slow on numbers that are not aligned.
_ALIGNMENT = 16


def _is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and hasattr(kind, "_fields")


@cache
def _name_of(kind: type) -> str:
    """Returns a class's name within `core`, such as ".model:Window"."""
    if not kind.__module__.startswith(f"{_CORE}."):
        raise TypeError(f"{kind.__name__} cannot cross to another process, since it is not defined in core")
    return f"{kind.__module__.removeprefix(_CORE)}:{kind.__name__}"


@cache
def _class_named(name: str) -> Any:
    """Returns the record, enum or error class that `_name_of` gave this name."""
    module_name, _, class_name = name.partition(":")
    kind = getattr(importlib.import_module(_CORE + module_name), class_name)
    if isinstance(kind, type) and _name_of(kind) == name:
        is_record = dataclasses.is_dataclass(kind) or _is_named_tuple(kind)
        if is_record or issubclass(kind, Enum | WindowsmithError):
            return kind
    raise TypeError(f"{name} is not a record, an enum or an error")


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    """Returns the names that a record's constructor takes."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind) if field.init)
    return kind._fields  # type: ignore[attr-defined]


class _Encoder:
    """Turns a value into what `json` can write, and collects the bytes of its arrays."""

    def __init__(self) -> None:
        self.array_bytes = bytearray()

    def encode(self, value: Any) -> Any:
        """Returns a plain value as it is, a list as a list, and anything else as a tagged value."""
        kind: type = type(value)
        if kind in _PLAIN_TYPES:
            return value
        if isinstance(value, np.ndarray):
            return {"array": self._store_array(value)}
        if isinstance(value, WindowsmithError):
            return {"error": [_name_of(kind), self.encode(value.args), self.encode(vars(value))]}
        if dataclasses.is_dataclass(kind) or _is_named_tuple(kind):
            field_values = [getattr(value, name) for name in _field_names(kind)]
            return {"record": [_name_of(kind), self._encode_each(field_values)]}
        if isinstance(value, Enum):
            return {"enum": [_name_of(kind), value.name]}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Path):
            return {"path": str(value)}
        if isinstance(value, list):
            return self._encode_each(value)
        if isinstance(value, dict):
            return {"dict": [self._encode_each(value.keys()), self._encode_each(value.values())]}
        if kind in (tuple, set, frozenset):
            return {kind.__name__: self._encode_each(value)}
        raise TypeError(f"{kind.__name__} cannot cross to another process")

    def _encode_each(self, values: Iterable[object]) -> list[Any]:
        # Most values are plain, and leaving out the call for those halves the time.
        return [value if type(value) in _PLAIN_TYPES else self.encode(value) for value in values]

    def _store_array(self, array: np.ndarray[Any, Any]) -> list[Any]:
        """Appends the array's bytes, and returns its dtype, its shape and where they start."""
        if array.dtype.hasobject or array.dtype.names:
            raise TypeError(f"An array of {array.dtype} cannot cross to another process")
        padding = -len(self.array_bytes) % _ALIGNMENT
        self.array_bytes += bytes(padding)
        offset = len(self.array_bytes)
        self.array_bytes += array.tobytes()
        return [array.dtype.str, array.shape, offset]


class _Decoder:
    """Rebuilds tagged values. `json` hands them over from the innermost outwards."""

    def __init__(self, array_bytes: np.ndarray[Any, Any]) -> None:
        self.array_bytes = array_bytes

    def decode(self, tagged: dict[str, Any]) -> Any:
        """Returns the value that a JSON object stands for."""
        [(tag, content)] = tagged.items()
        match tag:
            case "array":
                dtype, shape, offset = content
                return np.ndarray(shape, _plain_dtype(dtype), self.array_bytes, offset)
            case "record":
                kind = _class_named(content[0])
                return kind(**dict(zip(_field_names(kind), content[1], strict=True)))
            case "tuple":
                return tuple(content)
            case "set":
                return set(content)
            case "frozenset":
                return frozenset(content)
            case "dict":
                keys, values = content
                return dict(zip(keys, values, strict=True))
            case "path":
                return Path(content)
            case "enum":
                return _class_named(content[0])[content[1]]
            case "error":
                return _rebuild_error(*content)
        raise ValueError(f"The tag {tag!r} is unknown")


@cache
def _plain_dtype(code: str) -> np.dtype[Any]:
    """Returns the dtype, unless it is that of Python objects, whose bytes would be read as addresses."""
    dtype = np.dtype(code)
    if dtype.hasobject:
        raise TypeError("An array of objects cannot cross to another process")
    return dtype


def _rebuild_error(class_name: str, arguments: tuple[Any, ...], attributes: dict[str, Any]) -> WindowsmithError:
    """Makes the error without its constructor, which may take other arguments than the finished message."""
    kind = _class_named(class_name)
    error = kind.__new__(kind)
    error.args = arguments
    vars(error).update(attributes)
    return error


def save(value: object, path: Path) -> None:
    """Writes `value` to the JSON file `path` and a .npy file beside it. Once `path` exists, both are whole."""
    encoder = _Encoder()
    text = json.dumps(encoder.encode(value))
    with path.with_suffix(".npy").open("wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (len(encoder.array_bytes),)}
        np.lib.format.write_array_header_1_0(file, header)
        # `np.save` would report a full disk without its error number.
        file.write(encoder.array_bytes)
    with atomic_write(path) as partial:
        partial.write_text(text, "utf-8")


def load(path: Path) -> Any:
    """Returns the value that `save` wrote to `path`."""
    decoder = _Decoder(np.load(path.with_suffix(".npy"), allow_pickle=False))
    return json.loads(path.read_bytes(), object_hook=decoder.decode)


def digest(value: object) -> bytes:
    """Returns a hash of everything that `save` would write for `value`."""
    encoder = _Encoder()
    hashed = hashlib.sha256(json.dumps(encoder.encode(value)).encode())
    hashed.update(encoder.array_bytes)
    return hashed.digest()
