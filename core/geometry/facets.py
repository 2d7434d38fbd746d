"""Facets: connected, exactly coplanar sets of steep triangles, turned to face the open air."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..model import Building
from ..util.arrays import Bools, Floats, Ints
from .visibility import Occluders

#: A surface that leans further from the vertical is a roof.
STEEPEST_LEAN = np.radians(20)
#: The small triangles of a scanned wall point much more at random, so they count up to this lean.
SMALL_AREA = 1.0
STEEPEST_LEAN_OF_SMALL = np.radians(70)
COPLANAR = np.cos(np.radians(0.3))
WELD_DISTANCE = 1e-3
AREA_PER_PROBE = 1.0
MOST_PROBES_PER_TRIANGLE = 400


@dataclass(frozen=True)
class Facets:
    #: (t,) indices into the building's triangles, and the facet of each.
    triangles: Ints
    facet_of: Ints
    #: The rest hold one row for each facet.
    normals: Floats
    centres: Floats
    areas: Floats
    #: The corners of the facet's bounding box.
    lowest: Floats
    highest: Floats
    #: Whether it is steep and some of it faces the open air.
    is_facade: Bools


def is_steep(normals: Floats) -> Bools:
    return abs(normals[..., 2]) <= np.sin(STEEPEST_LEAN)


def components(count: int, first: Ints, second: Ints) -> Ints:
    """For each of `count` things, its group under the links between `first` and `second`."""
    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False)[1]


def welded(vertices: Floats, triangles: Ints) -> Ints:
    """(t, 3) numbers that are equal where corners coincide. That joins faces that share no vertex, as in glTF."""
    is_used = np.zeros(len(vertices), dtype=bool)
    is_used[triangles] = True
    used = np.flatnonzero(is_used)
    grid = np.round((vertices[used] - vertices[triangles[0, 0]]) / WELD_DISTANCE).astype(np.int64)
    order = np.lexsort(grid.T)
    vertex = np.empty(len(vertices), np.int64)
    vertex[used[order]] = np.cumsum(np.r_[False, np.diff(grid[order], axis=0).any(axis=1)])
    return vertex[triangles]


def coplanar_components(vertex: Ints, normals: Floats) -> Ints:
    """For each triangle, the patch of coplanar ones that it is joined to by edges."""
    start, end = vertex.ravel(), np.roll(vertex, 1, axis=1).ravel()
    edge = np.minimum(start, end) * vertex.size + np.maximum(start, end)
    order = np.argsort(edge, kind="stable")
    shared = np.diff(edge[order]) == 0
    a, b = order[:-1][shared] // 3, order[1:][shared] // 3
    flat = (normals[a] * normals[b]).sum(axis=1) > COPLANAR
    return components(len(vertex), a[flat], b[flat])


def _probes(corners: Floats, areas: Floats) -> tuple[Floats, Ints]:
    """Points spread evenly over the triangles, and the triangle of each."""
    counts = np.clip(np.ceil(areas / AREA_PER_PROBE), 1, MOST_PROBES_PER_TRIANGLE).astype(int)
    owner = np.repeat(np.arange(len(corners)), counts)
    rank = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
    # A low-discrepancy sequence that starts at the centroid.
    weights = (1 / 3 + rank[:, None] * np.array([0.7548776662, 0.5698402910])) % 1
    weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
    first = corners[owner, 0]
    return first + np.einsum("nk,nkd->nd", weights, corners[owner, 1:] - first[:, None]), owner


def find_facets(building: Building, occluders: Occluders, wanted: Bools) -> Facets | None:
    """None where the building has no steep triangle among the `wanted` ones."""
    corners = building.vertices[building.triangles]
    usable = wanted & np.isfinite(building.uvs).all(axis=(1, 2))
    triangles = np.flatnonzero(usable & np.isfinite(corners).all(axis=(1, 2)))
    corners = corners[triangles]
    scaled = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    areas = np.linalg.norm(scaled, axis=1)
    steep = (areas > 1e-8) & (abs(scaled[:, 2]) <= np.sin(STEEPEST_LEAN_OF_SMALL) * areas)
    if not steep.any():
        return None
    triangles, corners, scaled, areas = triangles[steep], corners[steep], scaled[steep], areas[steep]
    facet_of = coplanar_components(welded(building.vertices, building.triangles[triangles]), scaled / areas[:, None])

    order = np.argsort(facet_of, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(facet_of[order]) > 0])
    facet_areas = np.add.reduceat(areas[order], starts)
    normals = np.add.reduceat(scaled[order], starts)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    # NumPy is slow along an axis of three.
    first, second, third = corners[order].swapaxes(0, 1)
    centres = np.add.reduceat((first + second + third) / 3 * areas[order, None], starts) / facet_areas[:, None]

    upright = is_steep(normals)[facet_of]
    points, owner = _probes(corners[upright], areas[upright])
    probed = facet_of[upright][owner]
    visible = np.zeros(len(starts), dtype=bool)
    visible[probed[occluders.sees_the_sky(points, normals[probed])]] = True
    # A facet that is shut in at the front and open at the back has a flipped normal.
    points, probed = points[~visible[probed]], probed[~visible[probed]]
    flipped = np.unique(probed[occluders.sees_the_sky(points, -normals[probed])])
    normals[flipped] *= -1
    visible[flipped] = True

    lowest = np.minimum.reduceat(np.minimum(np.minimum(first, second), third), starts)
    highest = np.maximum.reduceat(np.maximum(np.maximum(first, second), third), starts)
    return Facets(triangles, facet_of, normals, centres, facet_areas, lowest, highest, visible)
