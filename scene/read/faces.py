"""What a mesh's faces show: their UVs and their materials."""

import numpy as np
from bpy.types import Material, Mesh, MeshUVLoopLayer, Object

from ...core.util.arrays import Floats, Ints
from ..mesh_arrays import read_array


def read_uvs(layer: MeshUVLoopLayer) -> Floats:
    """Returns the UVs of every face corner, as (corners, 2)."""
    return read_array(layer.uv, "vector", np.float32, 2)


def face_slots(mesh: Mesh) -> Ints:
    """Returns each face's material slot. Blender draws a face whose slot does not exist with the last one."""
    last_slot = max(len(mesh.materials) - 1, 0)
    return read_array(mesh.polygons, "material_index", np.int32).clip(0, last_slot)


def slot_material(obj: Object, mesh: Mesh, slot: int) -> Material | None:
    """Returns the material in one slot of an object's mesh, which may be the evaluated one."""
    if slot < len(obj.material_slots) and obj.material_slots[slot].link == "OBJECT":
        return obj.material_slots[slot].material
    material = mesh.materials[slot] if mesh.materials else None
    return material.original if material else None
