"""Window objects: recognising them, measuring them and giving them their shape."""

import itertools
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.model import Window
from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..read.mesh import write_uvs
from ..status import status

#: The custom property that marks an object as ours. Its value is the version of the window's properties.
MARK = "windowsmith"
FORMAT = 1
#: Set while the confidence slider hides the window.
REJECTED = "_rejected"
#: Set once the user has made, changed or kept the window.
CONFIRMED = "confirmed"
GIVEN_NAME = re.compile(r"(windows?|door)_\d+(\.\d+)?")


def is_window(obj: Any) -> bool:
    return obj.type == "MESH" and MARK in obj


def has_given_name(block: Any) -> bool:
    """Whether it is still called as Windowsmith, or Blender's duplicating, called it."""
    return bool(GIVEN_NAME.fullmatch(block.name))


def free_names(kind: str, taken: Container[str]) -> Iterator[str]:
    return (name for number in itertools.count() if (name := f"{kind}_{number}") not in taken)


def name_order(name: str) -> tuple[int, str]:
    return len(name), name


def windows_by_building(*, with_rejected: bool = False) -> dict[Any, list[Any]]:
    """One pass over the scene, because Blender's `children` makes a pass for each parent."""
    found = defaultdict(list)
    for obj in bpy.context.scene.objects:
        if obj.parent and is_window(obj) and (with_rejected or REJECTED not in obj):
            found[obj.parent].append(obj)
    for windows in found.values():
        windows.sort(key=lambda window: name_order(window.name))
    return found


def buildings_among(objects: Iterable[Any]) -> list[Any]:
    """The meshes, by name, with each window standing for its building."""
    meshes = {obj.parent if is_window(obj) else obj for obj in objects if obj}
    return sorted((obj for obj in meshes if obj and obj.type == "MESH"), key=lambda obj: obj.name_full)


def active_building(context: Any) -> Any:
    """Deleting a window leaves nothing active; the user is then still at work on the same building."""
    if context.active_object:
        building = next(iter(buildings_among([context.active_object])), None)
        status.last_building = building.name if building else ""
    return next(iter(buildings_among([context.active_object or context.scene.objects.get(status.last_building)])), None)


def select_only(objects: Iterable[Any], active: Any = None) -> None:
    for obj in bpy.context.selected_objects:
        obj.select_set(False)
    for obj in set(bpy.context.selectable_objects).intersection(objects):
        obj.select_set(True)
    if active and active.select_get():
        bpy.context.view_layer.objects.active = active


def corners_in_building(obj: Any) -> Floats:
    """Its vertices in its parent's coordinates; right even before Blender has updated the scene."""
    matrix = obj.matrix_parent_inverse @ obj.matrix_basis
    return np.array([(matrix @ vertex.co)[:] for vertex in obj.data.vertices]).reshape(-1, 3)


def _rim(mesh: Any) -> list[int]:
    """The vertices around the edge, in the faces' order. A window may have been triangulated or subdivided."""
    rings = [list(polygon.vertices) for polygon in mesh.polygons]
    if len(rings) == 1:
        return rings[0]
    edges = [edge for ring in rings for edge in zip(ring, ring[1:] + ring[:1], strict=True)]
    inner = {(end, start) for start, end in edges}
    following = dict(edge for edge in edges if edge not in inner)
    rim = list(following)[:1]
    while rim and rim[-1] in following:
        rim.append(following.pop(rim[-1]))
    # A window that was given thickness has no rim; its front stands for it.
    return rim[:-1] or list(max(mesh.polygons, key=lambda polygon: polygon.area * polygon.normal.z).vertices)


def outline_in_building(obj: Any) -> Floats:
    """Counter-clockwise seen from its front, in its parent's coordinates. It must have a face."""
    is_mirrored = obj.matrix_parent_inverse.is_negative != obj.matrix_basis.is_negative
    return corners_in_building(obj)[_rim(obj.data)[:: -1 if is_mirrored else 1]]


def transform_outline(matrix: Floats, outline: Floats) -> Floats:
    """The outline under a matrix, still facing the same side if that mirrors it."""
    return transformed(matrix, outline)[:: -1 if np.linalg.det(matrix) < 0 else 1]


def rings_of(windows: Sequence[Any], matrix: Floats) -> Rings:
    """Their outlines, carried by a matrix from their parent's coordinates."""
    return Rings([transform_outline(matrix, outline_in_building(obj)) for obj in windows])


class WindowPlacer:
    """Puts windows into one building: X right, Y up and Z outward, around their own centres.

    A stretched or mirrored building goes into the vertices, so the objects need neither scale nor shear.
    """

    def __init__(self, to_metres: Floats) -> None:
        self._to_metres, self._to_local = to_metres, np.linalg.inv(to_metres)
        self._mirror = -1 if np.linalg.det(to_metres) < 0 else 1
        #: By a window's axes, which most share with their neighbours.
        self._turns: dict[bytes, tuple[Matrix, Floats]] = {}

    def seat(self, points: Floats, centre: Floats, axes: Floats) -> tuple[Floats, Matrix]:
        """Points in metres as the vertices of a window, and its place in the building."""
        if (key := axes.tobytes()) not in self._turns:
            outward, right = self._to_metres[:3, :3].T @ axes[2], self._to_local[:3, :3] @ axes[0] * self._mirror
            outward, right = Vector(outward).normalized(), Vector(right).normalized()
            turn = Matrix([right, outward.cross(right), outward]).transposed()
            self._turns[key] = turn, self._to_local[:3, :3].T @ np.array(turn)
        turn, to_vertices = self._turns[key]
        vertices = (points - centre) @ to_vertices
        reach = abs(vertices)
        vertices[:, 2] *= reach[:, 2] > 1e-5 * reach.max()
        return vertices, Matrix.LocRotScale(transformed(self._to_local, centre).tolist(), turn, None)

    def shape(self, obj: Any, window: Window, offset: float) -> None:
        """Gives an object with an empty mesh the window's place, outline and UVs."""
        shift, mesh = offset * window.axes[2], obj.data
        vertices, obj.matrix_basis = self.seat(window.outline + shift, window.centre + shift, window.axes)
        mesh.from_pydata(vertices[:: self._mirror].tolist(), [], [range(len(vertices))])
        write_uvs(mesh, mesh.uv_layers.new(name="UVMap", do_init=False), window.uvs[:: self._mirror])


def collection_of(building: Any) -> Any:
    return next((own for own in building.users_collection if not own.library), bpy.context.scene.collection)


def label(obj: Any, window: Window, window_id: str, offset: float, building_name: str) -> None:
    obj["offset"] = round(offset, 6)
    obj[MARK], obj["id"], obj["kind"], obj["wall"] = FORMAT, window_id, window.kind, window.wall
    obj["width"], obj["height"], obj["score"] = (round(v, 4) for v in (window.width, window.height, window.score))
    if window.building != building_name:
        obj["part"] = int(window.building.rpartition("_")[2])
