"""Adds objects of one flat face to an FBX file that Blender wrote, with the same nodes that Blender would give them.

Blender's exporter takes a millisecond for each object, and a tower has thousands of windows.
"""

import itertools
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from ..util.arrays import Floats
from .fbx_binary import BinaryFbx, Node, array, double, integer, long_integer, node, text

#: Blender's ids are far below this as a rule.
_FIRST_ID = 2**40
#: An object's values start with its id, and with the letter and the length of its name.
_OBJECT_START = struct.Struct("<xqxI")
#: Windows have most of their properties in common.
_PROPERTIES_KEPT = 4096
_NAME_SEPARATOR = b"\x00\x01"
_MESH = text(b"Mesh")
_OBJECT_TO_OBJECT = text(b"OO")


@dataclass(frozen=True, kw_only=True)
class FaceObject:
    """An object whose mesh is one face that looks along its Z axis."""

    name: str
    #: The names of an object and of a material in the file.
    parent: str
    material: str
    location: Sequence[float]
    #: Degrees about X, Y and Z, in that order.
    rotation: Sequence[float]
    #: (n, 3) and (n, 2).
    vertices: Floats
    uvs: Floats
    properties: Mapping[str, str | int | float]


def add_face_objects(path: Path, objects: Sequence[FaceObject]) -> None:
    """Rewrites a file with some more objects."""
    if not objects:
        return
    file = BinaryFbx(path.read_bytes())
    ids = _ids_by_name(file)
    taken = set(ids.values())
    free_ids = (long_integer(number) for number in itertools.count(_FIRST_ID) if number not in taken)
    new_objects = []
    connections = []
    for obj in objects:
        geometry_id = next(free_ids)
        model_id = next(free_ids)
        new_objects += [_geometry(geometry_id, obj), _model(model_id, obj)]
        connections += [
            node(b"C", _OBJECT_TO_OBJECT, model_id, long_integer(ids[_full_name(obj.parent, b"Model")])),
            node(b"C", _OBJECT_TO_OBJECT, geometry_id, model_id),
            node(b"C", _OBJECT_TO_OBJECT, long_integer(ids[_full_name(obj.material, b"Material")]), model_id),
        ]
    _raise_counts(file, len(objects))
    file.extend(b"Objects", new_objects)
    file.extend(b"Connections", connections)
    path.write_bytes(file.data)


def _full_name(name: str, kind: bytes) -> bytes:
    return name.encode() + _NAME_SEPARATOR + kind


def _ids_by_name(file: BinaryFbx) -> dict[bytes, int]:
    ids = {}
    for stored in file.children(file.child(b"Objects")):
        values = file.values(stored)
        object_id, name_length = _OBJECT_START.unpack_from(values)
        ids[values[_OBJECT_START.size :][:name_length]] = object_id
    return ids


def _raise_counts(file: BinaryFbx, added: int) -> None:
    """Corrects the numbers of models, of geometries and of all objects that a file announces."""
    definitions = file.child(b"Definitions")
    increases = [(file.child(b"Count", definitions), 2 * added)]
    for stored in file.children(definitions):
        if file.values(stored) in (text(b"Model"), text(b"Geometry")):
            increases.append((file.child(b"Count", stored), added))
    for stored, increase in increases:
        [count] = struct.unpack("<xi", file.values(stored))
        file.data[stored.values_start : stored.children_start] = integer(count + increase)


def _layer_element(name: bytes, version: int, label: bytes, mapping: bytes, *arrays: Node) -> Node:
    """Returns one kind of data of a mesh's faces or corners."""
    return node(name, integer(0), children=[*_layer_start(version, label, mapping), *arrays])


@cache
def _layer_start(version: int, label: bytes, mapping: bytes) -> list[Node]:
    return [
        node(b"Version", integer(version)),
        node(b"Name", text(label)),
        node(b"MappingInformationType", text(mapping)),
        node(b"ReferenceInformationType", text(b"IndexToDirect")),
    ]


_GEOMETRY_START = (node(b"Properties70", children=()), node(b"GeometryVersion", integer(124)))
_GEOMETRY_END = (
    _layer_element(b"LayerElementMaterial", 101, b"", b"AllSame", node(b"Materials", array(b"i", [0]))),
    node(
        b"Layer",
        integer(0),
        children=[
            node(b"Version", integer(100)),
            *(
                node(b"LayerElement", children=[node(b"Type", text(kind)), node(b"TypedIndex", integer(0))])
                for kind in (b"LayerElementNormal", b"LayerElementUV", b"LayerElementMaterial")
            ),
        ],
    ),
)


@cache
def _face(corner_count: int) -> tuple[Node, ...]:
    """Returns the corners, the edges and the normal of a face."""
    corners = list(range(corner_count))
    normal = node(b"Normals", array(b"d", [0, 0, 1]))
    normal_indices = node(b"NormalsIndex", array(b"i", [0] * corner_count))
    return (
        # The last corner of a face is marked by flipping its bits.
        node(b"PolygonVertexIndex", array(b"i", [*corners[:-1], ~corners[-1]])),
        node(b"Edges", array(b"i", corners)),
        _layer_element(b"LayerElementNormal", 101, b"", b"ByPolygonVertex", normal, normal_indices),
    )


@cache
def _uv_indices(corner_count: int) -> Node:
    return node(b"UVIndex", array(b"i", range(corner_count)))


def _geometry(geometry_id: bytes, obj: FaceObject) -> Node:
    uvs = node(b"UV", array(b"d", obj.uvs))
    children = [
        *_GEOMETRY_START,
        node(b"Vertices", array(b"d", obj.vertices)),
        *_face(len(obj.vertices)),
        _layer_element(b"LayerElementUV", 101, b"UVMap", b"ByPolygonVertex", uvs, _uv_indices(len(obj.uvs))),
        *_GEOMETRY_END,
    ]
    return node(b"Geometry", geometry_id, text(_full_name(obj.name, b"Geometry")), _MESH, children=children)


@cache
def _property_start(name: str, kind: bytes, label: bytes, flags: bytes) -> tuple[bytes, ...]:
    return text(name.encode()), text(kind), text(label), text(flags)


@lru_cache(maxsize=_PROPERTIES_KEPT, typed=True)
def _user_property(name: str, value: str | float) -> Node:
    if isinstance(value, str):
        return node(b"P", *_property_start(name, b"KString", b"", _USER_FLAGS), text(value.encode()))
    if isinstance(value, int):
        return node(b"P", *_property_start(name, b"int", b"Integer", _USER_FLAGS), integer(value))
    return node(b"P", *_property_start(name, b"double", b"Number", _USER_FLAGS), double(value))


_USER_FLAGS = b"A+U"
_MODEL_VERSION = node(b"Version", integer(232))
_MODEL_PROPERTIES = (
    node(b"P", *_property_start("DefaultAttributeIndex", b"int", b"Integer", b""), integer(0)),
    node(b"P", *_property_start("InheritType", b"enum", b"", b""), integer(1)),
)
_MODEL_END = (
    node(b"MultiLayer", integer(0)),
    node(b"MultiTake", integer(0)),
    node(b"Shading", b"C\x01"),
    node(b"Culling", text(b"CullingOff")),
)


def _model(model_id: bytes, obj: FaceObject) -> Node:
    properties = [
        node(b"P", *_property_start("Lcl Translation", b"Lcl Translation", b"", b"A"), *map(double, obj.location)),
        node(b"P", *_property_start("Lcl Rotation", b"Lcl Rotation", b"", b"A"), *map(double, obj.rotation)),
        *_MODEL_PROPERTIES,
        *(_user_property(name, value) for name, value in obj.properties.items()),
    ]
    children = [_MODEL_VERSION, node(b"Properties70", children=properties), *_MODEL_END]
    return node(b"Model", model_id, text(_full_name(obj.name, b"Model")), _MESH, children=children)
