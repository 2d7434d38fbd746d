"""Reads any glTF into plain glTF 2.0, with its geometry decompressed. Blender's process must not import this."""

from pathlib import Path

import DracoPy
import meshopt
import numpy as np

from ..errors import InputError
from .addresses import embedded_bytes, local_file
from .checked_json import (
    JsonObject,
    MalformedError,
    array_of,
    count_in,
    entry_of,
    item_at,
    member,
    object_in,
    slice_of,
)
from .gltf import DecodedGltf
from .gltf_container import (
    DRACO,
    FEATURE_ID_ATTRIBUTES,
    MESHOPT,
    Container,
    check_extensions,
    check_triangle_total,
    checked_buffer,
    drop_extensions,
    is_version_1,
    primitives_of,
)
from .gltf_data import Gltf
from .gltf_images import replace_ktx2_images, unify_wrapping
from .gltf_version_1 import upgraded
from .prepared import unreadable_model_error

#: Meshopt shrinks constant data about a thousand times at best. A view that claims more would only fill memory.
_HIGHEST_MESHOPT_RATIO = 2048


def load_gltf(data: bytes, path: Path) -> Gltf:
    """Decodes a model. Raises `MalformedError` if it is damaged, and `InputError` if it cannot be read otherwise.

    Args:
        data: A glTF or GLB file of version 1.0 or 2.0.
        path: The file that holds it, from which its addresses lead.
    """
    container = Container.parse(data)
    model = upgraded(container.model) if is_version_1(container.model) else container.model
    check_extensions(model)
    check_triangle_total(model, path.name)
    gltf = Gltf(model)
    buffers = read_buffers(model, container.binary or b"", path, gltf.sources)
    gltf.views += [_view_content(view, buffers) for view in array_of(dict, model, "bufferViews")]
    for primitive in primitives_of(model):
        _decode_draco(gltf, primitive)
    drop_extensions(model, DRACO, *MESHOPT)
    unify_wrapping(gltf, path)
    return gltf


def decode_for_blender(path: Path, folder: Path) -> DecodedGltf:
    """Writes a model into `folder` as a GLB that Blender's importer reads whole."""
    try:
        gltf = load_gltf(path.read_bytes(), path)
        replace_ktx2_images(gltf, path)
        for primitive in primitives_of(gltf.model):
            attributes = object_in(primitive, "attributes")
            for name in attributes.keys() & FEATURE_ID_ATTRIBUTES:
                attributes[name] = gltf.add_accessor(gltf.read(attributes[name]).astype(np.float32))
    except MalformedError as error:
        raise unreadable_model_error(path) from error
    decoded = folder / "decoded.glb"
    decoded.write_bytes(gltf.to_glb())
    return DecodedGltf(path=decoded, sources=gltf.sources)


def read_buffers(model: JsonObject, binary: bytes, path: Path, sources: list[Path]) -> list[bytes]:
    """Returns the content of each buffer, and adds the files that it read to `sources`.

    Args:
        binary: The file's own binary chunk, which a buffer without an address means.
    """
    buffers = []
    for buffer in array_of(dict, model, "buffers"):
        uri = member(buffer, "uri", "")
        # A fallback holds the same data uncompressed, and its file is seldom delivered.
        is_fallback = any(object_in(buffer, "extensions", name).get("fallback") for name in MESHOPT)
        content = binary if is_fallback or not uri else embedded_bytes(uri)
        if content is None:
            file = checked_buffer(local_file(uri, path), path)
            sources.append(file)
            content = file.read_bytes()
        buffers.append(content)
    return buffers


def stored_bytes(view: JsonObject, buffers: list[bytes]) -> bytes:
    """Returns the stretch of a buffer that a view covers."""
    return slice_of(item_at(buffers, view.get("buffer")), count_in(view, "byteOffset"), count_in(view, "byteLength"))


def _view_content(view: JsonObject, buffers: list[bytes]) -> bytes:
    """Returns a buffer view's plain bytes, and takes the meshopt extension off it."""
    for name in MESHOPT:
        if compressed := object_in(view, "extensions", name):
            del view["extensions"][name]
            return _decode_meshopt(compressed, stored_bytes(compressed, buffers), name)
    return stored_bytes(view, buffers)


def _damaged_data_error(extension: str) -> InputError:
    return InputError(f"Its geometry, which is compressed with {extension}, is damaged; download it again.")


def _decode_meshopt(compressed: JsonObject, data: bytes, extension: str) -> bytes:
    """Decompresses one buffer view."""
    count = count_in(compressed, "count")
    stride = count_in(compressed, "byteStride")
    if count * stride > _HIGHEST_MESHOPT_RATIO * len(data):
        raise _damaged_data_error(extension)
    mode = member(compressed, "mode", "")
    filter_name = member(compressed, "filter", "NONE")
    try:
        decoded = meshopt.decode_gltf_buffer(data, count, stride, mode, None if filter_name == "NONE" else filter_name)
    except (ValueError, RuntimeError) as error:
        raise _damaged_data_error(extension) from error
    return decoded.tobytes()


def _decode_draco(gltf: Gltf, primitive: JsonObject) -> None:
    """Gives a primitive that is compressed with Draco plain accessors."""
    compressed = object_in(primitive, "extensions", DRACO)
    if not compressed:
        return
    del primitive["extensions"][DRACO]
    try:
        mesh = DracoPy.decode(item_at(gltf.views, compressed.get("bufferView")))
    except (DracoPy.FileTypeException, ValueError, RuntimeError) as error:
        raise _damaged_data_error(DRACO) from error
    if not isinstance(mesh, DracoPy.DracoMesh):
        raise _damaged_data_error(DRACO)
    primitive["indices"] = gltf.add_accessor(np.asarray(mesh.faces, np.uint32).reshape(-1, 1))
    attributes = object_in(primitive, "attributes")
    for name, unique_id in object_in(compressed, "attributes").items():
        is_normalised = bool(entry_of(gltf.model, "accessors", attributes.get(name)).get("normalized"))
        attribute = mesh.get_attribute_by_unique_id(unique_id)
        if attribute is None:
            raise _damaged_data_error(DRACO)
        values = np.asarray(attribute["data"])
        attributes[name] = gltf.add_accessor(values.reshape(len(values), -1))
        gltf.model["accessors"][attributes[name]]["normalized"] = is_normalised
