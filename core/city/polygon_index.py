"""Finds the polygons that may lie under a window."""

from collections.abc import Sequence

import numpy as np

from ..shapes.neighbours import meeting_pairs
from ..shapes.on_wall import UNDER_WINDOW, distance_to_wall, is_on_wall
from ..shapes.outlines import normal_of
from ..shapes.rings import Rings
from ..util.arrays import Floats, Ints
from .planes import FlatPolygon


class PolygonIndex:
    """The planes and the bounding boxes of some polygons, as (n, 3) arrays."""

    def __init__(self, polygons: Sequence[FlatPolygon]) -> None:
        self.normals = np.reshape([flat.plane.normal for flat in polygons], (-1, 3))
        self.origins = np.reshape([flat.plane.origin for flat in polygons], (-1, 3))
        self._lowest = np.reshape([flat.points.min(axis=0) for flat in polygons], (-1, 3))
        self._highest = np.reshape([flat.points.max(axis=0) for flat in polygons], (-1, 3))

    def gaps_to(self, outline: Floats) -> Floats:
        """Returns the metres between each polygon's bounding box and an outline's; 0 or less where they meet."""
        below = self._lowest - outline.max(axis=0)
        above = outline.min(axis=0) - self._highest
        return np.maximum(below, above).max(axis=1)

    def distances_to(self, outline: Floats) -> Floats:
        """Returns roughly how far an outline is from each polygon, whichever way that faces."""
        depths = abs(((outline.mean(axis=0) - self.origins) * self.normals).sum(axis=1))
        return np.maximum(self.gaps_to(outline), depths)

    def depths_under(self, outline: Floats, indices: Ints) -> Floats:
        """Returns an outline's distance from the planes of some polygons; infinity from one that it is not on."""
        middle = outline.mean(axis=0)
        origins = self.origins[indices]
        normals = self.normals[indices]
        return distance_to_wall(middle, normal_of(outline), origins, normals, UNDER_WINDOW, either_side=True)

    def near(self, outline: Floats) -> Ints:
        """Returns the indices of the polygons that are close to an outline, and roughly in its plane."""
        close = np.flatnonzero(self.gaps_to(outline) < UNDER_WINDOW.depth)
        return close[np.isfinite(self.depths_under(outline, close))]

    def near_each(self, rings: Rings) -> tuple[Ints, Ints]:
        """Returns the indices of each of many outlines and each polygon that is `near` it."""
        low, high = rings.bounds(rings.points)
        reach = UNDER_WINDOW.depth
        outlines, close = meeting_pairs(low - reach, high + reach, self._lowest, self._highest)
        middles = rings.means()[outlines]
        normals = rings.normals()[outlines]
        is_near = is_on_wall(middles, normals, self.origins[close], self.normals[close], UNDER_WINDOW, either_side=True)
        return outlines[is_near], close[is_near]
