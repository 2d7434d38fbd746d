"""Writes buildings with their windows to files, and leaves the scene as it was.

`files.py` leads. It has `staging.py` make temporary copies: `hierarchy.py` copies the objects, and `detailing.py` gives
their windows openings, frames (`framed/`), and glass with lights (`glass/`). `preview.py` shows the same copies.

A new format that one of Blender's exporters writes is one function and one table entry in `formats.py`, and its name
in `EXPORTS` in `core/formats/kinds.py`. `blend.py` saves the scene itself, and `city.py` hands CityGML and CityJSON to
the engine.
"""
