"""Keeps the ids of a city model's surfaces with the faces that are imported from them."""

import json
import zlib
from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, Object

from .context import mesh_of
from .custom_properties import properties_of
from .mesh_arrays import attribute_values, evaluated_mesh, read_array
from .windows.nearest import face_of_each_triangle

#: A hidden attribute with a checksum of each face's id. An index would name the wrong surface after a Join.
_CHECKSUM = ".windowsmith_surface"
#: The mesh's custom property that lists its ids, as JSON.
_IDS = "_windowsmith_surface_ids"


def _checksum(surface_id: str) -> int:
    """Returns a number that fits Blender's signed 32 bits."""
    return zlib.crc32(surface_id.encode(errors="replace")) >> 1


def store_surface_ids(mesh: Mesh, surface_ids: Sequence[str]) -> None:
    """Notes the id of each face's surface, if any has one."""
    if any(surface_ids):
        mesh.attributes.new(_CHECKSUM, "INT", "FACE")
        attribute_values(mesh, _CHECKSUM).foreach_set("value", np.array(list(map(_checksum, surface_ids)), np.int32))
        mesh[_IDS] = json.dumps(sorted(set(surface_ids)))


def read_surface_ids(building: Object) -> list[str]:
    """Returns the id of the surface of each triangle of a building with its modifiers applied, or nothing."""
    stored = properties_of(mesh_of(building)).get(_IDS)
    if not isinstance(stored, str):
        return []
    by_checksum = {_checksum(surface_id): surface_id for surface_id in json.loads(stored)}
    with evaluated_mesh(building) as mesh:
        if _CHECKSUM not in mesh.attributes:
            return []
        checksums = read_array(attribute_values(mesh, _CHECKSUM), "value", np.int32)[face_of_each_triangle(mesh)]
    return [by_checksum.get(checksum, "") for checksum in checksums.tolist()]
