"""Groups a building's facets into walls."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..model import Building, Wall
from ..shapes.outlines import axes_facing
from ..util.arrays import Bools, Floats, Ints, ranks_within
from .facets import SMALL_AREA, SMALLEST_ROOF, STEEPEST_LEAN, STEEPEST_LEAN_OF_ROOF, Facets, find_facets, is_steep
from .visibility import Occluders

#: Metres that a wall's surface may stand out of its plane: enough for recesses, gentle curves and scanning noise.
RELIEF = 0.35
#: The cosine of the angle that a facet may make with its wall. A sharper turn is a corner.
WIDEST_TURN = np.cos(np.radians(20))
#: The small facets of a scan are allowed more of both, since each one left out is a hole in the wall's picture.
RELIEF_OF_SMALL = 0.5
WIDEST_TURN_OF_SMALL = np.cos(np.radians(75))
#: Facets with a gap of more metres between them, seen from above, are separate walls.
WIDEST_GAP = 0.3
#: A wall with a shorter side in metres, or a smaller area in square metres, can hold no window.
SHORTEST_SIDE = 0.5
SMALLEST_AREA = 0.5
#: A wall's search area doubles in each round, so only one that swings between two planes takes this many.
MOST_ROUNDS = 16
#: Metres around a wall, besides half its own length, within which further facets are looked for.
SEARCH_MARGIN = 1.0
#: A mansard can be as steep as a leaning wall. It leans back by more than a builder's batter, is flat as no scan is,
#: is no taller than two storeys, and starts above the ground floor. The last three are metres.
LEAST_MANSARD_LEAN = np.radians(9)
MANSARD_RELIEF = 0.03
TALLEST_MANSARD = 8.0
LOWEST_EAVES = 2.0


@dataclass(frozen=True)
class _GrownWall:
    """Some facets, and the plane that fits them."""

    facets: Ints
    centre: Floats
    normal: Floats


class _RegionGrower:
    """Grows one wall at a time from a seed facet, refitting its plane as it goes."""

    def __init__(self, facets: Facets, is_free: Bools) -> None:
        self.facets = facets
        #: Whether each facet may still join a wall.
        self.is_free = is_free
        # A box's diagonal has the same bounds as the box, and is made in half the time.
        diagonals = shapely.linestrings(np.stack([facets.lowest[:, :2], facets.highest[:, :2]], axis=1))
        self._plan_index = shapely.STRtree(diagonals)
        extents = facets.highest - facets.lowest
        self._half_lengths = np.hypot(extents[:, 0], extents[:, 1]) / 2
        self._half_heights = extents[:, 2] / 2
        self._middles = (facets.lowest + facets.highest) / 2

    def grow(self, seed: int) -> _GrownWall:
        """Returns the wall that the seed facet is part of, and marks its facets as taken."""
        wall = _GrownWall(facets=np.array([seed]), centre=self.facets.centres[seed], normal=self.facets.normals[seed])
        for _ in range(MOST_ROUNDS):
            nearby = self._free_facets_near(wall)
            fitting = nearby[self._fits_plane(nearby, wall) | (nearby == seed)]
            members = self._unbroken_stretch(seed, fitting, wall.normal)
            if np.array_equal(members, wall.facets):
                break
            wall = self._fit_plane(members)
        self.is_free[wall.facets] = False
        return wall

    def _free_facets_near(self, wall: _GrownWall) -> Ints:
        """Returns the free facets around the wall, seen from above."""
        low = self.facets.lowest.take(wall.facets, axis=0).min(axis=0)[:2]
        high = self.facets.highest.take(wall.facets, axis=0).max(axis=0)[:2]
        reach = SEARCH_MARGIN + np.linalg.norm(high - low) / 2
        nearby = self._plan_index.query(shapely.linestrings([low - reach, high + reach]))
        return nearby[self.is_free[nearby]]

    def _fit_plane(self, members: Ints) -> _GrownWall:
        """Returns the facets with their mean plane, weighted by area."""
        # Small facets that lean or are hidden only fill holes in the picture; they have no say in the plane.
        weights = np.where(self.facets.is_facade[members], self.facets.areas[members], 0)
        weights /= weights.sum()
        normal = weights @ self.facets.normals[members]
        centre = weights @ self.facets.centres[members]
        return _GrownWall(facets=members, centre=centre, normal=normal / np.linalg.norm(normal))

    def _fits_plane(self, candidates: Ints, wall: _GrownWall) -> Bools:
        """Returns whether each candidate facet lies close enough to the wall's plane to be part of it."""
        facets = self.facets
        # `take` gathers rows several times as quickly as indexing does.
        cosines = facets.normals.take(candidates, axis=0) @ wall.normal
        distances = abs(facets.centres.take(candidates, axis=0) @ wall.normal - wall.centre @ wall.normal)
        fits = (cosines > WIDEST_TURN_OF_SMALL) & (distances < RELIEF_OF_SMALL)

        # A large facet must stay near the plane out to its ends, and not only at its centre.
        is_large = facets.areas[candidates] >= SMALL_AREA
        fits[is_large] = False
        is_large &= (cosines > WIDEST_TURN) & (distances < RELIEF)
        if is_large.any():
            large = candidates[is_large]
            tilts = facets.normals[large] - cosines[is_large, None] * wall.normal
            sideways_swing = np.hypot(tilts[:, 0], tilts[:, 1]) * self._half_lengths[large]
            upward_swing = abs(tilts[:, 2]) * self._half_heights[large]
            fits[is_large] = distances[is_large] + (sideways_swing + upward_swing) < RELIEF
        return fits

    def _unbroken_stretch(self, seed: int, candidates: Ints, normal: Floats) -> Ints:
        """Returns the candidates that, seen from above, reach the seed without a gap."""
        if len(candidates) == 1:
            return candidates
        rightward = np.array([-normal[1], normal[0], 0]) / np.hypot(normal[0], normal[1])
        along = self._middles.take(candidates, axis=0) @ rightward
        starts = along - self._half_lengths[candidates]
        ends = along + self._half_lengths[candidates]
        order = np.argsort(starts)
        reached = np.maximum.accumulate(ends[order])
        follows_a_gap = starts[order][1:] > reached[:-1] + WIDEST_GAP
        if not follows_a_gap.any():
            return np.sort(candidates)
        stretch_of = np.concatenate([[0], np.cumsum(follows_a_gap)])
        in_order = candidates[order]
        return np.sort(in_order[stretch_of == stretch_of[in_order == seed]])


def find_walls(building: Building, occluders: Occluders, wanted: Bools) -> list[Wall]:
    """Returns the walls that the `wanted` triangles form in the open air, and after them the steep roofs.

    Both go clockwise by the way they face, from +Y.
    """
    facets = find_facets(building, occluders, wanted)
    if facets is None:
        return []
    walls = _grow_all(building, facets, facets.is_facade | (facets.areas < SMALL_AREA), STEEPEST_LEAN)
    if facets.is_steep_roof.any():
        roof_facets = replace(facets, is_facade=facets.is_steep_roof)
        walls += _grow_all(building, roof_facets, facets.is_steep_roof.copy(), STEEPEST_LEAN_OF_ROOF)
    foot = facets.lowest[:, 2].min()
    return [replace(wall, is_roof=True) if _is_roof(wall, foot) else wall for wall in walls]


def _is_roof(wall: Wall, foot: float) -> bool:
    """Returns whether it leans too far for a wall, or is the flat, raised band of a very steep mansard."""
    if not is_steep(wall.normal):
        return True
    if wall.normal[2] < np.sin(LEAST_MANSARD_LEAN) or wall.size.prod() < SMALLEST_ROOF:
        return False
    is_flat = abs(wall.corners[..., 2]).max() < MANSARD_RELIEF
    return bool(is_flat and wall.size[1] < TALLEST_MANSARD and wall.origin[2] > foot + LOWEST_EAVES)


def _grow_all(building: Building, facets: Facets, is_free: Bools, most_lean: float) -> list[Wall]:
    """Returns, in the order of their numbers, the walls that the free facets form around those that are facades."""
    in_facet_order = facets.triangles[np.lexsort((facets.triangles, facets.facet_of))]
    counts = np.bincount(facets.facet_of, minlength=len(facets.areas))
    starts = np.cumsum(counts) - counts
    grower = _RegionGrower(facets, is_free)
    walls = []
    # Areas are rounded so that equal facets keep their order wherever the building stands.
    largest_first = np.argsort(-facets.areas.round(6), kind="stable")
    for seed in largest_first[facets.is_facade[largest_first]].tolist():
        if not grower.is_free[seed]:
            continue
        grown = grower.grow(seed)
        open_area = facets.areas[grown.facets] @ facets.is_facade[grown.facets]
        if open_area < SMALLEST_AREA or not is_steep(grown.normal, most_lean):
            continue
        own_counts = counts[grown.facets]
        triangles = in_facet_order[starts[grown.facets].repeat(own_counts) + ranks_within(own_counts)]
        wall = _make_wall(building, triangles, grown)
        if wall.size.min() >= SHORTEST_SIDE:
            walls.append(wall)
    return sorted(walls, key=_numbering_key)


def _make_wall(building: Building, triangles: Ints, grown: _GrownWall) -> Wall:
    """Expresses the triangles in the grown wall's plane, measured from their bottom left corner."""
    axes = axes_facing(grown.normal)
    corners = (building.vertices[building.triangles[triangles]] - grown.centre) @ axes.T
    bottom_left = np.append(corners[..., :2].min(axis=(0, 1)), 0)
    return Wall(origin=grown.centre + bottom_left @ axes, axes=axes, triangles=triangles, corners=corners - bottom_left)


def _numbering_key(wall: Wall) -> tuple[float, ...]:
    """Sorts walls by their azimuth in whole degrees, and then by their place to the centimetre."""
    azimuth = round(np.degrees(np.arctan2(wall.normal[0], wall.normal[1]))) % 360
    along, height, outward = (wall.axes @ wall.origin).round(2)
    return azimuth, along, height, outward
