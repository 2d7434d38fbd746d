"""Many outlines end to end, so that thousands are measured as quickly as one."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..util.arrays import Floats
from .outlines import axes_facing


class Rings:
    """Each outline is (n, 3), and faces whoever sees it run counter-clockwise."""

    def __init__(self, outlines: Sequence[Floats]) -> None:
        self.points = np.concatenate([np.zeros((0, 3)), *outlines])
        counts = np.array([len(outline) for outline in outlines], int)
        self._ends = np.cumsum(counts)
        self._starts = self._ends - counts
        #: For each point, its outline and the point after it.
        self.owner, self.following = np.repeat(np.arange(len(counts)), counts), np.arange(len(self.points)) + 1
        self.following[self._ends - 1] = self._starts

    def split(self, values: Floats) -> list[Floats]:
        """A row for each point, as an array for each outline."""
        return [values[start:end] for start, end in zip(self._starts.tolist(), self._ends.tolist(), strict=True)]

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        """The lowest and the highest of each outline's rows."""
        return np.minimum.reduceat(values, self._starts), np.maximum.reduceat(values, self._starts)

    @cached_property
    def _around(self) -> Floats:
        """From each outline's first point, which keeps the precision at map coordinates."""
        return self.points - self.points[self._starts][self.owner]

    @cached_property
    def area_normals(self) -> Floats:
        """Each outline's normal, as long as its area."""
        return np.add.reduceat(np.cross(self._around, self._around[self.following]), self._starts) / 2

    def axes(self) -> Floats:
        """(n, 3, 3), with rows right, up and outward."""
        normals = self.area_normals / np.linalg.norm(self.area_normals, axis=1, keepdims=True).clip(1e-30)
        return np.reshape([axes_facing(normal) for normal in normals], (-1, 3, 3))

    def sizes(self, axes: Floats) -> Floats:
        """(n, 2): each outline's width and height along its own axes."""
        low, high = self.bounds(np.einsum("nd,nkd->nk", self._around, axes[self.owner, :2]))
        return high - low
