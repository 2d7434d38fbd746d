"""Reads the triangles of a glTF model's scene."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..formats.checked_json import (
    JsonObject,
    MalformedError,
    array_of,
    entry_of,
    matrix_in,
    member,
    numbers_in,
    object_in,
)
from ..formats.gltf_container import FEATURE_ID_ATTRIBUTES, unreadable_extension_error
from ..formats.gltf_data import WIDTHS, Gltf
from ..shapes.outlines import transformed
from ..util.arrays import Floats, Ints

#: The primitive modes that make surfaces.
_TRIANGLES = 4
_STRIP = 5
_FAN = 6
_INSTANCING = "EXT_mesh_gpu_instancing"
NO_FEATURE = -1
#: No component type holds a larger whole number. More, or NaN, is damage.
_LARGEST_FEATURE = 2**32


@dataclass(frozen=True, kw_only=True)
class Primitive:
    """Triangles with one material."""

    #: (t, 3, 3) in the tileset's coordinates, counter-clockwise seen from the front.
    corners: Floats
    #: (t, 3, 2), with v pointing up.
    uvs: Floats
    #: The index of its colour texture in the model, or None.
    texture: int | None
    #: (t,) the number of each triangle's feature, or `NO_FEATURE`.
    features: Ints
    #: The index of the property table that those numbers are rows of, or None.
    property_table: int | None


def primitives_in(gltf: Gltf, to_world: Floats) -> Iterator[Primitive]:
    """Yields the surfaces of a model's scene, moved by a 4 x 4 matrix."""
    model = gltf.model
    if not model.get("scenes"):
        return
    scene = entry_of(model, "scenes", member(model, "scene", 0))
    waiting = [(index, to_world) for index in reversed(array_of(int, scene, "nodes"))]
    seen = set()
    while waiting:
        index, above = waiting.pop()
        if index in seen:
            raise MalformedError
        seen.add(index)
        node = entry_of(model, "nodes", index)
        if object_in(node, "extensions", _INSTANCING):
            raise unreadable_extension_error(_INSTANCING)
        matrix = above @ _matrix_of(node)
        waiting += [(child, matrix) for child in reversed(array_of(int, node, "children"))]
        if "mesh" in node:
            for primitive in array_of(dict, entry_of(model, "meshes", node["mesh"]), "primitives"):
                if member(primitive, "mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN):
                    yield _read_primitive(gltf, primitive, matrix)


def _matrix_of(node: JsonObject) -> Floats:
    """Returns a node's own 4 x 4 matrix."""
    if "matrix" in node:
        return matrix_in(node, "matrix")
    quaternion = numbers_in(node, "rotation", [0, 0, 0, 1])
    if not quaternion.any():
        raise MalformedError
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix() * numbers_in(node, "scale", np.ones(3))
    matrix[:3, 3] = numbers_in(node, "translation", np.zeros(3))
    return matrix


def _triangles(indices: Ints, mode: int) -> Ints:
    """Returns a list, a strip or a fan of vertices as (t, 3)."""
    if mode == _TRIANGLES:
        return indices[: len(indices) // 3 * 3].reshape(-1, 3)
    triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
    if mode == _FAN:
        triangles[:, 0] = indices[:1]
    else:
        triangles[1::2] = triangles[1::2, ::-1]
    return triangles


def _read_primitive(gltf: Gltf, primitive: JsonObject, matrix: Floats) -> Primitive:
    """Reads one primitive, without the triangles that have a corner at no finite place."""
    attributes = object_in(primitive, "attributes")
    positions = gltf.read(attributes.get("POSITION"))
    indices = gltf.read(primitive["indices"])[:, 0].astype(int) if "indices" in primitive else np.arange(len(positions))
    if positions.shape[1] != WIDTHS["VEC3"] or ((indices < 0) | (indices >= len(positions))).any():
        raise MalformedError
    triangles = _triangles(indices, member(primitive, "mode", _TRIANGLES))
    triangles = triangles[np.isfinite(positions).all(axis=1)[triangles].all(axis=1)]
    if np.linalg.det(matrix) < 0:
        # Mirroring would turn the faces inside out.
        triangles = triangles[:, ::-1]

    reference = gltf.colour_reference(primitive)
    uvs = gltf.read_uvs(primitive, reference) if reference else None
    feature_set = _feature_set(primitive)
    features = _feature_numbers(gltf, attributes, feature_set, len(positions))
    if len(features) != len(positions) or (uvs is not None and len(uvs) != len(positions)):
        raise MalformedError
    return Primitive(
        corners=transformed(matrix, np.nan_to_num(positions, posinf=0, neginf=0))[triangles],
        uvs=np.zeros((len(triangles), 3, 2)) if uvs is None else (uvs * (1, -1) + (0, 1))[triangles],
        texture=None if uvs is None else member(reference, "index", 0),
        features=features[triangles[:, 0]],
        property_table=member(feature_set, "propertyTable", 0) if "propertyTable" in feature_set else None,
    )


def _feature_set(primitive: JsonObject) -> JsonObject:
    """Returns the first set of feature ids that a primitive keeps in a vertex attribute; empty if there is none."""
    for feature_set in array_of(dict, object_in(primitive, "extensions", "EXT_mesh_features"), "featureIds"):
        if "attribute" in feature_set:
            return feature_set
    return {}


def _feature_numbers(gltf: Gltf, attributes: JsonObject, feature_set: JsonObject, vertex_count: int) -> Ints:
    """Returns the number of each vertex's feature."""
    names = [f"_FEATURE_ID_{member(feature_set, 'attribute', 0)}", *FEATURE_ID_ATTRIBUTES]
    for name in names:
        if name in attributes:
            values = gltf.read(attributes[name])[:, 0]
            numbers = np.where(abs(values) <= _LARGEST_FEATURE, values, NO_FEATURE).round().astype(int)
            return np.where(numbers == member(feature_set, "nullFeatureId", NO_FEATURE), NO_FEATURE, numbers)
    return np.full(vertex_count, NO_FEATURE)
