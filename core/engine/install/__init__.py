"""Chooses and installs the engine, which is the worker's Python environment."""
