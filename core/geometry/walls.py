"""Groups a building's facets into walls."""

import numpy as np
import shapely
from scipy.sparse import csr_array

from ..model import Building, Wall
from ..shapes.outlines import axes_facing
from ..util.arrays import Bools, Floats, Ints
from .facets import SMALL_AREA, Facets, find_facets, is_steep
from .visibility import Occluders

#: How far a wall's surface may stand out of its plane: enough for recesses, gentle curves and scanning noise.
RELIEF = 0.35
WIDEST_TURN = np.cos(np.radians(20))
WIDEST_TURN_OF_SMALL = np.cos(np.radians(75))
RELIEF_OF_SMALL = 0.5
#: Facets with a wider gap between them in plan are separate walls.
WIDEST_GAP = 0.3
SHORTEST_SIDE = 0.5
SMALLEST_AREA = 0.5


class _Grower:
    """Grows one wall at a time from a seed facet, refitting its plane as it goes."""

    def __init__(self, facets: Facets) -> None:
        self.facets = facets
        self.free = facets.is_facade | (facets.areas < SMALL_AREA)
        # A box's diagonal has the same bounds, and is made in half the time.
        self._plan = shapely.STRtree(shapely.linestrings(np.stack([facets.lowest[:, :2], facets.highest[:, :2]], 1)))
        extent = facets.highest - facets.lowest
        self._half_length, self._half_height = np.hypot(extent[:, 0], extent[:, 1]) / 2, extent[:, 2] / 2
        self._middles = (facets.lowest + facets.highest) / 2

    def grow(self, seed: int) -> tuple[Ints, Floats, Floats]:
        """The facets of the seed's wall, and a point and the normal of its plane."""
        facets, members = self.facets, np.array([seed])
        centre, normal = facets.centres[seed], facets.normals[seed]
        for _ in range(16):
            low, high = facets.lowest[members, :2].min(axis=0), facets.highest[members, :2].max(axis=0)
            reach = 1 + np.linalg.norm(high - low) / 2
            near = self._plan.query(shapely.box(*(low - reach), *(high + reach)))
            near = near[self.free[near]]
            grown = self._run_through(seed, near[self._fits(near, centre, normal) | (near == seed)], normal)
            if np.array_equal(grown, members):
                break
            members = grown
            # Small facets that lean or are hidden only fill holes in the picture; they have no say in the plane.
            weights = facets.areas[members] * facets.is_facade[members]
            weights /= weights.sum()
            centre, normal = weights @ facets.centres[members], weights @ facets.normals[members]
            normal /= np.linalg.norm(normal)
        self.free[members] = False
        return members, centre, normal

    def _fits(self, near: Ints, centre: Floats, normal: Floats) -> Bools:
        facets = self.facets
        turn, distance = facets.normals[near] @ normal, abs(facets.centres[near] @ normal - centre @ normal)
        fits = (turn > WIDEST_TURN_OF_SMALL) & (distance < RELIEF_OF_SMALL)
        is_large = facets.areas[near] >= SMALL_AREA
        large, turn, distance = near[is_large], turn[is_large], distance[is_large]
        swing = facets.normals[large] - turn[:, None] * normal
        tilt = np.hypot(*swing[:, :2].T) * self._half_length[large] + abs(swing[:, 2]) * self._half_height[large]
        fits[is_large] = (turn > WIDEST_TURN) & (distance + tilt < RELIEF)
        return fits

    def _run_through(self, seed: int, near: Ints, normal: Floats) -> Ints:
        """Those of `near` that form an unbroken stretch with the seed, seen from above."""
        along = self._middles[near] @ axes_facing(normal)[0]
        order = np.argsort(along - self._half_length[near])
        starts, ends = (along - self._half_length[near])[order], (along + self._half_length[near])[order]
        run = np.cumsum(np.r_[False, starts[1:] > np.maximum.accumulate(ends)[:-1] + WIDEST_GAP])
        return np.sort(near[order][run == run[near[order] == seed]])


def find_walls(building: Building, occluders: Occluders, wanted: Bools) -> list[Wall]:
    """The walls of the `wanted` triangles that face the open air, clockwise by the way they face, from +Y."""
    facets = find_facets(building, occluders, wanted)
    if facets is None:
        return []
    triangles_of = csr_array((np.ones(len(facets.triangles), bool), (facets.facet_of, facets.triangles)))
    grower = _Grower(facets)
    walls = []
    seeds = np.argsort(-facets.areas.round(6), kind="stable")
    for seed in seeds[facets.is_facade[seeds]].tolist():
        if not grower.free[seed]:
            continue
        members, centre, normal = grower.grow(seed)
        if facets.areas[members] @ facets.is_facade[members] < SMALLEST_AREA or not is_steep(normal):
            continue
        triangles = triangles_of[members].indices
        axes = axes_facing(normal)
        corners = (building.vertices[building.triangles[triangles]] - centre) @ axes.T
        shift = np.append(corners[..., :2].min(axis=(0, 1)), 0)
        wall = Wall(centre + shift @ axes, axes, triangles, corners - shift)
        if wall.size.min() >= SHORTEST_SIDE:
            walls.append(wall)
    return sorted(walls, key=_place_in_order)


def _place_in_order(wall: Wall) -> tuple[float, ...]:
    azimuth = round(np.degrees(np.arctan2(*wall.axes[2, :2]))) % 360
    return azimuth, *(wall.axes @ wall.origin).round(2)
