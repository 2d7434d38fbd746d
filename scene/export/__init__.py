"""Writes buildings with their windows to files, and leaves the scene as it was.

A new format that one of Blender's exporters writes is one function and one table entry in `formats.py`, and its name
in `EXPORTS` in `core/formats/kinds.py`. `files.py` stages temporary copies and calls it. `blend.py` saves the scene
itself, and `city.py` hands CityGML and CityJSON to the engine.
"""
