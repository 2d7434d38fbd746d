"""Walls, rectified wall images, and the way from a texture back to the mesh."""
