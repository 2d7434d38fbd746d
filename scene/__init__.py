"""Blender's data: reading meshes and building windows."""

# Where Blender is a Python module, `mathutils` exists only once `bpy` is loaded.
import bpy  # noqa: F401
