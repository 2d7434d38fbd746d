"""Finds a spot of plain wall beside each window, from which its reveals and its sill take their colour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Image, Mesh

from ...core.util.arrays import Floats, Ints, Pixels, group_indices
from ..mesh_arrays import read_array
from ..read.colour_source import colour_source
from ..read.faces import face_slots, read_uvs
from ..windows.nearest import NearestTriangles, face_of_each_triangle, triangles_of
from .panes import Pane

#: Metres from a window's edge at which the wall is looked at: clear of a painted frame, and short of the next window.
_BESIDE = 0.22
#: The places that are looked at, on a window from -1 to 1: along both sides and above. Below it lie sills and stains.
_PLACES = np.array([[-1, -0.6], [-1, 0], [-1, 0.6], [1, -0.6], [1, 0], [1, 0.6], [0, 1]])
#: A spot keeps this share of its triangle away from the edges, where a texture's island may end.
_EDGE_SHARE = 0.002


@dataclass(frozen=True)
class WallSpot:
    """A point on one face of a building's mesh."""

    face: int
    point: Floats
    #: sRGB in 0..1.
    colour: Floats


def wall_spots(
    mesh: Mesh, position: Floats, panes: Sequence[Pane], pixels_of: Callable[[Image], Pixels | None]
) -> list[WallSpot]:
    """Returns, for each pane, the spot beside it whose colour is the most usual there.

    Args:
        mesh: The building's copy, which must have a face.
        position: Where the mesh's origin lies in the export's world.
    """
    sought = np.array([pane.centre + (_PLACES * (pane.size / 2 + _BESIDE)) @ pane.frame[:3, :2].T for pane in panes])
    sought = sought.reshape(-1, 3) - position
    triangles = triangles_of(mesh)
    nearest, _ = NearestTriangles(triangles).find(sought)
    weights = _weights(sought, triangles[nearest])
    points = np.einsum("nc,ncd->nd", weights, triangles[nearest])
    faces = face_of_each_triangle(mesh)[nearest]

    colours = _colours(mesh, nearest, faces, weights, pixels_of)
    by_pane = colours.reshape(len(panes), len(_PLACES), 3)
    most_usual = abs(by_pane - np.median(by_pane, axis=1, keepdims=True)).sum(axis=2).argmin(axis=1)
    chosen = np.arange(len(panes)) * len(_PLACES) + most_usual
    return [WallSpot(face=int(faces[each]), point=points[each], colour=colours[each]) for each in chosen.tolist()]


def _weights(points: Floats, triangles: Floats) -> Floats:
    """Returns the barycentric weights of a place inside each triangle that is near to its point."""
    edges = triangles[:, 1:] - triangles[:, :1]
    along_edges = np.einsum("nd,nde->ne", points - triangles[:, 0], np.linalg.pinv(edges))
    weights = np.column_stack([1 - along_edges.sum(axis=1), along_edges]).clip(min=_EDGE_SHARE)
    return weights / weights.sum(axis=1, keepdims=True)


def _colours(
    mesh: Mesh, triangles: Ints, faces: Ints, weights: Floats, pixels_of: Callable[[Image], Pixels | None]
) -> Floats:
    """Returns the RGB of the texel at some places on a mesh's triangles. One that shows no image is grey."""
    colours = np.full((len(triangles), 3), 0.5)
    if not (mesh.uv_layers and mesh.materials):
        return colours
    corners = read_array(mesh.loop_triangles, "loops", np.int32, 3)[triangles]
    slots = face_slots(mesh)[faces]
    uvs_of = {layer.name: read_uvs(layer) for layer in mesh.uv_layers}
    for places in group_indices(slots):
        source = colour_source(mesh.materials[int(slots[places[0]])])
        pixels = pixels_of(source.image) if source else None
        if source is not None and pixels is not None:
            corner_uvs = uvs_of[source.uv_layer(mesh).name][corners[places]]
            uvs = source.to_image(np.einsum("nc,ncd->nd", weights[places], corner_uvs))
            size = pixels.shape[1::-1]
            columns, rows = (np.floor(np.nan_to_num(uvs) * size).astype(int) % size).T
            colours[places] = pixels[rows, columns, :3] / 255
    return colours
