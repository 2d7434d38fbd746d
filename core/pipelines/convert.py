"""Reads a mesh format for which Blender has no importer, and writes it as OBJ."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..formats.collada import read_collada
from ..formats.converted import ConvertedModel, write_meshes
from ..formats.kinds import suffix_of
from ..formats.kml import read_kml


def convert_to_obj(path: Path, folder: Path) -> ConvertedModel:
    """Writes a COLLADA or KML file into an empty folder, with its coordinates in full."""
    converted = ConvertedModel(folder / "converted.obj")
    if suffix_of(path) == ".kml":
        placed = read_kml(path)
        meshes = placed.meshes
        converted = replace(converted, sources=placed.sources, crs=placed.crs)
    else:
        meshes = read_collada(path)
    if not any(mesh.pieces for mesh in meshes):
        raise InputError("The file holds no mesh; export the building with its geometry.")
    write_meshes(meshes, converted.path)
    return converted
