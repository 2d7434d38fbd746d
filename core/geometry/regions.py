"""Matches the user's regions and points to the textures that they name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..model import Building, Region
from ..shapes import boxes as bx
from .textures import TextureStore


def regions_by_image(
    regions: Sequence[Region], buildings: Sequence[Building], store: TextureStore
) -> dict[Path, list[Region]]:
    textures = [texture for building in buildings for texture in building.textures]
    matched: dict[Path, list[Region]] = {}
    for region in regions:
        named = {texture.path: texture for texture in textures if region.image in (texture.name, texture.path.name)}
        if not named:
            examples = ", ".join(sorted({texture.name for texture in textures})[:5])
            raise InputError(
                f'No texture is called "{region.image}"; name one of the model\'s images, such as {examples}.'
            )
        for path, texture in named.items():
            width, height = store.size(texture)
            box = bx.clipped(np.array(region.box or (0, 0, width, height), dtype=float), width, height)
            points = np.array(region.points, dtype=float).reshape(-1, 2)
            if not (bx.sizes(box).min() >= 2 and ((points >= box[:2]) & (points <= box[2:])).all()):
                raise InputError(
                    f'A region or point lies outside "{region.image}" ({width:.0f} x {height:.0f}) or its region; '
                    "give pixels from the top left corner."
                )
            matched.setdefault(path, []).append(region)
    return matched
