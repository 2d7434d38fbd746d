"""Where a window object lies in its building, and which outlines it has."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from bpy.types import Mesh, MeshPolygon, Object
from mathutils import Matrix

from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.shapes.same_window import distinct_windows
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..mesh_arrays import evaluated_mesh, vertex_positions
from ..read.coordinates import to_metres
from .ownership import building_of

#: Metres. A loose piece of a window's mesh that is narrower or lower is a sill or a bar, and no window of its own.
SMALLEST_WINDOW = 0.2
#: A face whose normal is within 60° (this cosine) of its object's Z axis faces outward.
_FACING = 0.5


def as_matrix(matrix: Floats) -> Matrix:
    """Returns a NumPy matrix as Blender's."""
    return Matrix(matrix.tolist())


def parent_in_building(window: Object, building: Object) -> Matrix:
    """Returns the matrix from the coordinates of a window's parent, or of the scene, to the building's own."""
    if window.parent == building:
        return Matrix()
    scene_to_building = building.matrix_world.inverted_safe()
    return scene_to_building @ window.parent.matrix_world if window.parent else scene_to_building


def _matrix_in(window: Object, building: Object | None) -> Matrix:
    """Returns the matrix from a window's own coordinates to a building's.

    It avoids the window's `matrix_world`, which is out of date until Blender's next update, and while it is hidden.
    """
    parent = window.parent
    in_parent = window.matrix_parent_inverse @ window.matrix_basis if parent else window.matrix_basis
    if building is None or parent == building:
        return in_parent
    return parent_in_building(window, building) @ in_parent


def matrix_in_building(window: Object, building: Object | None = None) -> Floats:
    """Returns the 4 x 4 matrix from a window's own coordinates to those of its building, or of the one given."""
    return np.array(_matrix_in(window, building or building_of(window)), dtype=float)


def corners_in_building(window: Object, building: Object | None = None) -> Floats:
    """Returns a window's (n, 3) vertices in the coordinates of its building, or of the one given."""
    matrix = _matrix_in(window, building or building_of(window))
    # NumPy's bulk calls are slower on so few vertices.
    corners = [(matrix @ vertex.co)[:] for vertex in mesh_of(window).vertices]
    return np.array(corners).reshape(-1, 3)


def transform_outline(matrix: Floats, outline: Floats) -> Floats:
    """Returns an outline under a 4 x 4 matrix, still facing the same side if the matrix mirrors it."""
    moved = transformed(matrix, outline)
    return moved[::-1] if np.linalg.det(matrix) < 0 else moved


def transform_outlines(matrix: Floats, outlines: Sequence[Floats]) -> list[Floats]:
    """Does what `transform_outline` does to many outlines at once."""
    if np.linalg.det(matrix) < 0:
        outlines = [outline[::-1] for outline in outlines]
    rings = Rings(outlines)
    return rings.split(transformed(matrix, rings.points))


def _islands(mesh: Mesh) -> list[list[MeshPolygon]]:
    """Returns a mesh's faces, grouped into pieces that share no vertex."""
    faces = list(mesh.polygons)
    faces_at = defaultdict(list)
    for number, face in enumerate(faces):
        for vertex in face.vertices:
            faces_at[vertex].append(number)

    islands = []
    seen: set[int] = set()
    for first in range(len(faces)):
        island = []
        waiting = [first]
        while waiting:
            number = waiting.pop()
            if number not in seen:
                seen.add(number)
                island.append(faces[number])
                for vertex in faces[number].vertices:
                    waiting += faces_at.pop(vertex, [])
        if island:
            islands.append(island)
    return islands


def _rim(island: Sequence[MeshPolygon], outward: Floats) -> list[int]:
    """Returns the vertices around the edge of a piece, in its faces' order. It may be triangulated or subdivided."""
    edges: list[tuple[int, int]] = []
    for face in island:
        ring = list(face.vertices)
        edges += zip(ring, ring[1:] + ring[:1], strict=True)
    # An edge between two faces is run through once in each direction.
    reversed_edges = {(end, start) for start, end in edges}
    next_vertex = {start: end for start, end in edges if (start, end) not in reversed_edges}
    if not next_vertex:
        # A window that was given thickness has no rim; its front stands for it.
        front = max(island, key=lambda face: face.area * (outward @ face.normal[:]))
        return list(front.vertices)

    loops = []
    while next_vertex:
        loop = []
        vertex = next(iter(next_vertex))
        while vertex in next_vertex:
            loop.append(vertex)
            vertex = next_vertex.pop(vertex)
        loops.append(loop)
    # A frame without its pane has an inner rim too.
    mesh = island[0].id_data
    assert isinstance(mesh, Mesh)
    return max(loops, key=lambda loop: np.ptp([mesh.vertices[vertex].co[:] for vertex in loop], axis=0).sum())


def _outward_of(island: Sequence[MeshPolygon]) -> Floats:
    """Returns the way that a solid piece faces: its object's Z axis, or else the way of its first large face.

    Z is outward as a window is made, but not after Apply Transform, nor for one joined in from another wall.
    """
    largest = max(face.area for face in island)
    broad_sides = [face for face in island if face.area > largest / 2]
    if any(face.normal.z > _FACING for face in broad_sides):
        return np.array([0.0, 0.0, 1.0])
    return np.array(broad_sides[0].normal)


def _piece_outlines(mesh: Mesh, matrix: Floats) -> list[Floats]:
    """Returns the outline of each loose piece of a mesh, carried by a 4 x 4 matrix."""
    positions = vertex_positions(mesh)
    rims = [positions[_rim(island, _outward_of(island))] for island in _islands(mesh)]
    return transform_outlines(matrix, rims)


def _whole_windows(pieces: list[Floats], building_to_metres: Floats) -> list[Floats]:
    """Returns those outlines that are windows of their own, and not a sill, a bar or a pane inside a larger piece."""
    in_metres = transform_outlines(building_to_metres, pieces)
    rings = Rings(in_metres)
    sizes = rings.sizes(rings.axes())
    largest_first = np.argsort(-sizes.prod(axis=1), kind="stable")
    large_enough = largest_first[sizes[largest_first].min(axis=1) >= SMALLEST_WINDOW]
    if len(large_enough) == 0:
        return [pieces[largest_first[0]]]
    distinct = large_enough[distinct_windows([in_metres[number] for number in large_enough])]
    return [pieces[number] for number in np.sort(distinct)]


def outlines_in_building(
    window: Object, building: Object | None = None, *, with_modifiers: bool = True
) -> list[Floats]:
    """Returns the outlines of a window object, counter-clockwise from outside, in its building's coordinates.

    There is one as a rule, none for an object without faces, and several for windows that were joined or arrayed.
    """
    building = building or building_of(window)
    mesh = mesh_of(window)
    has_modifiers = with_modifiers and len(window.modifiers) > 0
    if len(mesh.polygons) == 1 and not has_modifiers:
        matrix = _matrix_in(window, building)
        vertices = mesh.vertices
        outline = np.array([(matrix @ vertices[number].co)[:] for number in mesh.polygons[0].vertices])
        return [outline[::-1] if matrix.is_negative else outline]

    to_building = matrix_in_building(window, building)
    building_to_metres = to_metres(building) if building else np.eye(4)
    pieces = _piece_outlines(mesh, to_building)
    outlines = _whole_windows(pieces, building_to_metres) if len(pieces) > 1 else pieces
    if not has_modifiers:
        return outlines
    with evaluated_mesh(window) as evaluated:
        pieces = _piece_outlines(evaluated, to_building)
    repeated = _whole_windows(pieces, building_to_metres) if len(pieces) > 1 else pieces
    # Modifiers that only add detail, such as Solidify or Bevel, leave the opening as it was.
    return repeated if len(repeated) > len(outlines) else outlines


def outline_in_building(window: Object, building: Object | None = None) -> Floats:
    """Returns the first outline of a window's own mesh. The mesh must have a face."""
    return outlines_in_building(window, building, with_modifiers=False)[0]


def set_place(window: Object, building: Object, place: Matrix) -> None:
    """Puts a window at a place in its building's coordinates, whatever it is parented to."""
    if window.parent is None:
        window.matrix_basis = building.matrix_world @ place
    else:
        window.matrix_parent_inverse = parent_in_building(window, building).inverted_safe()
        window.matrix_basis = place
