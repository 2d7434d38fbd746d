"""Chooses and installs the engine, which is the worker's Python environment.

This runs before any package is there, from Blender's own Python and from `scripts/`, so it uses only the standard
library.
"""
