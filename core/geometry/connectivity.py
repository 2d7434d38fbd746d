"""Finds the pieces of a mesh that hang together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..util.arrays import Floats, Ints

#: Metres within which two corners are one. City models are written to the millimetre.
WELD_DISTANCE = 1e-3
#: The cosine between the normals of two triangles in one plane. 0.3° allows for rounded coordinates.
COPLANAR = np.cos(np.radians(0.3))


def components(count: int, first: Ints, second: Ints) -> Ints:
    """Returns the number of each of `count` nodes' connected component, given the links `first[i]` to `second[i]`."""
    links = coo_array((np.ones(len(first)), (first, second)), (count, count))
    _, component_of = connected_components(links, directed=False)
    return component_of


def welded(vertices: Floats, triangles: Ints) -> Ints:
    """Returns (t, 3) vertex numbers that are equal where corners coincide.

    That joins faces that share no vertex, as in glTF.
    """
    is_used = np.zeros(len(vertices), dtype=bool)
    is_used[triangles] = True
    used = np.flatnonzero(is_used)
    cells = np.round((vertices[used] - vertices[triangles[0, 0]]) / WELD_DISTANCE).astype(np.int64)
    order = np.lexsort(cells.T)
    starts_a_new_cell = np.diff(cells[order], axis=0).any(axis=1)
    numbers = np.empty(len(vertices), np.int64)
    numbers[used[order]] = np.cumsum(np.r_[False, starts_a_new_cell])
    return numbers[triangles]


def coplanar_components(triangles: Ints, normals: Floats) -> Ints:
    """Returns, for each triangle, the number of the flat patch that it is joined to by edges.

    Args:
        triangles: (t, 3) welded vertex numbers.
        normals: (t, 3) unit normals.
    """
    starts = triangles.ravel()
    ends = np.roll(triangles, 1, axis=1).ravel()
    edge_keys = np.minimum(starts, ends) * triangles.size + np.maximum(starts, ends)
    order = np.argsort(edge_keys, kind="stable")
    is_shared = np.diff(edge_keys[order]) == 0
    first = order[:-1][is_shared] // 3
    second = order[1:][is_shared] // 3
    is_flat = (normals[first] * normals[second]).sum(axis=1) > COPLANAR
    return components(len(triangles), first[is_flat], second[is_flat])
