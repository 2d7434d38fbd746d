"""From places in a texture to places on a wall. The window paper's equations 4 to 9 reduce to this."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..limits import MOST_REPEATS
from ..model import Texture
from ..shapes.triangles import signed_areas
from ..util.arrays import Floats, Ints
from .surface import Surface, affine_maps, apply_maps

#: A triangle with less area in UV space shows a line of the image, and its map cannot be inverted.
COLLAPSED_UV_AREA = 1e-14
#: A barycentric weight may be this far below zero, so that a point on an edge is in the triangles on both sides.
EDGE_TOLERANCE = 1e-9
#: Metres within which two results are one place, reached through two such triangles.
SAME_PLACE = 0.01
#: A triangle that puts an outline's corner more metres than this from where it is expected is another UV island.
SAME_ISLAND = 0.3


@dataclass(frozen=True)
class _Repeat:
    """One copy of an image in UV space: a UV in 0..1 lies there at `uv * sign + shift`."""

    sign: Floats
    shift: Floats


class TextureToWall:
    """Finds every place where one wall shows a given part of one image."""

    def __init__(self, surface: Surface, image: Path) -> None:
        textures = surface.building.textures
        showing = [index for index, texture in enumerate(textures) if texture.path == image]
        has_area = abs(signed_areas(surface.uvs)) > COLLAPSED_UV_AREA
        rows = np.flatnonzero(np.isin(surface.texture_of, showing) & has_area)
        uvs = surface.uvs[rows]
        self._to_weights = affine_maps(uvs, np.broadcast_to(np.eye(3), (len(rows), 3, 3)))
        self._to_wall = affine_maps(uvs, surface.flat[rows])
        self._repeats: list[_Repeat] = []
        if len(rows):
            texture = textures[surface.texture_of[rows[0]]]
            self._image_size = surface.store.size(texture)
            self._repeats = _repeats_under(uvs, texture)

    def outlines(self, points: Floats) -> list[Floats]:
        """Returns an outline in the wall's metres, once for each place where the wall shows its middle.

        Args:
            points: (n, 2) in pixels from the image's top left corner.
        """
        found: list[Floats] = []
        for repeat in self._repeats:
            in_image = points / self._image_size * (1, -1) + (0, 1)
            uvs = in_image * repeat.sign + repeat.shift
            for triangle in self._triangles_at(uvs.mean(axis=0)):
                outline = np.array([self._corner_on_wall(uv, triangle) for uv in uvs])
                middle = outline.mean(axis=0)
                if not any(np.allclose(middle, other.mean(axis=0), atol=SAME_PLACE) for other in found):
                    found.append(outline)
        return found

    def _triangles_at(self, uv: Floats) -> Ints:
        """Returns the triangles that show this UV."""
        weights = apply_maps(self._to_weights, uv)
        return np.flatnonzero((weights >= -EDGE_TOLERANCE).all(axis=1))

    def _corner_on_wall(self, uv: Floats, middle_triangle: int) -> Floats:
        """Maps an outline's corner by the triangle that shows it, or else by the one under the outline's middle."""
        expected = apply_maps(self._to_wall[middle_triangle], uv)
        for point in apply_maps(self._to_wall[self._triangles_at(uv)], uv):
            if np.linalg.norm(point - expected) < SAME_ISLAND:
                return point
        return expected


def _repeats_under(uvs: Floats, texture: Texture) -> list[_Repeat]:
    """Returns the copies of the texture that (n, 3, 2) triangles in UV space reach."""
    if texture.extension not in ("REPEAT", "MIRROR"):
        return [_Repeat(sign=np.ones(2), shift=np.zeros(2))]
    low = np.floor(uvs.min(axis=(0, 1)))
    high = np.ceil(uvs.max(axis=(0, 1)))
    if (high - low).prod() > MOST_REPEATS:
        raise InputError(f'"{texture.name}" repeats over {MOST_REPEATS:,} times on one wall; check the UV map.')
    cells = np.array(list(itertools.product(np.arange(low[0], high[0]), np.arange(low[1], high[1]))))
    # 1 along each axis on which a copy is mirrored.
    flips = cells % 2 if texture.extension == "MIRROR" else np.zeros_like(cells)
    return [_Repeat(sign=sign, shift=shift) for sign, shift in zip(1 - 2 * flips, cells + flips, strict=True)]
