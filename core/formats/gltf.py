"""Readies a glTF or GLB file for Blender's importer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from ..util.arrays import Floats
from ..util.locating import locate
from ..util.names import file_name, valid_text
from .checked_json import (
    JsonObject,
    MalformedError,
    array_of,
    entry_of,
    matrix_in,
    member,
    numbers_in,
    object_in,
    parse_object,
)
from .gltf_container import (
    BASISU,
    FEATURE_ID_ATTRIBUTES,
    IGNORABLE_EXTENSIONS,
    MESHOPT,
    Container,
    check_extensions,
    check_triangle_total,
    checked_buffer,
    drop_extensions,
    is_version_1,
    primitives_of,
    read_json_text,
    wrap_modes,
)
from .names import shortened_property_name
from .prepared import PreparedModel, origin_near, unreadable_model_error

#: Where a node's column-major matrix holds its translation.
_MATRIX_TRANSLATION = slice(12, 15)
#: The component type of an accessor of floats.
_FLOAT = 5126


@dataclass(frozen=True)
class DecodedGltf:
    """A copy of a model in which the engine has decoded what Blender cannot read."""

    path: Path
    #: The files that went into it, besides the model's own.
    sources: Sequence[Path]


def needs_decoding(path: Path) -> bool:
    """Tells whether a glTF or GLB file holds something that Blender's importer would refuse or get wrong."""
    try:
        model = parse_object(read_json_text(path))
        if is_version_1(model) or not {*MESHOPT, BASISU}.isdisjoint(array_of(str, model, "extensionsUsed")):
            return True
        wraps_one_way = any(len(set(wrap_modes(sampler))) > 1 for sampler in array_of(dict, model, "samplers"))
        return wraps_one_way or _has_integer_feature_ids(model)
    except MalformedError as error:
        raise unreadable_model_error(path) from error


def _has_integer_feature_ids(model: JsonObject) -> bool:
    """Tells whether a primitive numbers its buildings in integers, which Blender's importer drops."""
    for primitive in primitives_of(model):
        for name, accessor in object_in(primitive, "attributes").items():
            if name in FEATURE_ID_ATTRIBUTES and entry_of(model, "accessors", accessor).get("componentType") != _FLOAT:
                return True
    return False


def prepare_gltf(path: Path, folder: Path, decoded: DecodedGltf | None = None) -> PreparedModel:
    """Writes a copy into `folder` that lies near the origin, has short names, and gives its files' real places.

    Args:
        decoded: What to read in place of the file, if that `needs_decoding`.
    """
    content = decoded.path if decoded else path
    prepared = PreparedModel(folder / f"model{content.suffix.lower()}")
    prepared.sources += decoded.sources if decoded else []
    try:
        container = Container.parse(content.read_bytes())
        model = container.model
        check_extensions(model)
        check_triangle_total(model, path.name)
        drop_extensions(model, *IGNORABLE_EXTENSIONS, "CESIUM_RTC")
        _take_off_origin(model, prepared)
        _shorten_names(model, prepared)
        _locate_files(model, path, prepared)
    except MalformedError as error:
        raise unreadable_model_error(path) from error
    prepared.path.write_bytes(container.to_bytes())
    return prepared


def _root_nodes(model: JsonObject) -> list[JsonObject]:
    """Returns the nodes that are no other node's child."""
    nodes = array_of(dict, model, "nodes")
    children = set()
    for node in nodes:
        children.update(array_of(int, node, "children"))
    return [node for number, node in enumerate(nodes) if number not in children]


def _pop_tile_centre(model: JsonObject) -> Floats:
    """Removes the CESIUM_RTC extension, which Blender does not know, and returns its centre with Y up."""
    x, y, z = numbers_in(object_in(model, "extensions", "CESIUM_RTC"), "center", np.zeros(3))
    object_in(model, "extensions").pop("CESIUM_RTC", None)
    return np.array([x, z, -y])


def _take_off_origin(model: JsonObject, prepared: PreparedModel) -> None:
    """Moves the root nodes near the origin, by the round position of the first that lies far from it."""
    centre = _pop_tile_centre(model)
    roots = _root_nodes(model)
    positions = []
    for root in roots:
        if root.get("matrix"):
            translation = matrix_in(root, "matrix")[:3, 3]
        else:
            translation = numbers_in(root, "translation", np.zeros(3))
        positions.append((translation + centre).tolist())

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
    for entry in array_of(dict, model, "nodes") + array_of(dict, model, "meshes"):
        if name := member(entry, "name", ""):
            entry["name"] = prepared.fitting_name(name)
        if isinstance(entry.get("extras"), dict):
            entry["extras"] = {shortened_property_name(key): value for key, value in entry["extras"].items()}


def _locate_files(model: JsonObject, path: Path, prepared: PreparedModel) -> None:
    """Points each buffer and image that is a file at its real place, since the copy lies elsewhere."""
    for key in ("buffers", "images"):
        for entry in array_of(dict, model, key):
            uri = member(entry, "uri", "")
            # Blender takes a data URI that is not in base 64 for a path.
            if not uri or (uri.startswith("data:") and ";base64," in uri):
                continue
            file = locate(unquote(uri), [path.parent])
            if key == "buffers":
                file = checked_buffer(file, path)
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
