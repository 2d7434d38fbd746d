"""Typed access to a datablock's custom properties."""

from collections.abc import MutableMapping
from typing import Any, cast

from bpy.types import ID


def properties_of(block: ID) -> MutableMapping[str, Any]:
    """Returns a datablock as the mapping of its custom properties that it also is. Blender's stubs do not say so."""
    return cast("MutableMapping[str, Any]", block)
