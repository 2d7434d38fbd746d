"""Keeps buildings and their images in a folder that can move to a computer without Blender.

The folder is scratch data, to be read by the same code that wrote it.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.formats import serialiser
from ..core.formats.pictures import encode_png
from ..core.model import Building

FILE_NAME = "buildings.json"


def save_buildings(buildings: Sequence[Building], folder: Path) -> None:
    """Writes the buildings, and one copy of each image that they show."""
    folder.mkdir(parents=True, exist_ok=True)
    images = dict.fromkeys(texture.path for building in buildings for texture in building.textures)
    # The copies are numbered, since images from different folders may have the same name.
    copies = {image: _copy_image(image, folder, str(number)) for number, image in enumerate(images)}
    moved = []
    for building in buildings:
        textures = tuple(replace(texture, path=copies[texture.path]) for texture in building.textures)
        moved.append(replace(building, textures=textures))
    serialiser.save(moved, folder / FILE_NAME)


def _copy_image(image: Path, folder: Path, stem: str) -> Path:
    """Copies an image into the folder, and returns its path from there. Raw pixels become a PNG, which is smaller."""
    if image.suffix == ".npy":
        name = f"{stem}.png"
        (folder / name).write_bytes(encode_png(np.load(image)))
    else:
        name = stem + image.suffix
        shutil.copyfile(image, folder / name)
    return Path(name)


def load_buildings(folder: Path) -> list[Building]:
    """Returns the saved buildings, wherever their folder now lies."""
    buildings = []
    for building in serialiser.load(folder / FILE_NAME):
        textures = tuple(replace(texture, path=folder / texture.path) for texture in building.textures)
        buildings.append(replace(building, textures=textures))
    return buildings
