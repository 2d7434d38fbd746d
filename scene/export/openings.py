"""Cuts holes for windows into the copy of a building, with reveals that lead back to the sunken windows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import bmesh
import numpy as np
from bmesh.types import BMesh, BMFace, BMVert
from bpy.types import Mesh
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import delaunay_2d_cdt

from ...core.shapes.on_wall import UNDER_WINDOW, is_on_wall
from ...core.shapes.outlines import normal_of
from ...core.util.arrays import Floats
from .wall_colour import WallSpot

#: Blender's output type for all the triangles that lie inside any of the given polygons.
_TRIANGLES_INSIDE = 1
#: Metres within which the triangulation takes two points for one. It is near the precision of float32 on a wall.
_MERGE_DISTANCE = 1e-5
#: The wall's own face is the first polygon that the triangulation is given.
_WALL_POLYGON = 0
#: Metres. A wall that lies further off a window's plane would leave a visible slit around the reveals.
_OFF_PLANE = 1e-3


@dataclass(frozen=True)
class Opening:
    """A hole to cut, in the coordinates of the building's mesh."""

    #: On the wall, counter-clockwise seen from outside.
    outline: Floats
    #: Metres from the wall's face to the window.
    depth: float
    #: Where its reveals take their colour.
    colour_from: WallSpot


@dataclass(frozen=True)
class _CutEdge:
    """An edge of a face that now borders a hole. It runs counter-clockwise around the hole."""

    #: Which of the outlines made the hole.
    hole: int
    #: (2, 3).
    ends: Floats


def cut_openings(mesh: Mesh, openings: Sequence[Opening]) -> None:
    """Cuts holes into the copy of a building, and lines them with reveals."""
    shape = bmesh.new()
    try:
        shape.from_mesh(mesh)
        shape.normal_update()
        faces = list(shape.faces)
        replaced_faces = []
        cut_edges: dict[int, list[Floats]] = {}
        for face, numbers in _outlines_by_face(shape, [opening.outline for opening in openings]).items():
            edges = _add_pierced_copy(shape, face, [openings[number].outline for number in numbers])
            if edges is None:
                continue
            replaced_faces.append(face)
            for number in numbers:
                cut_edges.setdefault(number, [])
            for edge in edges:
                cut_edges[numbers[edge.hole]].append(edge.ends)
        for number in sorted(cut_edges):
            spot = openings[number].colour_from
            for corners in _lining(openings[number], cut_edges[number]):
                _add_plain_face(shape, corners, faces[spot.face], spot.point)
        bmesh.ops.delete(shape, geom=replaced_faces, context="FACES")
        shape.to_mesh(mesh)
    finally:
        shape.free()


def _outlines_by_face(shape: BMesh, outlines: Sequence[Floats]) -> dict[BMFace, list[int]]:
    """Returns, for each face that may lie under some outlines, their indices."""
    shape.faces.ensure_lookup_table()
    tree = BVHTree.FromBMesh(shape)
    assert tree is not None
    numbers_by_face = defaultdict(list)
    for number, outline in enumerate(outlines):
        middle = outline.mean(axis=0)
        normal = normal_of(outline)
        reach = float(np.linalg.norm(outline - middle, axis=1).max()) + UNDER_WINDOW.depth
        hits = tree.find_nearest_range(middle.tolist(), reach)
        if not hits:
            continue
        points, face_normals, face_indices, _ = (np.array(column) for column in zip(*hits, strict=True))
        # Depth is measured from the window's plane, since the small faces of a scan each have a plane of their own.
        is_under = is_on_wall(points, face_normals, middle, normal, UNDER_WINDOW, either_side=True)
        for face_index in dict.fromkeys(face_indices[is_under].tolist()):
            numbers_by_face[shape.faces[face_index]].append(number)
    return numbers_by_face


def _add_face_like(shape: BMesh, corners: list[BMVert], template: BMFace) -> BMFace:
    """Adds a face that takes its material, UVs and colours from `template`."""
    face = shape.faces.new(corners, template)
    face.normal_update()
    face.copy_from_face_interp(template, False)
    return face


def _add_plain_face(shape: BMesh, corners: Floats, template: BMFace, point: Floats) -> None:
    """Adds a face that looks all over as `template` does at one point."""
    vertices = [shape.verts.new(point.tolist()) for _ in corners]
    face = _add_face_like(shape, vertices, template)
    for vertex, corner in zip(vertices, corners.tolist(), strict=True):
        vertex.co = corner
    face.smooth = False


def _projected(outline: Floats, plane_point: Floats, plane_normal: Floats) -> Floats:
    """Returns an outline moved onto a plane, counter-clockwise seen from the plane's front."""
    # It moves along its own normal, so that the holes in the neighbouring faces of a scanned wall meet.
    normal = normal_of(outline)
    cosine = normal @ plane_normal
    distances = (outline - plane_point) @ plane_normal / cosine
    on_plane = outline - np.outer(distances, normal)
    return on_plane if cosine > 0 else on_plane[::-1]


def _add_pierced_copy(shape: BMesh, face: BMFace, outlines: Sequence[Floats]) -> list[_CutEdge] | None:
    """Adds triangles that cover a face except inside the outlines, and returns their edges along the holes.

    If no outline meets the face, it adds nothing and returns None.
    """
    normal = np.array(face.normal)
    right = np.array(face.normal.orthogonal().normalized())
    axes = np.array([right, np.cross(normal, right)])
    boundary = np.array([vertex.co for vertex in face.verts])
    origin = boundary[0]

    points: list[Vector] = []
    polygons = []
    for ring in [boundary, *(_projected(outline, origin, normal) for outline in outlines)]:
        polygons.append(list(range(len(points), len(points) + len(ring))))
        points += [Vector(point) for point in ((ring - origin) @ axes.T).tolist()]
    # Blender's stubs say that it returns nothing.
    triangulate: Callable[..., tuple[list[Any], ...]] = delaunay_2d_cdt  # type: ignore[assignment]
    triangulation = triangulate(points, [], polygons, _TRIANGLES_INSIDE, _MERGE_DISTANCE)
    new_points, _, triangles, point_sources, _, triangle_sources = triangulation
    kept = [corners for corners, within in zip(triangles, triangle_sources, strict=True) if within == [_WALL_POLYGON]]
    if len(kept) == sum(_WALL_POLYGON in within for within in triangle_sources):
        return None

    # The face's own corners keep their vertices, so that it stays joined to its neighbours.
    vertices = {}
    for number, sources in enumerate(point_sources):
        if sources and min(sources) < len(boundary):
            vertices[number] = face.verts[min(sources)]
    for corners in kept:
        for number in corners:
            if number not in vertices:
                vertices[number] = shape.verts.new((origin + np.array(new_points[number]) @ axes).tolist())
        _add_face_like(shape, [vertices[number] for number in corners], face)

    kept_edges = {(corners[corner - 1], corners[corner]) for corners in kept for corner in range(3)}
    cut_edges = []
    for corners, within in zip(triangles, triangle_sources, strict=True):
        for corner in range(3 if len(within) > 1 else 0):
            ends = (corners[corner - 1], corners[corner])
            if ends[::-1] in kept_edges:
                cut_edges.append(_CutEdge(hole=max(within) - 1, ends=np.array([vertices[end].co[:] for end in ends])))
    return cut_edges


def _lining(opening: Opening, cut_edges: Sequence[Floats]) -> list[Floats]:
    """Returns the faces that lead from the wall to the opening's outline, and from there back to the window.

    The first kind is needed only where the wall is uneven, as a scan is.
    """
    outline = opening.outline
    normal = normal_of(outline)
    faces = []
    for ends in cut_edges:
        heights = (ends - outline[0]) @ normal
        on_plane = ends - np.outer(heights, normal)
        if heights.min() < -_OFF_PLANE and heights.max() > _OFF_PLANE:
            # The wall passes through the plane, where one quad would be twisted.
            crossing = ends[0] + (ends[1] - ends[0]) * heights[0] / (heights[0] - heights[1])
            faces += [np.array([ends[0], crossing, on_plane[0]]), np.array([crossing, ends[1], on_plane[1]])]
        elif abs(heights).max() > _OFF_PLANE:
            faces.append(np.concatenate([ends, on_plane[::-1]]))
    if opening.depth > 0:
        back = outline - opening.depth * normal
        for corner in range(len(outline)):
            faces.append(np.array([outline[corner - 1], outline[corner], back[corner], back[corner - 1]]))
    return faces
