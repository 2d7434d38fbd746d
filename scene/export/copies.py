"""Temporary data that borrows the names of the originals, and gives them back."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy

from ..status import status

Block = TypeVar("Block")


class Copies:
    def __init__(self) -> None:
        self.made: list[Any] = []
        self.lent: dict[Any, str] = {}

    def keep(self, block: Block) -> Block:
        self.made.append(block)
        return block

    def name_of(self, original: Any) -> str:
        """Frees the name for a copy. Blender's exporters call everything by its name in the file."""
        if original.library:
            return original.name
        if original not in self.lent:
            self.lent[original], original.name = original.name, f"!{original.name}"
        return self.lent[original]


def _remove(made: list[Any]) -> None:
    def of_kind(kind: Any) -> list[Any]:
        return [block for block in made if isinstance(block, kind)]

    objects, meshes = of_kind(bpy.types.Object), of_kind(bpy.types.Mesh)
    others = set(made) - {*objects, *meshes, *of_kind(bpy.types.Collection)}
    bpy.data.batch_remove(of_kind(bpy.types.Collection))
    bpy.context.view_layer.update()
    for obj in objects:
        obj.parent = None
    # Unlinking goes over every object once for each. Nothing now points at a copy that has no users.
    # Telling the interface goes over its queue of notices, which without an interface only ever grows.
    for store, blocks in ((bpy.data.objects, objects), (bpy.data.meshes, meshes)):
        for block in blocks:
            store.remove(block, do_unlink=block.users > 0, do_ui_user=not bpy.app.background)
    bpy.data.batch_remove(others)


@contextmanager
def temporary_copies() -> Iterator[Copies]:
    copies, status.is_exporting = Copies(), True
    # The exporters make a million small objects, which Python's collector would go over again and again.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield copies
    finally:
        if was_collecting:
            gc.enable()
        _remove(copies.made)
        for original, name in copies.lent.items():
            original.name = name
        bpy.context.view_layer.update()
        status.is_exporting = False
