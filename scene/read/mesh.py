"""Reads a mesh object into a `Building`, without changing it."""

from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Mesh, Object

from ...core.errors import InputError
from ...core.limits import check_triangle_count
from ...core.model import Building
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Bools, Floats, Ints
from ..context import mesh_of
from ..mesh_arrays import attribute_values, evaluated_mesh, read_array, vertex_positions
from ..windows.searched import searched_triangles
from .coordinates import full_name, scene_to_metres
from .textures import TextureReader

#: The vertex attributes in which 3D Tiles number a tile's buildings.
BATCH_IDS = ("_BATCHID", "_FEATURE_ID_0")


@dataclass(frozen=True)
class MeshSnapshot:
    """A building as it stood when it was read. It holds no Blender data, which undo would invalidate."""

    building: Building
    session_uid: int
    #: 4 x 4: takes the object's own coordinates to the building's metres.
    to_metres: Floats
    #: The session UID of the material behind each of the building's textures.
    materials: tuple[int, ...]
    #: For each triangle, whether it should show an image that is missing, unreadable or too large.
    lacks_image: Bools
    #: Where the building has no texture, the first says why.
    warnings: tuple[str, ...]
    #: The largest of the mesh's own coordinates, which tells how coarsely float32 has rounded them.
    largest_coordinate: float
    #: 3 x 3: the turn and the scale that stand the scene upright in metres. `to_metres` includes it.
    pose: Floats

    def posed(self, pose: Floats) -> "MeshSnapshot":
        """Returns a snapshot, fresh from the reader, turned and scaled by a 3 x 3 pose."""
        matrix = np.eye(4)
        matrix[:3, :3] = pose
        building = replace(self.building, vertices=self.building.vertices @ pose.T)
        return replace(self, building=building, to_metres=matrix @ self.to_metres, pose=pose)


class MeshReader:
    """Reads the buildings of one run, which share their image files.

    Args:
        selected_faces: Whether to mark the selected faces as the only ones to search.
    """

    def __init__(self, *, selected_faces: bool = False) -> None:
        self._selected_faces = selected_faces
        self._texture_reader = TextureReader()

    def read(self, obj: Object) -> MeshSnapshot:
        """Reads an object with its modifiers applied. Raises `InputError` if it is empty, flattened or too large."""
        if self._selected_faces and obj.mode == "EDIT":
            obj.update_from_editmode()
        with evaluated_mesh(obj) as mesh:
            return self._snapshot(obj, mesh)

    def _snapshot(self, obj: Object, mesh: Mesh) -> MeshSnapshot:
        """Copies an object's evaluated mesh into arrays."""
        to_metres = scene_to_metres(np.eye(3)) @ np.array(obj.matrix_world, dtype=float)
        if not mesh.polygons or not np.isfinite(to_metres).all() or np.linalg.det(to_metres) == 0:
            raise InputError(f'"{obj.name}" has no faces or no size; select a building with textured walls.')
        # A face with n corners makes n - 2 triangles.
        check_triangle_count(len(mesh.loops) - 2 * len(mesh.polygons), obj.name)

        loops = read_array(mesh.loop_triangles, "loops", np.int32, 3)
        if np.linalg.det(to_metres) < 0:
            # Mirroring would turn the faces inside out.
            loops = loops[:, ::-1]
        triangles = read_array(mesh.loops, "vertex_index", np.int32)[loops]
        vertices = vertex_positions(mesh)
        textures = self._texture_reader.read(obj, mesh, loops)
        building = Building(
            name=full_name(obj),
            vertices=transformed(to_metres, vertices),
            triangles=triangles,
            uvs=textures.uvs,
            textures=tuple(textures.textures),
            texture_of=textures.texture_of,
            image_errors=tuple(textures.warnings) if textures.lacks_image.any() else (),
            batch_ids=_batch_ids(mesh, triangles),
            chosen=_selected_triangles(obj, mesh) if self._selected_faces else np.zeros(0, bool),
            searched=searched_triangles(obj, mesh),
        )
        # One corner of each triangle will do, and leaves out stray vertices that belong to no face.
        coordinates = abs(vertices[triangles[:, 0]])
        return MeshSnapshot(
            building=building,
            session_uid=obj.session_uid,
            to_metres=to_metres,
            materials=tuple(textures.materials),
            lacks_image=textures.lacks_image,
            warnings=tuple(textures.warnings),
            largest_coordinate=float(coordinates.max(where=np.isfinite(coordinates), initial=0)),
            pose=np.eye(3),
        )


def _batch_ids(mesh: Mesh, triangles: Ints) -> Ints:
    """Returns the number of each triangle's building within a tile, or an empty array if the mesh has none."""
    for name in BATCH_IDS:
        attribute = mesh.attributes.get(name)
        if attribute is None or attribute.domain != "POINT" or attribute.data_type not in ("FLOAT", "INT"):
            continue
        dtype = np.float32 if attribute.data_type == "FLOAT" else np.int32
        values = read_array(attribute_values(mesh, name), "value", dtype)
        return np.nan_to_num(values).round().astype(int)[triangles[:, 0]]
    return np.zeros(0, int)


def _selected_triangles(obj: Object, mesh: Mesh) -> Bools:
    """Returns whether each triangle of the evaluated mesh belongs to a selected face."""
    faces = mesh_of(obj).polygons
    if len(mesh.polygons) != len(faces) and any(modifier.show_viewport for modifier in obj.modifiers):
        raise InputError(f'A modifier changes the faces of "{obj.name}"; apply it, or search the whole building.')
    face_of_triangle = read_array(mesh.loop_triangles, "polygon_index", np.int32)
    return read_array(faces, "select", np.bool_)[face_of_triangle]
