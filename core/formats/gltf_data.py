"""A glTF model in memory, whose accessors can be read and added to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..limits import MOST_TRIANGLES
from ..util.arrays import Floats
from .checked_json import JsonObject, MalformedError, count_in, entry_of, item_at, member, numbers_in, object_in
from .gltf_container import Container

#: An accessor's values, in whichever type its file chose.
Numbers: TypeAlias = NDArray[Any]

COMPONENT_TYPES = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
#: The numbers in one element of each type.
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}


def read_numbers(data: bytes, dtype: str | None, shape: tuple[int, int], offset: int = 0, stride: int = 0) -> Numbers:
    """Returns rows of numbers that must lie within `data`.

    Args:
        dtype: None for a type that the format does not have.
        stride: The bytes from one row to the next; 0 if they follow each other closely.
    """
    count, width = shape
    if dtype is None or not width:
        raise MalformedError
    size = np.dtype(dtype).itemsize
    stride = stride or size * width
    if not count:
        return np.zeros(shape, dtype)
    if offset + stride * (count - 1) + size * width > len(data):
        raise MalformedError
    return np.ndarray(shape, dtype, buffer=data, offset=offset, strides=(stride, size))


@dataclass
class Gltf:
    """A model of glTF 2.0, with the bytes of its buffer views."""

    model: JsonObject
    views: list[bytes] = field(default_factory=list)
    #: The files that were read into it, besides its own.
    sources: list[Path] = field(default_factory=list)

    def add(self, key: str, entry: JsonObject) -> int:
        """Appends an entry to one of the model's lists, such as "images", and returns its index."""
        entries: list[JsonObject] = member(self.model, key, [])
        self.model[key] = entries
        entries.append(entry)
        return len(entries) - 1

    def add_view(self, data: bytes) -> int:
        """Appends a buffer view, and returns its index."""
        self.views.append(data)
        return self.add("bufferViews", {})

    def add_accessor(self, values: Numbers) -> int:
        """Appends (n, width) numbers of one of glTF's component types, and returns the accessor's index."""
        accessor = {
            "bufferView": self.add_view(values.tobytes()),
            "componentType": next(code for code, dtype in COMPONENT_TYPES.items() if values.dtype == dtype),
            "type": next(name for name, width in WIDTHS.items() if width == values.shape[1]),
            "count": len(values),
        }
        if len(values):
            accessor.update(min=values.min(axis=0).tolist(), max=values.max(axis=0).tolist())
        return self.add("accessors", accessor)

    def read(self, index: object) -> Floats:
        """Returns an accessor's values as (n, width). Normalised integers become the fractions that they mean."""
        accessor = entry_of(self.model, "accessors", index)
        dtype = COMPONENT_TYPES.get(member(accessor, "componentType", 0))
        shape = count_in(accessor, "count"), WIDTHS.get(member(accessor, "type", ""), 0)
        if dtype is None or shape[0] > 3 * MOST_TRIANGLES:
            raise MalformedError
        values = self._read_view(accessor, dtype, shape).astype(float) if "bufferView" in accessor else np.zeros(shape)
        if sparse := object_in(accessor, "sparse"):
            self._apply_sparse(sparse, dtype, values)
        if accessor.get("normalized") and np.issubdtype(dtype, np.integer):
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def _read_view(self, place: JsonObject, dtype: str | None, shape: tuple[int, int]) -> Numbers:
        """Returns the numbers at a place that is given by its `bufferView` and its `byteOffset`."""
        index = place.get("bufferView")
        stride = count_in(entry_of(self.model, "bufferViews", index), "byteStride")
        return read_numbers(item_at(self.views, index), dtype, shape, count_in(place, "byteOffset"), stride)

    def _apply_sparse(self, sparse: JsonObject, dtype: str, values: Floats) -> None:
        """Overwrites the rows that a sparse accessor lists."""
        count = count_in(sparse, "count")
        indices = object_in(sparse, "indices")
        index_type = COMPONENT_TYPES.get(member(indices, "componentType", 0))
        rows = self._read_view(indices, index_type, (count, 1)).ravel().astype(int)
        if ((rows < 0) | (rows >= len(values))).any():
            raise MalformedError
        values[rows] = self._read_view(object_in(sparse, "values"), dtype, (count, values.shape[1]))

    def colour_reference(self, primitive: JsonObject) -> JsonObject:
        """Returns the reference to the texture that gives a primitive its colour; empty if it has none."""
        if "material" not in primitive:
            return {}
        material = entry_of(self.model, "materials", primitive["material"])
        references = [
            object_in(material, "pbrMetallicRoughness", "baseColorTexture"),
            object_in(material, "extensions", "KHR_materials_pbrSpecularGlossiness", "diffuseTexture"),
            object_in(material, "emissiveTexture"),
            # A material with shaders of its own lists its textures among their other inputs.
            *object_in(material, "extensions", "KHR_techniques_webgl", "values").values(),
        ]
        for reference in references:
            if isinstance(reference, dict) and "index" in reference:
                return reference
        return {}

    def sampler_of(self, texture: JsonObject) -> JsonObject:
        """Returns a texture's sampler; empty if it has the default one."""
        return entry_of(self.model, "samplers", texture["sampler"]) if "sampler" in texture else {}

    def read_uvs(self, primitive: JsonObject, reference: JsonObject) -> Floats | None:
        """Returns the (n, 2) places, with V down, at which a primitive's vertices read a texture; None without any."""
        transform = object_in(reference, "extensions", "KHR_texture_transform")
        uv_set = member(transform, "texCoord", member(reference, "texCoord", 0))
        accessor = object_in(primitive, "attributes").get(f"TEXCOORD_{uv_set}")
        if accessor is None:
            return None
        uvs = self.read(accessor)
        if uvs.shape[1] != WIDTHS["VEC2"]:
            raise MalformedError
        angle = numbers_in(transform, "rotation", 0)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        return (uvs * numbers_in(transform, "scale", [1, 1])) @ turn + numbers_in(transform, "offset", [0, 0])

    def to_glb(self) -> bytes:
        """Returns it as a GLB file with one buffer."""
        binary = bytearray()
        views = []
        for view, data in zip(self.model.get("bufferViews", []), self.views, strict=True):
            binary += bytes(-len(binary) % 8)
            views.append(view | {"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
            binary += data
        model = self.model | {"bufferViews": views, "buffers": [{"byteLength": len(binary)}]}
        # The specification allows no empty list.
        return Container({key: value for key, value in model.items() if value != []}, bytes(binary)).to_bytes()
