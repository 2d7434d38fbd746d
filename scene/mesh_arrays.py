"""Moves Blender's data into and out of NumPy arrays in bulk."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy
import numpy as np
from bpy.types import Mesh, MeshUVLoopLayer, Object
from numpy.typing import NDArray

from ..core.util.arrays import Floats

Scalar = TypeVar("Scalar", bound=np.generic)


def read_array(
    collection: "bpy.types.bpy_prop_collection[Any]", attribute: str, dtype: type[Scalar], width: int = 1
) -> NDArray[Scalar]:
    """Returns one attribute of every item of a collection, as (n,) or (n, width).

    `dtype` should be the one that Blender stores, or Blender copies the values one by one.
    """
    values = np.empty(len(collection) * width, dtype)
    collection.foreach_get(attribute, values)
    return values.reshape(-1, width) if width > 1 else values


def attribute_values(mesh: Mesh, name: str) -> "bpy.types.bpy_prop_collection[Any]":
    """Returns the values of a mesh's attribute. Blender's stubs know them only on the attribute's subclasses."""
    return mesh.attributes[name].data  # type: ignore[attr-defined]


def vertex_positions(mesh: Mesh) -> Floats:
    """Returns a mesh's vertices as (n, 3) float64."""
    return read_array(mesh.vertices, "co", np.float32, 3).astype(float)


def write_uvs(mesh: Mesh, layer: MeshUVLoopLayer, uvs: Floats) -> None:
    """Sets a UV map to (corners, 2) values."""
    # Through the attribute: before Blender 5, the layer's own `uv` would also change the mesh's copies.
    attribute_values(mesh, layer.name).foreach_set("vector", uvs.astype(np.float32).ravel())


def render_uv_map(mesh: Mesh) -> MeshUVLoopLayer:
    """Returns the UV map that a material uses unless it names another. The mesh must have one."""
    for layer in mesh.uv_layers:
        if layer.active_render:
            return layer
    return mesh.uv_layers[0]


@contextmanager
def evaluated_mesh(obj: Object) -> Iterator[Mesh]:
    """Lends an object's mesh as its modifiers and shape keys leave it."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    try:
        yield evaluated.to_mesh()
    finally:
        evaluated.to_mesh_clear()
