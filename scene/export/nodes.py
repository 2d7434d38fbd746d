"""The hierarchy of an export before it has objects, and making the objects from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object
from mathutils import Matrix, Vector

from ...core.formats.prepared import PropertyValue
from ...core.util.arrays import Floats
from .copies import Copies

#: The property of a node that is neither a building nor one window: "glass", "windows" or "far".
PART = "windowsmith_part"
#: So that a scale of 1 is written as just that.
_SCALE_DECIMALS = 5


@dataclass(eq=False)
class ExportNode:
    """One object of the export."""

    name: str
    properties: dict[str, PropertyValue]
    #: A temporary copy; None for an empty.
    mesh: Mesh | None
    #: 4 x 4, into the export's world. Only a window's has a rotation, and only a framed one's a scale.
    matrix: Floats
    parent: "ExportNode | None"
    #: How many windows its mesh holds: 0 for a building, and several for a joined or arrayed window.
    window_count: int = 0
    #: The object in the scene that it is a copy of.
    original: Object | None = None
    #: For a building: the 4 x 4 matrix from the coordinates of the original's mesh to those of the copy.
    from_original: Floats | None = None


def exported_properties(obj: Object) -> dict[str, PropertyValue]:
    """Returns the custom properties that Blender's own panel would show, and that are plain values."""
    properties = {}
    for key, value in obj.items():  # type: ignore[func-returns-value, attr-defined]
        plain = value.to_list() if hasattr(value, "to_list") else value
        is_plain = isinstance(plain, str | int | float) or _is_plain_list(plain)
        if is_plain and not key.startswith("_"):
            properties[key] = plain
    return properties


def _is_plain_list(value: object) -> bool:
    """Returns whether a value is a list of numbers or texts, and not of groups or data-blocks."""
    return isinstance(value, list) and all(isinstance(item, str | int | float) for item in value)


def make_objects(nodes: Sequence[ExportNode], copies: Copies) -> Collection:
    """Makes an object for each node, and returns them in a new collection, which is in no scene yet."""
    collection = copies.track(bpy.data.collections.new("Windowsmith Export"))
    objects = {}
    # Blender keeps its objects sorted by name, and adds one quickly only at the end.
    for node in sorted(nodes, key=lambda node: node.name.lower()):
        objects[node] = copies.track(bpy.data.objects.new(node.name, node.mesh))
    for node in nodes:
        obj = objects[node]
        local = node.matrix
        if node.parent is not None:
            obj.parent = objects[node.parent]
            local = np.linalg.inv(node.parent.matrix) @ node.matrix
        obj.location = Vector(local[:3, 3].tolist())
        obj.rotation_euler = Matrix(local[:3, :3].tolist()).to_euler()
        obj.scale = Vector(np.linalg.norm(local[:3, :3], axis=0).round(_SCALE_DECIMALS).tolist())
        for key, value in node.properties.items():
            obj[key] = value
        collection.objects.link(obj)
    return collection
