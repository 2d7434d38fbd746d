"""Tells which of a room's faces stand against another building, or against another of its own wings."""

import itertools
from collections.abc import Sequence

import numpy as np
import shapely

from ..geometry.visibility import NARROWEST_GAP, Occluders
from ..model import Building
from ..util.arrays import Floats
from .flat_faces import FlatFace, tidied, triangles_of, without_strips
from .site import SiteBuilding

#: Along each side of a face.
PROBE_COUNT = 7
#: Metres. Rays start this far inside a face, so that they meet a wall in its own plane.
INSET = 0.1
#: The upward part of a wall's unit normal is less than this, either way.
STEEP = 0.5
#: The cosine between the normals of two walls that stand back to back, within 5°.
BACK_TO_BACK = -0.996
#: Metres. A wall is not divided for the sake of a narrower piece.
NARROWEST_PIECE = 0.6


def split_party_walls(faces: Sequence[FlatFace], neighbours: Sequence[SiteBuilding]) -> list[FlatFace]:
    """Divides each wall that a neighbour covers in part, as a shed does a gable, along that neighbour's outline."""
    their_walls = [face for neighbour in neighbours for face in neighbour.faces if abs(face.plane.normal[2]) < STEEP]
    normals = np.reshape([wall.plane.normal for wall in their_walls], (-1, 3))
    origins = np.reshape([wall.plane.origin for wall in their_walls], (-1, 3))
    pieces = []
    for face in faces:
        plane = face.plane
        is_against = (normals @ plane.normal < BACK_TO_BACK) & (
            abs((origins - plane.origin) @ plane.normal) < NARROWEST_GAP
        )
        covered = shapely.union_all(
            [plane.shape_of(wall.rings) for wall in itertools.compress(their_walls, is_against)]
        )
        # Two outlines seldom agree, and the strips between them are no walls.
        uncovered = without_strips(face.shape - covered, NARROWEST_PIECE / 2)
        party = without_strips(face.shape - uncovered, NARROWEST_PIECE / 2)
        if party.is_empty or uncovered.is_empty:
            pieces.append(face)
        else:
            pieces += [FlatFace(plane=plane, shape=shape) for shape in [*tidied(face.shape - party), *tidied(party)]]
    return pieces


def adjoining_faces(faces: Sequence[FlatFace], neighbours: Sequence[SiteBuilding]) -> list[bool]:
    """Returns whether most of each face is shut off from the open air."""
    meshes = [_as_mesh(neighbour.triangles) for neighbour in neighbours]
    others = Occluders(meshes)
    own = np.concatenate([face.plane.lift(triangles_of(face.shape)) for face in faces])
    everything = Occluders([*meshes, _as_mesh(own)])
    adjoins = []
    for face in faces:
        points = _probes(face)
        normals = np.broadcast_to(face.plane.normal, points.shape)
        is_open = others.is_clear(points - INSET * normals, normals, INSET + NARROWEST_GAP)
        if abs(face.plane.normal[2]) < STEEP:
            # A wall may also lie deep inside another building, or a hand's breadth from its own building's next wing.
            is_open &= everything.sees_the_sky(points, normals)
        adjoins.append(2 * np.count_nonzero(is_open) < len(points))
    return adjoins


def _as_mesh(triangles: Floats) -> Building:
    count = len(triangles)
    return Building(
        name="",
        vertices=triangles.reshape(-1, 3),
        triangles=np.arange(3 * count).reshape(-1, 3),
        uvs=np.zeros((count, 3, 2)),
        textures=(),
        texture_of=np.full(count, -1),
    )


def _probes(face: FlatFace) -> Floats:
    """Returns points that are spread evenly over a face. There is at least one."""
    left, bottom, right, top = face.shape.bounds
    shares = (np.arange(PROBE_COUNT) + 0.5) / PROBE_COUNT
    x, y = np.meshgrid(left + shares * (right - left), bottom + shares * (top - bottom))
    on_face = np.stack([x, y], axis=-1)[shapely.contains_xy(face.shape, x, y)]
    return face.plane.lift(np.vstack([on_face, shapely.get_coordinates(face.shape.point_on_surface())]))
