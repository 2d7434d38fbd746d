"""Cuts holes for windows into the copy of a building, with reveals that lead back to them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import bmesh
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import delaunay_2d_cdt

from ...core.shapes.outlines import normal_of
from ...core.util.arrays import Floats

#: Faces within this many metres of a window's plane are its wall.
WALL_WITHIN = 0.3


def _holes_by_face(shape: Any, outlines: Sequence[Floats]) -> dict[Any, list[Floats]]:
    tree, holes = BVHTree.FromBMesh(shape), defaultdict(list)
    for outline in outlines:
        middle, normal = outline.mean(axis=0), Vector(normal_of(outline))
        reach = float(np.linalg.norm(outline - middle, axis=1).max()) + WALL_WITHIN
        near = {
            number: spot
            for spot, facing, number, _ in tree.find_nearest_range(middle, reach)
            if abs(facing.dot(normal)) > 0.5 and abs((spot - Vector(middle)).dot(normal)) < WALL_WITHIN
        }
        for number in near:
            holes[shape.faces[number]].append(outline)
    return holes


def _like(shape: Any, corners: Sequence[Any], face: Any) -> None:
    """A new face that takes its material, UVs and colours from `face`."""
    new = shape.faces.new(corners, face)
    new.normal_update()
    new.copy_from_face_interp(face, False)


def _pierce(shape: Any, face: Any, outlines: Sequence[Floats]) -> None:
    normal, origin = np.array(face.normal), np.array(face.verts[0].co)
    right = np.array(face.normal.orthogonal().normalized())
    axes = np.array([right, np.cross(normal, right)])
    rings = [np.array([vertex.co for vertex in face.verts])]
    for outline in outlines:
        # Along the window's normal, so that the holes in the faces of a scanned wall meet.
        own = normal_of(outline)
        rings.append(
            (outline - np.outer((outline - origin) @ normal / (own @ normal), own))[:: 1 if own @ normal > 0 else -1]
        )
    ends = np.cumsum([len(ring) for ring in rings]).tolist()
    faces = [list(range(end - len(ring), end)) for ring, end in zip(rings, ends, strict=True)]
    flat = ((np.concatenate(rings) - origin) @ axes.T).tolist()
    points, _, triangles, sources, _, owners = delaunay_2d_cdt(flat, [], faces, 1, 1e-5)
    vertices: dict[int, Any] = {n: face.verts[min(own)] for n, own in enumerate(sources) if own and min(own) < ends[0]}
    kept = [triangle for triangle, owner in zip(triangles, owners, strict=True) if owner == [0]]
    if len(kept) == sum(0 in owner for owner in owners):
        return
    for triangle in kept:
        for number in triangle:
            if number not in vertices:
                vertices[number] = shape.verts.new(origin + np.array(points[number]) @ axes)
        _like(shape, [vertices[number] for number in triangle], face)
    face.tag = True


def cut_openings(mesh: Any, outlines: Sequence[Floats], recess: float) -> None:
    """`outlines` lie on the wall, in the mesh's coordinates, counter-clockwise seen from outside."""
    shape = bmesh.new()
    try:
        shape.from_mesh(mesh)
        shape.normal_update()
        shape.faces.ensure_lookup_table()
        holes = _holes_by_face(shape, outlines)
        for face in shape.faces:
            face.tag = False
        for face, own in holes.items():
            _pierce(shape, face, own)
        walls = {id(outline): face for face, own in holes.items() for outline in own if face.tag}
        for outline in (outline for outline in outlines if recess > 0 and id(outline) in walls):
            front, back = (
                [shape.verts.new(point) for point in outline - depth * normal_of(outline)] for depth in (0, recess)
            )
            for n in range(len(outline)):
                _like(shape, [front[n - 1], front[n], back[n], back[n - 1]], walls[id(outline)])
        bmesh.ops.delete(shape, geom=[face for face in holes if face.tag], context="FACES")
        shape.to_mesh(mesh)
    finally:
        shape.free()
