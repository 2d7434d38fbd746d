"""Matches the user's regions and points to the textures that they name."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..model import Building, Region, Texture
from ..shapes import boxes as bx
from ..util.arrays import Floats
from .textures import TextureStore

#: A region with fewer pixels along a side inside its image shows nothing.
SHORTEST_SIDE = 2
#: How many of a model's images a message lists.
EXAMPLE_COUNT = 5


def regions_by_image(
    regions: Sequence[Region], buildings: Sequence[Building], store: TextureStore
) -> dict[Path, list[Region]]:
    """Groups the regions by the image file that each names.

    Raises:
        InputError: A region names no texture of the buildings, or lies outside its texture.
    """
    textures = [texture for building in buildings for texture in building.textures]
    by_image: dict[Path, list[Region]] = {}
    for region in regions:
        named = {texture.path: texture for texture in textures if is_named_by(texture, region)}
        if not named:
            raise unknown_image_error(region, textures)
        for path, texture in named.items():
            _check_inside(region, store.size(texture))
            by_image.setdefault(path, []).append(region)
    return by_image


def is_named_by(texture: Texture, region: Region) -> bool:
    """Returns whether the region gives the texture's name or its file's name."""
    return region.image in (texture.name, texture.path.name)


def unknown_image_error(region: Region, textures: Iterable[Texture]) -> InputError:
    """Returns the refusal of a region that names none of the textures."""
    names = sorted({texture.name for texture in textures})
    examples = ", ".join(names[:EXAMPLE_COUNT])
    return InputError(f'No texture is called "{region.image}"; name one of the model\'s images, such as {examples}.')


def _check_inside(region: Region, image_size: Floats) -> None:
    """Refuses a region whose box misses its image, or whose points miss its box."""
    width, height = image_size
    box = np.array(region.box or (0, 0, width, height), dtype=float)
    box = bx.clipped(box, width, height)
    points = np.array(region.points, dtype=float).reshape(-1, 2)
    holds_its_points = ((points >= box[:2]) & (points <= box[2:])).all()
    if not (bx.sizes(box).min() >= SHORTEST_SIDE and holds_its_points):
        raise InputError(
            f'A region or point lies outside "{region.image}" ({width:.0f} x {height:.0f}) or its region; '
            "give pixels from the top left corner."
        )
