"""From places in a texture to places on a wall. The window paper's equations 4 to 9 reduce to this."""

import itertools
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..limits import MOST_REPEATS
from ..util.arrays import Floats, Ints
from .surface import Surface, affine_maps, apply_maps, signed_areas


class TextureToWall:
    """Finds every place where one wall shows a given point of one image. Points are in pixels from the top left."""

    def __init__(self, surface: Surface, image: Path) -> None:
        textures = surface.building.textures
        showing = [index for index, texture in enumerate(textures) if texture.path == image]
        rows = np.flatnonzero(np.isin(surface.texture_of, showing) & (abs(signed_areas(surface.uvs)) > 1e-14))
        self._uvs = surface.uvs[rows]
        self._to_weights = affine_maps(self._uvs, np.broadcast_to(np.eye(3), (len(rows), 3, 3)))
        self._to_wall = affine_maps(self._uvs, surface.flat[rows])
        #: The sign and the shift that take a point in 0..1 to each of its repeats.
        self._repeats: list[tuple[Floats, Floats]] = []
        if len(rows):
            texture = textures[surface.texture_of[rows[0]]]
            self._size = surface.store.size(texture)
            self._repeats = _repeats(self._uvs, texture.extension, texture.name)

    def outlines(self, points: Floats) -> list[Floats]:
        """The (n, 2) outline in wall metres, once for each place where the wall shows its middle."""
        found: list[Floats] = []
        for sign, shift in self._repeats:
            uvs = (points / self._size * (1, -1) + (0, 1)) * sign + shift
            for row in self._rows_at(uvs.mean(axis=0)):
                outline = np.array([self._on_wall(uv, row) for uv in uvs])
                # A point on a shared edge lies in two triangles, but at one place.
                if not any(np.allclose(outline.mean(axis=0), other.mean(axis=0), atol=0.01) for other in found):
                    found.append(outline)
        return found

    def _rows_at(self, uv: Floats) -> Ints:
        return np.flatnonzero((apply_maps(self._to_weights, uv) >= -1e-9).all(axis=1))

    def _on_wall(self, uv: Floats, home: int) -> Floats:
        """By the corner's own triangle, unless it has none or that lies elsewhere on the wall."""
        guess = apply_maps(self._to_wall[home], uv)
        own = apply_maps(self._to_wall[self._rows_at(uv)], uv)
        return next((point for point in own if np.linalg.norm(point - guess) < 0.3), guess)


def _repeats(uvs: Floats, extension: str, name: str) -> list[tuple[Floats, Floats]]:
    if extension not in ("REPEAT", "MIRROR"):
        return [(np.ones(2), np.zeros(2))]
    low, high = np.floor(uvs.min(axis=(0, 1))), np.ceil(uvs.max(axis=(0, 1)))
    if (high - low).prod() > MOST_REPEATS:
        raise InputError(f'"{name}" repeats over {MOST_REPEATS:,} times on one wall; check the UV map.')
    cells = np.array(list(itertools.product(np.arange(low[0], high[0]), np.arange(low[1], high[1]))))
    mirrored = (cells % 2) * (extension == "MIRROR")
    return list(zip(1 - 2 * mirrored, cells + mirrored, strict=True))
