"""Everything that reads or changes Blender's data: buildings, windows, the viewport, imports and exports."""

# Where Blender is a Python module, `mathutils` exists only once `bpy` is loaded.
import bpy  # noqa: F401
