"""Temporary data that borrows the names of the originals, and gives them back."""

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
            self.lent[original], original.name = original.name, f"~{original.name}"
        return self.lent[original]


@contextmanager
def temporary_copies() -> Iterator[Copies]:
    copies, status.is_exporting = Copies(), True
    try:
        yield copies
    finally:
        bpy.data.batch_remove(copies.made)
        for original, name in copies.lent.items():
            original.name = name
        bpy.context.view_layer.update()
        status.is_exporting = False
