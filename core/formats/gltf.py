"""Readies a glTF or GLB file for Blender's importer."""

import json
import math
import struct
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from urllib.parse import quote, unquote

from ..errors import InputError
from ..limits import check_triangle_count
from ..util.locating import locate
from ..util.names import file_name, valid_text
from .image_files import real_path
from .names import shortened_property_name
from .prepared import PreparedModel, origin_near, unreadable_model_error

JsonObject: TypeAlias = dict[str, Any]
Value = TypeVar("Value")

#: A GLB's magic, version and length, and then the length and the type of its JSON chunk.
_GLB_HEADER = struct.Struct("<4sIII4s")
#: Where a node's column-major matrix holds its translation.
_MATRIX_TRANSLATION = slice(12, 15)
#: What the glTF specification says that a buffer's file should be called.
_BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")


class _MalformedError(Exception):
    """The file breaks the glTF specification. It is apart from `TypeError` and the like, which mean a fault of ours."""


def prepare_gltf(path: Path, folder: Path) -> PreparedModel:
    """Writes a copy into `folder` that lies near the origin, has short names, and gives its files' real places."""
    prepared = PreparedModel(folder / f"model{path.suffix.lower()}")
    try:
        model, binary_chunks = _parse(path.read_bytes())
        check_triangle_count(_triangle_count(model), path.name)
        _take_off_origin(model, prepared)
        _shorten_names(model, prepared)
        _locate_files(model, path, prepared)
    except _MalformedError as error:
        raise unreadable_model_error(path) from error
    prepared.path.write_bytes(_serialise(model, binary_chunks))
    return prepared


def _parse(data: bytes) -> tuple[JsonObject, bytes | None]:
    """Returns the JSON, and for a GLB the chunks that follow it."""
    binary_chunks = None
    try:
        if data.startswith(b"glTF"):
            _, _, _, json_length, _ = _GLB_HEADER.unpack_from(data)
            json_end = _GLB_HEADER.size + json_length
            binary_chunks = data[json_end:]
            data = data[_GLB_HEADER.size : json_end]
        model = json.loads(data)
    except (struct.error, ValueError, RecursionError) as error:
        raise _MalformedError from error
    if not isinstance(model, dict):
        raise _MalformedError
    return model, binary_chunks


def _serialise(model: JsonObject, binary_chunks: bytes | None) -> bytes:
    """Undoes `_parse`."""
    text = json.dumps(model).encode()
    if binary_chunks is None:
        return text
    # Chunks start at multiples of four bytes.
    text += b" " * (-len(text) % 4)
    length = _GLB_HEADER.size + len(text) + len(binary_chunks)
    return _GLB_HEADER.pack(b"glTF", 2, length, len(text), b"JSON") + text + binary_chunks


def _member(parent: JsonObject, key: str, default: Value) -> Value:
    """Returns a member that must have the type of `default`, or `default` if it is absent or null."""
    value = parent.get(key)
    if value is None:
        return default
    if not isinstance(value, type(default)):
        raise _MalformedError
    return value


def _object(parent: JsonObject, key: str) -> JsonObject:
    """Returns a member that must be an object; empty if it is absent."""
    return _member(parent, key, {})


def _array_of(item_type: type, parent: JsonObject, key: str) -> list[Any]:
    """Returns an array whose items must have one type; empty if it is absent."""
    items: list[Any] = _member(parent, key, [])
    if not all(isinstance(item, item_type) for item in items):
        raise _MalformedError
    return items


def _point(values: list[Any]) -> list[float]:
    """Returns an array that must hold three finite numbers."""
    try:
        x, y, z = (float(value) for value in values)
    except (TypeError, ValueError, OverflowError) as error:
        raise _MalformedError from error
    if not math.isfinite(x + y + z):
        raise _MalformedError
    return [x, y, z]


def _triangle_count(model: JsonObject) -> int:
    """Returns how many triangles the accessors promise, without reading a buffer."""
    counts = [_member(accessor, "count", 0) for accessor in _array_of(dict, model, "accessors")]
    corner_count = 0
    for mesh in _array_of(dict, model, "meshes"):
        for primitive in _array_of(dict, mesh, "primitives"):
            positions = _member(_object(primitive, "attributes"), "POSITION", 0)
            accessor = _member(primitive, "indices", positions)
            if not 0 <= accessor < len(counts):
                raise _MalformedError
            corner_count += counts[accessor]
    return corner_count // 3


def _root_nodes(model: JsonObject) -> list[JsonObject]:
    """Returns the nodes that are no other node's child."""
    nodes = _array_of(dict, model, "nodes")
    children = set()
    for node in nodes:
        children.update(_array_of(int, node, "children"))
    return [node for number, node in enumerate(nodes) if number not in children]


def _pop_tile_centre(model: JsonObject) -> list[float]:
    """Removes the CESIUM_RTC extension, which Blender does not know, and returns its centre with Y up."""
    for key in ("extensionsUsed", "extensionsRequired"):
        model[key] = [name for name in _array_of(str, model, key) if name != "CESIUM_RTC"]
    extensions = _object(model, "extensions")
    x, y, z = _point(_member(_object(extensions, "CESIUM_RTC"), "center", [0, 0, 0]))
    extensions.pop("CESIUM_RTC", None)
    return [x, z, -y]


def _take_off_origin(model: JsonObject, prepared: PreparedModel) -> None:
    """Moves the root nodes near the origin, by the round position of the first that lies far from it."""
    centre = _pop_tile_centre(model)
    roots = _root_nodes(model)
    positions = []
    for root in roots:
        matrix = _array_of(object, root, "matrix")
        translation = _point(matrix[_MATRIX_TRANSLATION] if matrix else _member(root, "translation", [0, 0, 0]))
        positions.append([value + shift for value, shift in zip(translation, centre, strict=True)])

    far_origins = [origin for origin in map(origin_near, positions) if origin is not None]
    origin = far_origins[0] if far_origins else [0.0, 0.0, 0.0]
    prepared.set_origin(origin)
    for root, position in zip(roots, positions, strict=True):
        moved = [value - shift for value, shift in zip(position, origin, strict=True)]
        if root.get("matrix"):
            root["matrix"][_MATRIX_TRANSLATION] = moved
        else:
            root["translation"] = moved


def _shorten_names(model: JsonObject, prepared: PreparedModel) -> None:
    """Replaces the names that Blender would cut, and those of extras that it would drop."""
    for entry in _array_of(dict, model, "nodes") + _array_of(dict, model, "meshes"):
        if name := _member(entry, "name", ""):
            entry["name"] = prepared.fitting_name(name)
        if isinstance(entry.get("extras"), dict):
            entry["extras"] = {shortened_property_name(key): value for key, value in entry["extras"].items()}


def _locate_files(model: JsonObject, path: Path, prepared: PreparedModel) -> None:
    """Points each buffer and image that is a file at its real place, since the copy lies elsewhere."""
    for key in ("buffers", "images"):
        for entry in _array_of(dict, model, key):
            uri = _member(entry, "uri", "")
            # Blender takes a data URI that is not in base 64 for a path.
            if not uri or (uri.startswith("data:") and ";base64," in uri):
                continue
            file = locate(unquote(uri), [path.parent])
            if key == "buffers":
                file = _checked_buffer(file, path)
                prepared.sources.append(file)
            entry["uri"] = _uri_for(file, prepared.path.parent)


def _uri_for(file: Path, folder: Path) -> str:
    """Returns a URI by which Blender's importer, which decodes them as UTF-8, finds a file from a model in `folder`."""
    address = file.as_posix()
    if valid_text(address) == address:
        return quote(address)
    # Only systems that have symbolic links have names that are not UTF-8.
    link = folder / file_name(address) / valid_text(file.name)
    if not link.parent.exists():
        link.parent.mkdir()
        link.symlink_to(file)
    return quote(link.as_posix())


def _checked_buffer(buffer: Path, model: Path) -> Path:
    """Returns the real place of a buffer's file, which must be a .bin file in the model's folder or below it.

    Any bytes at all make valid vertices, so nothing but its name and place can tell a buffer from a private file.
    """
    real = real_path(buffer)
    folders = (real_path(model.parent), real_path(model).parent)
    is_with_the_model = any(real.is_relative_to(folder) for folder in folders)
    if not is_with_the_model or real.suffix.lower() not in _BUFFER_SUFFIXES:
        raise InputError(
            f'The model reads its geometry from "{real}", which is not a .bin file in its own folder; '
            "if that file belongs to it, put it there under such a name."
        )
    if not real.is_file():
        raise InputError(f'The geometry file "{buffer.name}" is missing; put it beside the model.')
    return real
