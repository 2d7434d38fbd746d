"""Temporary data that borrows the names of the originals, and gives them back."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import bpy
import numpy as np
from bpy.types import ID, Collection, Mesh, Object
from mathutils import Matrix

from ...core.util.arrays import Floats
from ..context import current_view_layer, mesh_of
from ..status import status

DataBlock = TypeVar("DataBlock", bound=ID)


class Copies:
    """The data-blocks that one export has made, and the names that it has taken from the originals."""

    def __init__(self) -> None:
        self.blocks: list[ID] = []
        self._borrowed_names: dict[ID, str] = {}
        self._depsgraph = bpy.context.evaluated_depsgraph_get()

    def track(self, block: DataBlock) -> DataBlock:
        """Notes a new data-block for removal after the export, and returns it."""
        self.blocks.append(block)
        return block

    def new_mesh(self, name: str, vertices: Sequence[Sequence[float]], faces: Sequence[Sequence[int]]) -> Mesh:
        """Makes a mesh with flat shading."""
        mesh = self.track(bpy.data.meshes.new(name))
        mesh.from_pydata(vertices, [], list(faces))
        return mesh

    def copy_mesh(self, obj: Object, matrix: Floats) -> Mesh:
        """Returns a copy of an object's mesh as it is shown, moved by `matrix`, with its faces still pointing out."""
        if obj.modifiers or mesh_of(obj).shape_keys:
            mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(self._depsgraph))
        else:
            mesh = mesh_of(obj).copy()
        self.track(mesh)
        for number, slot in enumerate(obj.material_slots):
            if slot.link == "OBJECT" and number < len(mesh.materials):
                mesh.materials[number] = slot.material
        mesh.transform(Matrix(matrix.tolist()))
        if np.linalg.det(matrix) < 0:
            mesh.flip_normals()
            if mesh.has_custom_normals:
                # A zero vector stands for the face's own normal.
                mesh.normals_split_custom_set([[0.0, 0.0, 0.0]] * len(mesh.loops))
        return mesh

    def borrow_name(self, original: ID) -> str:
        """Frees a data-block's name for its copy, since Blender's exporters call everything by its name."""
        if original.library:
            return original.name
        if original not in self._borrowed_names:
            self._borrowed_names[original] = original.name
            original.name = f"!{original.name}"
        return self._borrowed_names[original]

    def discard(self) -> None:
        """Removes the copies, and gives the originals their names back."""
        collections = [block for block in self.blocks if isinstance(block, Collection)]
        objects = [block for block in self.blocks if isinstance(block, Object)]
        meshes = [block for block in self.blocks if isinstance(block, Mesh)]
        others = {block for block in self.blocks if not isinstance(block, Collection | Object | Mesh)}

        bpy.data.batch_remove(collections)
        current_view_layer().update()
        for obj in objects:
            obj.parent = None
        # Unlinking goes over every object once for each, and nothing now points at a copy that has no users.
        # Telling the interface goes over its queue of notices, which without an interface only ever grows.
        has_interface = not bpy.app.background
        for obj in objects:
            bpy.data.objects.remove(obj, do_unlink=obj.users > 0, do_ui_user=has_interface)
        for mesh in meshes:
            bpy.data.meshes.remove(mesh, do_unlink=mesh.users > 0, do_ui_user=has_interface)
        bpy.data.batch_remove(list(others))

        for original, name in self._borrowed_names.items():
            original.name = name
        current_view_layer().update()


@contextmanager
def temporary_copies(*, keeps_scene: bool = True) -> Iterator[Copies]:
    """Yields the record of an export's copies, and puts the scene back as it was however the block ends.

    Args:
        keeps_scene: False leaves the copies in a scene that is about to be closed. Blender searches its lists for
            each that it removes, so for thousands of buildings that takes longer than to write them.
    """
    copies = Copies()
    # The exporters make a million small objects, which Python's collector would go over again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    with status.exporting():
        try:
            yield copies
        finally:
            if was_collecting:
                gc.enable()
            if keeps_scene:
                copies.discard()
