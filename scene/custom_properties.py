"""Typed access to a datablock's custom properties."""

from collections.abc import Mapping, MutableMapping
from typing import Any, TypeAlias

from bpy.types import ID

#: A datablock, or just its custom properties, as a window without an object has them.
HasProperties: TypeAlias = ID | Mapping[str, Any]


def properties_of(block: HasProperties) -> MutableMapping[str, Any]:
    """Returns a datablock as the mapping of its custom properties that it also is. Blender's stubs do not say so."""
    # No `cast`, which would double the cost of a call that is made many times for each of thousands of windows.
    return block  # type: ignore[return-value]


def copy_of_properties(block: ID) -> dict[str, object]:
    """Returns all the custom properties of a datablock that has some. It is quicker than reading two one by one."""
    return block.id_properties_ensure().to_dict()  # type: ignore[func-returns-value, attr-defined]
