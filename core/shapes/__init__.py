"""Boxes, outlines and atlas packing. These need only NumPy, so Blender's process may import them."""
