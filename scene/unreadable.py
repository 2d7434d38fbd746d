"""The mark with which the user says that a wall's texture does not show the wall, so that it gets no figures."""

import numpy as np
from bpy.types import Mesh, Object

from ..core.errors import InputError
from ..core.shapes.on_wall import Tolerance, is_on_wall
from ..core.shapes.outlines import axes_facing, transformed, unit_vectors
from ..core.shapes.triangles import triangle_normals
from ..core.util.arrays import Bools, Floats
from .context import mesh_of
from .edit.wall_plane import from_scene
from .mesh_arrays import attribute_values, evaluated_mesh, read_array
from .read.coordinates import to_metres
from .windows.anchors import readable_mesh
from .windows.nearest import face_of_each_triangle, triangles_of

#: A hidden attribute of faces, so the mark follows them through Join, Separate and Apply Transform.
UNREADABLE = ".windowsmith_unreadable"
#: The faces of one wall, as the engine groups those of a model or of a scan.
ONE_WALL = Tolerance(turn=30, depth=0.35)
#: Faces in one plane with a gap of more metres between them are separate walls.
WIDEST_GAP = 0.3


def unreadable_triangles(building: Object) -> Floats:
    """Returns the (n, 3, 3) triangles of a building that have the mark, in its own coordinates."""
    if UNREADABLE not in mesh_of(building).attributes:
        return np.zeros((0, 3, 3))
    with evaluated_mesh(building) as mesh:
        return triangles_of(mesh)[_marked_faces(mesh)[face_of_each_triangle(mesh)]]


def is_marked(building: Object, point: Floats, towards: Floats) -> bool:
    """Returns whether the wall that faces `towards` at a point has the mark. Both are in the scene's coordinates."""
    if UNREADABLE not in mesh_of(building).attributes:
        return False
    with readable_mesh(building) as mesh:
        return bool(_marked_faces(mesh)[_faces_of_wall(building, mesh, point, towards)].any())


def toggle_mark(building: Object, point: Floats, towards: Floats) -> bool:
    """Sets the mark on a wall, or takes it off. Returns whether the wall has it now."""
    mesh = mesh_of(building)
    if mesh.library:
        raise InputError(f'"{building.name}" is linked from another file; make it local first.')
    faces = _faces_of_wall(building, mesh, point, towards)
    if not faces.any():
        raise InputError(f'"{building.name}" has no wall there; survey it again, or apply its modifiers.')
    marked = _marked_faces(mesh)
    is_wanted = not marked[faces].any()
    marked[faces] = is_wanted
    if UNREADABLE not in mesh.attributes:
        mesh.attributes.new(UNREADABLE, "BOOLEAN", "FACE")
    attribute_values(mesh, UNREADABLE).foreach_set("value", marked)
    mesh.update()
    return is_wanted


def _marked_faces(mesh: Mesh) -> Bools:
    if UNREADABLE not in mesh.attributes:
        return np.zeros(len(mesh.polygons), bool)
    return read_array(attribute_values(mesh, UNREADABLE), "value", np.bool_)


def _faces_of_wall(building: Object, mesh: Mesh, point: Floats, towards: Floats) -> Bools:
    """Returns which faces lie in a wall's plane, and reach the point without a gap when seen from above."""
    origin = from_scene(building, point)
    normal = unit_vectors(from_scene(building, towards))
    corners = transformed(to_metres(building), triangles_of(mesh))
    is_in_plane = is_on_wall(
        corners.mean(axis=1), triangle_normals(corners), origin, normal, ONE_WALL, either_side=True
    )
    along = (corners - origin) @ axes_facing(normal)[0]
    is_member = np.zeros(len(corners), bool)
    reached = np.zeros(1)
    while True:
        touches = (along.max(axis=1) > reached.min() - WIDEST_GAP) & (along.min(axis=1) < reached.max() + WIDEST_GAP)
        if np.array_equal(is_in_plane & touches, is_member):
            break
        is_member = is_in_plane & touches
        reached = np.append(along[is_member], 0)
    faces = np.zeros(len(mesh.polygons), bool)
    faces[face_of_each_triangle(mesh)[is_member]] = True
    return faces
