"""Joins flat faces into a closed shell, in which each edge belongs to exactly two faces."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..city.planes import Plane, polygons_in, rings_of
from ..geometry.connectivity import components
from ..util.arrays import Floats
from .flat_faces import FlatFace, triangles_of

#: Metres. Honeybee takes points for one that are no further apart along each axis. It is its usual tolerance.
TOLERANCE = 0.01
#: Metres. Nearer corners become one, so that those which remain are distinct to Honeybee.
WELD_DISTANCE = 2 * TOLERANCE
#: Metres. A corner that is this near to another face's edge becomes a corner of that face too.
ON_EDGE = 1.2 * TOLERANCE
#: Square metres. Honeybee refuses a face whose area is no more than its tolerance.
SMALLEST_FACE = 1.1 * TOLERANCE
#: Metres. A face with a corner that is further from its plane is split into triangles.
FLAT_WITHIN = 0.9 * TOLERANCE
_TRIANGLE = 3

#: Indices of points. A face is its exterior ring, counter-clockwise seen from outside, and then its holes.
_Ring: TypeAlias = list[int]
_Face: TypeAlias = list[_Ring]


def closed_shell(faces: Sequence[FlatFace]) -> list[list[Floats]] | None:
    """Returns each face's (n, 3) rings, made to meet corner to corner, or None if the faces enclose no space.

    A missing floor is added, since most meshes have none.
    """
    if not faces:
        return None
    shell = _Shell([face.rings for face in faces])
    shell.split_edges()
    shell.add_floor()
    shell.collapse_tiny_faces()
    shell.split_awkward_faces()
    return shell.rings() if shell.is_closed() else None


class _Shell:
    """Faces that share their points."""

    def __init__(self, faces: Sequence[list[Floats]]) -> None:
        corners = np.concatenate([ring for face in faces for ring in face])
        near_pairs = KDTree(corners).query_pairs(WELD_DISTANCE, output_type="ndarray")
        point_of = components(len(corners), *near_pairs.T)
        sums = np.column_stack([np.bincount(point_of, coordinates) for coordinates in corners.T])
        self._points = sums / np.bincount(point_of)[:, None]
        numbers = iter(point_of.tolist())
        self._faces = _cleaned([[[next(numbers) for _ in ring] for ring in face] for face in faces])

    def rings(self) -> list[list[Floats]]:
        """Returns the faces with their points' coordinates."""
        return [[self._points[ring] for ring in face] for face in self._faces]

    def is_closed(self) -> bool:
        """Tells whether each edge is run along once in each direction."""
        edges = self._edge_counts()
        return bool(edges) and all(count == edges[end, start] == 1 for (start, end), count in edges.items())

    def _edge_counts(self) -> Counter[tuple[int, int]]:
        return Counter(edge for face in self._faces for ring in face for edge in _edges_of(ring))

    def split_edges(self) -> None:
        """Makes each point that lies on an edge a corner of it."""
        tree = KDTree(self._points)
        self._faces = _cleaned([[self._with_points_on_edges(ring, tree) for ring in face] for face in self._faces])

    def _with_points_on_edges(self, ring: _Ring, tree: KDTree) -> _Ring:
        longer = []
        for start, end in _edges_of(ring):
            longer.append(start)
            edge = self._points[end] - self._points[start]
            length = np.linalg.norm(edge)
            # The edge's own ends are just outside this sphere.
            near = np.array(tree.query_ball_point(self._points[start] + edge / 2, length / 2 - TOLERANCE / 2), int)
            offsets = self._points[near] - self._points[start]
            shares = offsets @ edge / length**2
            is_on_edge = np.linalg.norm(offsets - shares[:, None] * edge, axis=1) < ON_EDGE
            longer += near[is_on_edge][np.argsort(shares[is_on_edge])].tolist()
        return longer

    def add_floor(self) -> None:
        """Spans a face that looks down across the edges that only one face has."""
        edges = self._edge_counts()
        open_edges = np.array([edge for edge in edges if edge[::-1] not in edges], int)
        if not len(open_edges):
            return
        rim = np.unique(open_edges)
        tree = KDTree(self._points[rim, :2])
        for floor in polygons_in(shapely.build_area(shapely.multilinestrings(self._points[open_edges, :2]))):
            self._faces.append([rim[tree.query(ring[::-1])[1]].tolist() for ring in rings_of(floor)])
        self._faces = _cleaned(self._faces)

    def collapse_tiny_faces(self) -> None:
        """Draws the shortest edge of each face that is too small together, until that face is gone."""
        while tiny := next((face[0] for face in self._faces if self._area(face[0]) < SMALLEST_FACE), None):
            kept, dropped = min(
                _edges_of(tiny), key=lambda edge: np.linalg.norm(np.diff(self._points[[*edge]], axis=0))
            )
            self._points[kept] = (self._points[kept] + self._points[dropped]) / 2
            self._faces = _cleaned(
                [[[kept if point == dropped else point for point in ring] for ring in face] for face in self._faces]
            )

    def _area(self, ring: _Ring) -> float:
        corners = self._points[ring] - self._points[ring[0]]
        return float(np.linalg.norm(np.cross(corners[:-1], corners[1:]).sum(axis=0))) / 2

    def split_awkward_faces(self) -> None:
        """Replaces each face that is not flat, or that touches itself, by triangles."""
        self._faces = [piece for face in self._faces for piece in self._flat_pieces(face)]

    def _flat_pieces(self, face: _Face) -> list[_Face]:
        numbers = np.concatenate(face)
        corners = self._points[numbers]
        plane = Plane.through(self._points[face[0]])
        # Honeybee measures from the plane through a face's first corner.
        is_flat = abs((corners - corners[0]) @ plane.normal).max() < FLAT_WITHIN
        if is_flat and all(len(set(ring)) == len(ring) for ring in face):
            return [face]
        shape = plane.shape_of([self._points[ring] for ring in face])
        _, nearest = KDTree(plane.flatten(corners)).query(triangles_of(shape))
        return [[triangle] for triangle in numbers[nearest].tolist()]


def _edges_of(ring: _Ring) -> Iterator[tuple[int, int]]:
    return zip(ring, ring[1:] + ring[:1], strict=True)


def _cleaned(faces: Sequence[_Face]) -> list[_Face]:
    """Returns faces without the steps, the holes and the faces that have lost their extent."""
    cleaned = []
    for face in faces:
        exterior, *holes = map(_without_spikes, face)
        if exterior:
            cleaned.append([exterior, *filter(None, holes)])
    return cleaned


def _without_spikes(ring: _Ring) -> _Ring:
    """Returns a ring without steps that stay in place or go straight back. It is empty if it encloses nothing."""
    ring = list(ring)
    while len(ring) >= _TRIANGLE:
        index = next((index for index in range(len(ring)) if ring[index] in (ring[index - 1], ring[index - 2])), None)
        if index is None:
            return ring
        del ring[index - 1]
    return []
