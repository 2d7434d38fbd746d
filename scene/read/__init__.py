"""Reads Blender's meshes, materials and images into the core's values, and changes nothing."""
