"""A job's buildings with their walls: what finding, editing and surveying all start from."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import InputError
from ..limits import LARGEST_WALL, MOST_REPEATS
from ..model import Building
from ..shapes.outlines import normal_of
from ..util.arrays import Bools, Floats, Ints
from .surface import Surface
from .textures import TextureStore
from .tiles import split_tile
from .visibility import Occluders
from .walls import find_walls

#: Texels a metre below which no window can be made out.
LOWEST_DENSITY = 1.0
#: A window belongs to a wall only if their normals are within about 45°.
FACING = 0.7
#: And only if it is within this many metres of the wall's plane.
REACH = 1.1


class WallSet:
    """`around` only hides things. So does every textured building; a bare one may be a stand-in around another."""

    def __init__(self, buildings: Sequence[Building], around: Sequence[Building] = ()) -> None:
        self.buildings, self.store = buildings, TextureStore()
        self.warnings: list[str] = []
        # The decoders leave Python free for the geometry.
        with ThreadPoolExecutor(1) as decoder:
            broken_of = decoder.map(self._broken_textures, buildings)
            self.occluders = Occluders([*(b for b in buildings if b.textures), *around] or buildings)
            #: A tile's buildings, or else the building itself.
            self.parts = {building: split_tile(building) for building in buildings}
        #: Each part's textured walls in the open; a wall's number is its place in this list.
        self.surfaces: dict[Building, list[Surface]] = {}
        self._is_textured: dict[Building, Bools] = {}
        for building, broken in zip(buildings, broken_of, strict=True):
            for part in self.parts[building]:
                self._is_textured[part] = ~np.isin(part.texture_of, [-1, *broken])
                walls = find_walls(part, self.occluders, self._is_textured[part])
                self.surfaces[part] = [Surface(part, wall, self.store) for wall in walls]
            self._check(building, has_broken_textures=bool(broken))

    def _broken_textures(self, building: Building) -> list[int]:
        broken = []
        for index, texture in enumerate(building.textures):
            try:
                self.store.size(texture)
            except InputError as refusal:
                self.warnings += [str(refusal)] * (str(refusal) not in self.warnings)
                broken.append(index)
        return broken

    def _check(self, building: Building, has_broken_textures: bool) -> None:
        legible = self.legible(building)
        if any(surface.wall.size.prod() > LARGEST_WALL for surface in legible):
            raise InputError(f'"{building.name}" has a wall of over {LARGEST_WALL:,} m²; check its scale, or set Unit.')
        if any(np.ptp(surface.uvs, axis=1).prod(axis=1).max() > MOST_REPEATS for surface in legible):
            raise InputError(f'"{building.name}" repeats an image over {MOST_REPEATS:,} times; check its UV map.')
        if legible or has_broken_textures or not building.textures:
            return
        if any(self.surfaces[part] for part in self.parts[building]):
            cause = "has under one texel a metre on its walls; check its scale and its UV map, or set Unit"
        else:
            cause = "has no textured wall in the open; if it lies on its side or is not in metres, set Up or Unit"
        self.warnings.append(f'"{building.name}" {cause}.')

    def legible(self, building: Building) -> dict[Surface, int]:
        """The walls that can be searched, with their numbers."""
        numbered = (pair for part in self.parts[building] for pair in enumerate(self.surfaces[part]))
        return {surface: number for number, surface in numbered if surface.density >= LOWEST_DENSITY}

    def sort_by_wall(self, outlines: Sequence[Sequence[Floats]]) -> dict[Surface, list[Floats]]:
        """Takes each building's window outlines. One that lies on no textured wall is left out."""
        on_wall = defaultdict(list)
        for building, own in zip(self.buildings, outlines, strict=True):
            surfaces = [surface for part in self.parts[building] for surface in self.surfaces[part]]
            for outline, index in zip(own, surfaces_under(surfaces, own), strict=True):
                if index >= 0:
                    on_wall[surfaces[index]].append(outline)
        return dict(on_wall)

    def occluders_of(self, part: Building) -> Occluders:
        return self.occluders if part.textures else Occluders([part])

    def bare_surfaces(self, part: Building) -> list[Surface]:
        """The walls in the open that show no image."""
        bare = replace(part, uvs=np.zeros_like(part.uvs))
        walls = find_walls(bare, self.occluders_of(part), ~self._is_textured[part])
        return [Surface(bare, wall, self.store) for wall in walls]


def surfaces_under(surfaces: Sequence[Surface], outlines: Sequence[Floats], reach: float = REACH) -> Ints:
    middles, normals = ([measure(outline) for outline in outlines] for measure in (partial(np.mean, axis=0), normal_of))
    return nearest_surfaces(surfaces, np.reshape(middles, (-1, 3)), np.reshape(normals, (-1, 3)), reach)


def nearest_surfaces(
    surfaces: Sequence[Surface], points: Floats, normals: Floats | None = None, reach: float = REACH
) -> Ints:
    """For each of (n, 3) points, the nearest surface that lies behind or before it and faces its way, or -1."""
    chosen, best = np.full(len(points), -1), np.full(len(points), reach)
    for index, surface in enumerate(surfaces):
        local = (points - surface.wall.origin) @ surface.wall.axes.T
        within = ((local[:, :2] >= 0) & (local[:, :2] <= surface.wall.size)).all(axis=1)
        within &= normals is None or normals @ surface.wall.axes[2] > FACING
        near = np.flatnonzero(within & (abs(local[:, 2]) < best))
        near = near[surface.row_at(local[near, :2]) >= 0] if len(near) else near
        chosen[near], best[near] = index, abs(local[near, 2])
    return chosen
