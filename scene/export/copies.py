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
        # Users before what they use; all at once would take time that grows with the square of their number.
        kinds = bpy.types.Collection, bpy.types.Object, bpy.types.Mesh
        ranks = [next((n for n, kind in enumerate(kinds) if isinstance(block, kind)), 3) for block in copies.made]
        for rank in range(4):
            bpy.data.batch_remove([block for block, own in zip(copies.made, ranks, strict=True) if own == rank])
            if rank == 0:
                bpy.context.view_layer.update()
        for original, name in copies.lent.items():
            original.name = name
        bpy.context.view_layer.update()
        status.is_exporting = False
