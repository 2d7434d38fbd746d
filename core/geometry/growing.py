"""Grows a wall from one facet, over the facets around it that lie near its plane."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from ..util.arrays import Bools, Floats, Ints
from .facets import SMALL_AREA, Facets

#: Metres that a wall's surface may stand out of its plane: enough for recesses, gentle curves and scanning noise.
RELIEF = 0.35
#: The cosine of the angle that a facet may make with its wall. A sharper turn is a corner.
WIDEST_TURN = np.cos(np.radians(20))
#: The small facets of a scan are allowed more of both, since each one left out is a hole in the wall's picture.
RELIEF_OF_SMALL = 0.5
WIDEST_TURN_OF_SMALL = np.cos(np.radians(75))
#: Facets with a gap of more metres between them, seen from above, are separate walls.
WIDEST_GAP = 0.3
#: A wall's search area doubles in each round, so only one that swings between two planes takes this many.
MOST_ROUNDS = 16
#: Metres around a wall, besides half its own length, within which further facets are looked for.
SEARCH_MARGIN = 1.0


@dataclass(frozen=True)
class GrownWall:
    """Some facets, and the plane that fits them."""

    facets: Ints
    centre: Floats
    normal: Floats


@dataclass(frozen=True)
class _Surroundings:
    """The free facets around a wall."""

    #: The wall's bounding box, seen from above.
    wall_box: list[float]
    facets: Ints
    centres: Floats


class RegionGrower:
    """Grows one wall at a time from a seed facet, refitting its plane as it goes.

    A scan takes some ten thousand rounds, so rows are gathered with `take`, which is far quicker than indexing.

    Args:
        is_free: Whether each facet may still join a wall. It is kept up to date.
    """

    def __init__(self, facets: Facets, is_free: Bools) -> None:
        self._facets = facets
        self.is_free = is_free
        #: (2, n), since NumPy is slow along an axis of two.
        self._plan_lowest = facets.lowest[:, :2].T.copy()
        self._plan_highest = facets.highest[:, :2].T.copy()
        extents = facets.highest - facets.lowest
        self._half_lengths = np.hypot(extents[:, 0], extents[:, 1]) / 2
        self._half_heights = extents[:, 2] / 2
        self._middles = (facets.lowest + facets.highest) / 2
        self._is_large = facets.areas >= SMALL_AREA
        # Small facets that lean or are hidden only fill holes in the picture; they have no say in the plane.
        self._weights = np.where(facets.is_facade, facets.areas, 0)

        self._indexed = np.flatnonzero(is_free)
        # A box's diagonal has the same bounds as the box, and is made in half the time.
        diagonals = np.stack([facets.lowest[self._indexed, :2], facets.highest[self._indexed, :2]], axis=1)
        self._plan_index = shapely.STRtree(shapely.linestrings(diagonals))

    def grow(self, seed: int) -> GrownWall:
        """Returns the wall that the seed facet is part of, and marks its facets as taken."""
        wall = GrownWall(facets=np.array([seed]), centre=self._facets.centres[seed], normal=self._facets.normals[seed])
        # The seed belongs to the wall even if it no longer fits the plane, so it is never tested.
        self.is_free[seed] = False
        surroundings = None
        for _ in range(MOST_ROUNDS):
            box = self._plan_box(wall)
            if surroundings is None or box != surroundings.wall_box:
                surroundings = self._surroundings_of(box)
            members = self._unbroken_stretch(seed, self._fitting(surroundings, wall), wall.normal)
            if len(members) == len(wall.facets) and (members == wall.facets).all():
                break
            wall = self._fit_plane(members)
        self.is_free[wall.facets] = False
        return wall

    def _plan_box(self, wall: GrownWall) -> list[float]:
        """Returns the wall's bounding box, seen from above."""
        low = self._plan_lowest.take(wall.facets, axis=1).min(axis=1)
        high = self._plan_highest.take(wall.facets, axis=1).max(axis=1)
        return low.tolist() + high.tolist()

    def _surroundings_of(self, box: list[float]) -> _Surroundings:
        """Returns the free facets that a wall with this bounding box can reach in one round."""
        west, south, east, north = box
        reach = SEARCH_MARGIN + math.hypot(east - west, north - south) / 2
        diagonal = shapely.linestrings([(west - reach, south - reach), (east + reach, north + reach)])
        nearby = self._indexed.take(self._plan_index.query(diagonal))
        free = nearby.compress(self.is_free.take(nearby))
        return _Surroundings(wall_box=box, facets=free, centres=self._facets.centres.take(free, axis=0))

    def _fitting(self, surroundings: _Surroundings, wall: GrownWall) -> Ints:
        """Returns the surrounding facets that lie close enough to the wall's plane to be part of it."""
        distances = abs(surroundings.centres.dot(wall.normal) - wall.centre.dot(wall.normal))
        # Most fail here, and so need no further test.
        [close] = (distances < RELIEF_OF_SMALL).nonzero()
        candidates = surroundings.facets.take(close)
        cosines = self._facets.normals.take(candidates, axis=0).dot(wall.normal)
        fits = cosines > WIDEST_TURN_OF_SMALL
        [large] = (fits & self._is_large.take(candidates)).nonzero()
        if len(large):
            fits[large] = self._large_ones_fit(candidates[large], cosines[large], distances[close[large]], wall.normal)
        return candidates.compress(fits)

    def _large_ones_fit(self, large: Ints, cosines: Floats, distances: Floats, normal: Floats) -> Bools:
        """Returns whether each large facet stays near the plane out to its ends, and not only at its centre."""
        tilts = self._facets.normals.take(large, axis=0) - cosines[:, None] * normal
        sideways_swing = np.hypot(tilts[:, 0], tilts[:, 1]) * self._half_lengths[large]
        upward_swing = abs(tilts[:, 2]) * self._half_heights[large]
        return (cosines > WIDEST_TURN) & (distances + (sideways_swing + upward_swing) < RELIEF)

    def _unbroken_stretch(self, seed: int, others: Ints, normal: Floats) -> Ints:
        """Returns, in order, the seed and those of the other facets that reach it without a gap, seen from above."""
        candidates = np.concatenate(([seed], others))
        if not len(others):
            return candidates
        x, y, _ = normal.tolist()
        level_length = math.hypot(x, y)
        along = self._middles.take(candidates, axis=0).dot((-y / level_length, x / level_length, 0.0))
        half_lengths = self._half_lengths.take(candidates)
        # Where the n-th start lies beyond the end before it, all that has started has ended.
        starts = np.sort(along - half_lengths)
        ends = np.sort(along + half_lengths)
        stretch_starts = starts[1:].compress(starts[1:] > ends[:-1] + WIDEST_GAP)
        if len(stretch_starts):
            stretch_of = stretch_starts.searchsorted(along, side="right")
            candidates = candidates.compress(stretch_of == stretch_of[0])
        return np.sort(candidates)

    def _fit_plane(self, members: Ints) -> GrownWall:
        """Returns the facets with their mean plane, weighted by area."""
        weights = self._weights.take(members)
        weights /= weights.sum()
        normal = weights @ self._facets.normals.take(members, axis=0)
        centre = weights @ self._facets.centres.take(members, axis=0)
        return GrownWall(facets=members, centre=centre, normal=normal / math.sqrt(normal.dot(normal)))
