"""The outside of a glTF file: its JSON and binary chunks, the extensions that it needs, and the files it names."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..limits import check_triangle_count
from .checked_json import JsonObject, MalformedError, array_of, count_in, entry_of, member, object_in, parse_object
from .image_files import real_path

GLB_MAGIC = b"glTF"
#: A GLB's magic, version and length, and then the length and the type of its JSON chunk.
_GLB_HEADER = struct.Struct("<4sIII4s")
#: The length and the type of a further chunk.
_CHUNK_HEADER = struct.Struct("<I4s")
#: What the glTF specification says that a buffer's file should be called.
_BUFFER_SUFFIXES = (".bin", ".glbin", ".glbuf")

#: The vertex attributes in which 3D Tiles number a tile's buildings.
FEATURE_ID_ATTRIBUTES = ("_BATCHID", "BATCHID", "_FEATURE_ID_0")
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
BASISU = "KHR_texture_basisu"
DRACO = "KHR_draco_mesh_compression"
METADATA = "EXT_structural_metadata"
#: The extensions that change nothing but shading, or that hold only attributes. A reader may pass over them.
IGNORABLE_EXTENSIONS = ("KHR_techniques_webgl", "KHR_blend", "EXT_mesh_features", METADATA, "CESIUM_primitive_outline")
_READABLE_EXTENSIONS = (
    *MESHOPT,
    *IGNORABLE_EXTENSIONS,
    BASISU,
    DRACO,
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)
#: A sampler's wrap modes.
REPEAT = 10497
CLAMP = 33071
MIRROR = 33648


@dataclass(frozen=True)
class Container:
    """A glTF or GLB file, taken apart."""

    model: JsonObject
    #: The content of a GLB's binary chunk; None for a file that is only JSON.
    binary: bytes | None

    @staticmethod
    def parse(data: bytes) -> "Container":
        """Takes apart a file of glTF 1.0 or 2.0."""
        if not data.startswith(GLB_MAGIC):
            return Container(parse_object(data), None)
        if len(data) < _GLB_HEADER.size:
            raise MalformedError
        _, version, _, json_length, _ = _GLB_HEADER.unpack_from(data)
        json_end = _GLB_HEADER.size + json_length
        # Version 1 has no header before its binary body.
        binary_start = json_end if version == 1 else json_end + _CHUNK_HEADER.size
        return Container(parse_object(data[_GLB_HEADER.size : json_end]), data[binary_start:])

    def to_bytes(self) -> bytes:
        """Returns it as a file of glTF 2.0. Its chunks end at multiples of eight bytes, as 3D Tiles ask."""
        text = json.dumps(self.model).encode()
        if self.binary is None:
            return text
        text += b" " * (-(_GLB_HEADER.size + len(text)) % 8)
        chunk = b""
        if self.binary:
            binary = self.binary + bytes(-len(self.binary) % 8)
            chunk = _CHUNK_HEADER.pack(len(binary), b"BIN\0") + binary
        length = _GLB_HEADER.size + len(text) + len(chunk)
        return _GLB_HEADER.pack(GLB_MAGIC, 2, length, len(text), b"JSON") + text + chunk


def read_json_text(path: Path) -> bytes:
    """Returns the JSON of a glTF or GLB file, without reading a GLB's binary chunk."""
    with path.open("rb") as file:
        header = file.read(_GLB_HEADER.size)
        if len(header) < _GLB_HEADER.size or not header.startswith(GLB_MAGIC):
            return header + file.read()
        _, _, _, json_length, _ = _GLB_HEADER.unpack(header)
        return file.read(min(json_length, path.stat().st_size))


def is_version_1(model: JsonObject) -> bool:
    """Tells whether a model is glTF 1.0, which lists things by name and often states no version."""
    return isinstance(model.get("meshes"), dict)


def primitives_of(model: JsonObject) -> Iterator[JsonObject]:
    """Yields the primitives of all meshes."""
    for mesh in array_of(dict, model, "meshes"):
        yield from array_of(dict, mesh, "primitives")


def wrap_modes(sampler: JsonObject) -> tuple[int, int]:
    """Returns what a sampler does outside 0..1, along U and along V."""
    return member(sampler, "wrapS", REPEAT), member(sampler, "wrapT", REPEAT)


def unreadable_extension_error(name: str) -> InputError:
    """Returns the refusal of a file that cannot be read without an extension."""
    return InputError(f"It needs the extension {name}, which Windowsmith cannot read; export it without that.")


def check_extensions(model: JsonObject) -> None:
    """Refuses a model that requires an extension which cannot be read."""
    for name in array_of(str, model, "extensionsRequired"):
        if name not in _READABLE_EXTENSIONS and not name.startswith("KHR_materials_"):
            raise unreadable_extension_error(name)


def drop_extensions(model: JsonObject, *names: str) -> None:
    """Takes extensions off the model's lists of those that it uses and requires."""
    for key in ("extensionsUsed", "extensionsRequired"):
        model[key] = [name for name in array_of(str, model, key) if name not in names]


def check_triangle_total(model: JsonObject, name: str) -> None:
    """Refuses a model whose accessors promise too many triangles, without reading a buffer."""
    corner_count = 0
    for primitive in primitives_of(model):
        positions = member(object_in(primitive, "attributes"), "POSITION", 0)
        corner_count += count_in(entry_of(model, "accessors", member(primitive, "indices", positions)), "count")
    check_triangle_count(corner_count // 3, name)


def checked_buffer(buffer: Path, model: Path) -> Path:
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
