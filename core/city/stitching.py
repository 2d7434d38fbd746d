"""Makes a building's polygons meet corner to corner again, after notches have put new points on their edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..util.arrays import Floats
from .model import FEWEST_RING_POINTS, Polygon
from .panels import ON_EDGE

#: Metres within which a new point becomes another. Points that are further apart stay apart at a millimetre's step.
WELD_DISTANCE = 0.002


def stitched(polygons: Sequence[Polygon], old_points: Floats) -> list[Polygon]:
    """Returns polygons in which every edge is split at the new points on it, and close points are one.

    Args:
        old_points: (n, 3): the building's points from before it was cut. They never move.
    """
    points = np.concatenate([ring for polygon in polygons for ring in polygon.rings])
    distances, _ = KDTree(old_points).query(points)
    new_points = np.unique(points[distances > 0], axis=0)
    if not len(new_points):
        return list(polygons)
    stitcher = _Stitcher(old_points, new_points)
    result = [stitcher.stitch(polygon) for polygon in polygons]
    return [polygon for polygon in result if polygon]


class _Stitcher:
    """Splits and welds the rings of one building."""

    def __init__(self, old_points: Floats, new_points: Floats) -> None:
        self._new_points = new_points
        self._new_tree = KDTree(new_points)
        # Each new point moves to the first point near it. The old ones come first, so that they stay.
        all_points = np.concatenate([old_points, new_points])
        neighbours = KDTree(all_points).query_ball_point(new_points, WELD_DISTANCE)
        self._welded_points = all_points[[min(indices) for indices in neighbours]]

    def stitch(self, polygon: Polygon) -> Polygon | None:
        """Returns a polygon with its rings stitched, or None if it was a sliver that is welded away."""
        rings = []
        for number, ring in enumerate(polygon.rings):
            rows = np.hstack([ring, polygon.uvs[number]]) if polygon.texture else ring
            rows = _without_spikes(self._welded(self._split(rows)))
            if len(rows) >= FEWEST_RING_POINTS:
                rings.append(rows)
            elif number == 0:
                return None
        uvs = [rows[:, 3:] for rows in rings] if polygon.texture else []
        return replace(polygon, rings=[rows[:, :3] for rows in rings], uvs=uvs)

    def _split(self, rows: Floats) -> Floats:
        """Inserts the new points that lie on a ring's edges. Each row is x, y and z, and perhaps u and v."""
        next_rows = np.roll(rows, -1, axis=0)
        edges = (next_rows - rows)[:, :3]
        lengths = np.linalg.norm(edges, axis=1)
        # An edge's own ends are just outside these spheres.
        candidates = self._new_tree.query_ball_point(rows[:, :3] + edges / 2, np.maximum(lengths / 2 - ON_EDGE, 0))
        pieces = []
        for row, next_row, edge, length, indices in zip(rows, next_rows, edges, lengths, candidates, strict=True):
            pieces.append(row[None])
            if not indices or length < ON_EDGE:
                continue
            points = self._new_points[indices]
            shares = (points - row[:3]) @ edge / length**2
            inserted = row + shares[:, None] * (next_row - row)
            is_on_edge = np.linalg.norm(inserted[:, :3] - points, axis=1) < ON_EDGE
            inserted[:, :3] = points
            pieces.append(inserted[is_on_edge][np.argsort(shares[is_on_edge])])
        return np.concatenate(pieces)

    def _welded(self, rows: Floats) -> Floats:
        """Moves a ring's new points to where they are welded, and drops each that then repeats the one before."""
        distances, indices = self._new_tree.query(rows[:, :3])
        is_new = distances == 0
        rows[is_new, :3] = self._welded_points[indices[is_new]]
        differs_from_previous = (rows[:, :3] != np.roll(rows[:, :3], 1, axis=0)).any(axis=1)
        return rows[differs_from_previous]


def _without_spikes(rows: Floats) -> Floats:
    """Removes from a ring each step that it takes straight back, which is what a welded sliver leaves."""
    while len(rows) >= FEWEST_RING_POINTS:
        is_tip = (np.roll(rows[:, :3], 1, axis=0) == np.roll(rows[:, :3], -1, axis=0)).all(axis=1)
        if not is_tip.any():
            break
        tip = int(is_tip.argmax())
        rows = np.delete(rows, [tip, (tip + 1) % len(rows)], axis=0)
    return rows
