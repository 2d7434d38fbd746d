"""Saves buildings in a folder that can move to another computer, as the benchmarks need."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..model import Building
from . import serialiser

_FILE_NAME = "buildings.json"


def save_buildings(buildings: Sequence[Building], folder: Path) -> None:
    """Writes the buildings without their images. A texture's path may be relative to the folder."""
    serialiser.save(list(buildings), folder / _FILE_NAME)


def load_buildings(folder: Path) -> list[Building]:
    """Returns the saved buildings, with each relative texture path taken from the folder."""
    buildings = []
    for building in serialiser.load(folder / _FILE_NAME):
        textures = tuple(replace(texture, path=folder / texture.path) for texture in building.textures)
        buildings.append(replace(building, textures=textures))
    return buildings
