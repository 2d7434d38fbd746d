"""Finds the pieces of a mesh that hang together."""

import numpy as np

from ..util.arrays import Floats, Ints

#: Metres within which two corners are one. City models are written to the millimetre.
WELD_DISTANCE = 1e-3
#: The cosine between the normals of two triangles in one plane. 0.3° allows for rounded coordinates.
COPLANAR = np.cos(np.radians(0.3))


def components(count: int, first: Ints, second: Ints) -> Ints:
    """Returns the number of each of `count` nodes' connected component, given the links `first[i]` to `second[i]`.

    Components are numbered in the order of their lowest nodes. Each round hangs the root of every tree on the lowest
    root that it is linked to. SciPy's function takes longer than this to start, and most of our graphs are tiny.
    """
    root_of = np.arange(count)
    while len(first):
        np.minimum.at(root_of, np.maximum(first, second), np.minimum(first, second))
        root_of = _followed_to_the_root(root_of)
        first = root_of[first]
        second = root_of[second]
        is_open = first != second
        first = first[is_open]
        second = second[is_open]
    is_root = root_of == np.arange(count)
    return (np.cumsum(is_root) - 1)[root_of]


def _followed_to_the_root(parent_of: Ints) -> Ints:
    """Returns each node's root in a forest, where a root is its own parent."""
    while True:
        grandparent_of = parent_of[parent_of]
        if (grandparent_of == parent_of).all():
            return parent_of
        parent_of = grandparent_of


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
