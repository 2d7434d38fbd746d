"""Cuts holes for windows into the copy of a building, with reveals that lead back to the sunken windows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import bmesh
import numpy as np
from bmesh.types import BMesh, BMFace, BMVert
from bpy.types import Mesh
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import delaunay_2d_cdt
from mathutils.kdtree import KDTree

from ...core.shapes.on_wall import UNDER_WINDOW, is_on_wall
from ...core.shapes.outlines import normal_of, transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..mesh_arrays import read_array
from .nodes import ExportNode

#: Blender's output type for all the triangles that lie inside any of the given polygons.
_TRIANGLES_INSIDE = 1
#: Metres within which the triangulation takes two points for one. It is near the precision of float32 on a wall.
_MERGE_DISTANCE = 1e-5
#: The wall's own face is the first polygon that the triangulation is given.
_WALL_POLYGON = 0


def sink_panes(window: ExportNode, panes: Sequence[Floats], offset: float, recess: float) -> list[Floats]:
    """Moves a copied window back into its opening, and returns the outlines of its holes on the wall.

    Args:
        window: Its node, which is changed.
        panes: Its outlines in the export's world; several for a joined or arrayed window.
        offset: Metres that it stands before the wall.
        recess: Metres that it is to sit behind the wall's face.
    """
    normals = [normal_of(pane) for pane in panes]
    depth = offset + recess
    if len(panes) > 1 and window.mesh is not None:
        # The panes may lie on different walls. Each first undoes the move of the whole node, and then makes its own.
        rings = Rings(panes)
        vertices = read_array(window.mesh.vertices, "co", np.float32, 3)
        nearest = _nearest_points(transformed(np.linalg.inv(window.matrix), rings.points), vertices)
        moves = depth * (normals[0] - rings.normals()[rings.owner[nearest]])
        moved = vertices + moves @ window.matrix[:3, :3]
        window.mesh.vertices.foreach_set("co", moved.astype(np.float32).ravel())
    window.matrix[:3, 3] -= depth * normals[0]
    return [pane - offset * normal for pane, normal in zip(panes, normals, strict=True)]


def _nearest_points(points: Floats, queries: Floats) -> list[int]:
    """Returns the index of the nearest point for each query."""
    tree = KDTree(len(points))
    for index, point in enumerate(points.tolist()):
        tree.insert(point, index)
    tree.balance()
    return [tree.find(query)[1] for query in queries.tolist()]


def cut_openings(mesh: Mesh, outlines: Sequence[Floats], recess: float) -> None:
    """Cuts a hole for each outline, and lines it with reveals.

    Args:
        mesh: The building's copy, which is changed.
        outlines: On the wall, in the mesh's coordinates, counter-clockwise seen from outside.
        recess: The reveals' depth in metres.
    """
    shape = bmesh.new()
    try:
        shape.from_mesh(mesh)
        shape.normal_update()
        shape.faces.ensure_lookup_table()
        replaced_faces = []
        wall_face_of: dict[int, BMFace] = {}
        for face, numbers in _outlines_by_face(shape, outlines).items():
            if _add_pierced_copy(shape, face, [outlines[number] for number in numbers]):
                replaced_faces.append(face)
                wall_face_of |= dict.fromkeys(numbers, face)
        if recess > 0:
            for number in sorted(wall_face_of):
                _add_reveals(shape, outlines[number], recess, wall_face_of[number])
        bmesh.ops.delete(shape, geom=replaced_faces, context="FACES")
        shape.to_mesh(mesh)
    finally:
        shape.free()


def _outlines_by_face(shape: BMesh, outlines: Sequence[Floats]) -> dict[BMFace, list[int]]:
    """Returns, for each face that may lie under some outlines, their indices."""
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


def _add_face_like(shape: BMesh, corners: list[BMVert], template: BMFace) -> None:
    """Adds a face that takes its material, UVs and colours from `template`."""
    face = shape.faces.new(corners, template)
    face.normal_update()
    face.copy_from_face_interp(template, False)


def _projected(outline: Floats, plane_point: Floats, plane_normal: Floats) -> Floats:
    """Returns an outline moved onto a plane, counter-clockwise seen from the plane's front."""
    # It moves along its own normal, so that the holes in the neighbouring faces of a scanned wall meet.
    normal = normal_of(outline)
    cosine = normal @ plane_normal
    distances = (outline - plane_point) @ plane_normal / cosine
    on_plane = outline - np.outer(distances, normal)
    return on_plane if cosine > 0 else on_plane[::-1]


def _add_pierced_copy(shape: BMesh, face: BMFace, outlines: Sequence[Floats]) -> bool:
    """Adds triangles that cover a face except inside the outlines. Returns False, and adds none, if none meets it."""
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
        return False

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
    return True


def _add_reveals(shape: BMesh, outline: Floats, recess: float, wall_face: BMFace) -> None:
    """Adds a quad from each edge of a hole back to the sunken window, in the wall's material."""
    front = [shape.verts.new(point) for point in outline.tolist()]
    back = [shape.verts.new(point) for point in (outline - recess * normal_of(outline)).tolist()]
    for corner in range(len(outline)):
        previous = corner - 1
        _add_face_like(shape, [front[previous], front[corner], back[corner], back[previous]], wall_face)
