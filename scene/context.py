"""Typed access to the parts of Blender's data that its API declares as optional, but that are always there for us."""

import bpy
from bpy.types import Mesh, Object, Scene, ViewLayer


def current_scene() -> Scene:
    """Returns the scene that the user is working in."""
    assert bpy.context.scene is not None
    return bpy.context.scene


def current_view_layer() -> ViewLayer:
    """Returns the view layer that the user is working in."""
    assert bpy.context.view_layer is not None
    return bpy.context.view_layer


def mesh_of(obj: Object) -> Mesh:
    """Returns the data of a mesh object."""
    assert isinstance(obj.data, Mesh)
    return obj.data
