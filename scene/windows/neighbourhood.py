"""Reads a building for an edit, together with the meshes that its windows may reach over onto."""

from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.errors import InputError
from ...core.model import Building
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..context import current_scene
from ..read.coordinates import scene_to_metres, stored_pose, unit_scale, world_matrix
from ..read.mesh import MeshReader, MeshSnapshot
from .ownership import is_building

#: Metres from a window within which another mesh may carry a part of it.
_ADJOINING_WITHIN = 3.0


class Neighbourhood:
    """The scene's buildings during one operation. Each is read at most once."""

    def __init__(self) -> None:
        self._reader = MeshReader()
        self._unposed: dict[Object, MeshSnapshot] = {}

    def _read(self, building: Object) -> MeshSnapshot:
        if building not in self._unposed:
            self._unposed[building] = self._reader.read(building)
        return self._unposed[building]

    def snapshot_of(self, building: Object) -> MeshSnapshot:
        """Returns a building upright in metres, as Find Windows last stood it."""
        return self._read(building).posed(stored_pose(building))

    @cached_property
    def _meshes(self) -> list[Object]:
        return [obj for obj in current_scene().objects if is_building(obj) and obj.visible_get()]

    @cached_property
    def _bounds(self) -> Floats:
        """Returns the lowest and the highest corner of each mesh in the scene's coordinates, as (2, n, 3)."""
        corners = [transformed(world_matrix(obj), np.array(obj.bound_box)) for obj in self._meshes]
        boxes = np.reshape(corners, (-1, 8, 3))
        return np.array([boxes.min(axis=1), boxes.max(axis=1)])

    def adjoining(self, building: Object, points: Floats) -> list[Building]:
        """Returns the other textured meshes near some (n, 3) points, all in the metres of `building`."""
        pose = stored_pose(building)
        in_scene = transformed(np.linalg.inv(scene_to_metres(pose)), np.reshape(points, (-1, 3)))
        reach = _ADJOINING_WITHIN / (unit_scale() * np.linalg.norm(pose[0]))
        low, high = self._bounds
        overlaps = (low <= in_scene.max(axis=0) + reach) & (high >= in_scene.min(axis=0) - reach)

        neighbours = []
        for number in np.flatnonzero(overlaps.all(axis=1)):
            if self._meshes[number] == building:
                continue
            try:
                neighbour = self._read(self._meshes[number]).posed(pose).building
            except InputError:
                continue
            if neighbour.textures:
                neighbours.append(neighbour)
        return neighbours
