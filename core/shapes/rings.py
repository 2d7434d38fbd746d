"""Many outlines end to end, so that thousands are measured as quickly as one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..util.arrays import Floats
from .outlines import axes_facing, unit_vectors


class Rings:
    """Outlines in space, stored as one array of points.

    Args:
        outlines: Each is (n, 3) with at least one point, and faces whoever sees it run counter-clockwise.
    """

    def __init__(self, outlines: Sequence[Floats]) -> None:
        self.points = np.concatenate([np.zeros((0, 3)), *outlines])
        counts = np.array([len(outline) for outline in outlines], int)
        self._ends = np.cumsum(counts)
        self._starts = self._ends - counts
        #: For each point, the index of its outline.
        self.owner = np.repeat(np.arange(len(counts)), counts)
        #: For each point, the index of the next one in its outline.
        self.following = np.arange(len(self.points)) + 1
        self.following[self._ends - 1] = self._starts

    def __len__(self) -> int:
        return len(self._starts)

    def split(self, values: Floats) -> list[Floats]:
        """Divides an array with a row for each point into an array for each outline."""
        return [values[start:end] for start, end in zip(self._starts.tolist(), self._ends.tolist(), strict=True)]

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        """Returns each outline's lowest and highest values, given an array with a row for each point."""
        return np.minimum.reduceat(values, self._starts), np.maximum.reduceat(values, self._starts)

    def means(self) -> Floats:
        """Returns the mean of each outline's points, as (n, 3)."""
        return np.add.reduceat(self.points, self._starts) / (self._ends - self._starts)[:, None]

    @cached_property
    def _relative_points(self) -> Floats:
        """The points measured from their outline's first one, which keeps the precision at map coordinates."""
        return self.points - self.points[self._starts][self.owner]

    @cached_property
    def area_normals(self) -> Floats:
        """Each outline's normal, as long as its area."""
        products = np.cross(self._relative_points, self._relative_points[self.following])
        return np.add.reduceat(products, self._starts) / 2

    def normals(self) -> Floats:
        """Returns each outline's unit normal, or zeros for one that has no area."""
        return unit_vectors(self.area_normals)

    def axes(self) -> Floats:
        """Returns each outline's axes as (n, 3, 3), with the rows right, up and outward."""
        return axes_facing(self.normals())

    def _bounds_along(self, axes: Floats) -> tuple[Floats, Floats]:
        """Returns each outline's bounds along its (n, k, 3) axes, measured from its first point."""
        return self.bounds(np.einsum("nd,nkd->nk", self._relative_points, axes[self.owner]))

    def sizes(self, axes: Floats) -> Floats:
        """Returns each outline's width and height along its own axes, as (n, 2)."""
        low, high = self._bounds_along(axes[:, :2])
        return high - low

    def middles(self, axes: Floats) -> Floats:
        """Returns the middle of each outline's bounding rectangle along its own axes, as (n, 3)."""
        low, high = self._bounds_along(axes)
        return self.points[self._starts] + np.einsum("nk,nkd->nd", (low + high) / 2, axes)
