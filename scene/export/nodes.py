"""The hierarchy of an export before it has objects, and making the objects from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Collection, Material, Mesh, Object
from mathutils import Matrix, Vector

from ...core.formats.prepared import PropertyValue
from ...core.util.arrays import Floats
from ..custom_properties import HasProperties, properties_of
from ..windows.meshes import new_mesh
from ..windows.placer import Shape
from .copies import Copies

#: The property of a node that is neither a building nor one window: "glass", "windows" or "far".
PART = "windowsmith_part"
#: So that a scale of 1 is written as just that.
_SCALE_DECIMALS = 5
_PLAIN = (str, int, float)


@dataclass
class FlatFace:
    """The mesh of a window that is still one textured face, as nearly all are. It costs far less than Blender's."""

    #: (n, 3) and (n, 2), counter-clockwise from outside.
    vertices: Floats
    uvs: Floats
    material: Material


@dataclass(eq=False)
class ExportNode:
    """One object of the export."""

    name: str
    properties: dict[str, PropertyValue]
    #: A temporary copy; None for an empty, and for a window that has a `face`.
    mesh: Mesh | None
    #: 4 x 4, into the export's world. Only a window's has a rotation, and only a framed one's a scale.
    matrix: Floats
    parent: "ExportNode | None"
    #: How many windows its mesh holds: 0 for a building, and several for a joined or arrayed window.
    window_count: int = 0
    face: FlatFace | None = None
    #: The object in the scene that it is a copy of. A window that comes from a blueprint has none.
    original: Object | None = None
    #: For a building: the 4 x 4 matrix from the coordinates of the original's mesh to those of the copy.
    from_original: Floats | None = None


def exported_properties(obj: HasProperties) -> dict[str, PropertyValue]:
    """Returns the custom properties that Blender's own panel would show, and that are plain values."""
    properties: dict[str, PropertyValue] = {}
    for key, value in properties_of(obj).items():
        if key.startswith("_"):
            continue
        if isinstance(value, _PLAIN):
            properties[key] = value
        elif _is_plain_list(items := value.to_list() if hasattr(value, "to_list") else value):
            properties[key] = items
    return properties


def _is_plain_list(value: object) -> bool:
    """Returns whether a value is a list of numbers or texts, and not of groups or data-blocks."""
    return isinstance(value, list) and all(isinstance(item, _PLAIN) for item in value)


def face_mesh(name: str, vertices: Floats, uvs: Floats, material: Material | None, copies: Copies) -> Mesh:
    """Returns a temporary mesh of one face."""
    shape = Shape(matrix=Matrix(), vertices=vertices.astype(np.float32), uvs=uvs.astype(np.float32))
    return copies.track(new_mesh(name, shape, material))


def give_meshes(nodes: Iterable[ExportNode], copies: Copies) -> None:
    """Replaces the `face` of each node that has one by a mesh."""
    for node in sorted(nodes, key=lambda node: node.name):
        if face := node.face:
            node.mesh = face_mesh(node.name, face.vertices, face.uvs, face.material, copies)
            node.face = None


def make_objects(nodes: Sequence[ExportNode], copies: Copies) -> Collection:
    """Makes an object for each node, and returns them in a new collection, which is in no scene yet."""
    collection = copies.track(bpy.data.collections.new("Windowsmith Export"))
    objects = {}
    # Blender keeps its objects sorted by name, and adds one quickly only at the end.
    for node in sorted(nodes, key=lambda node: node.name.lower()):
        objects[node] = copies.track(bpy.data.objects.new(node.name, node.mesh))
        # Blender may have had to shorten or to number it.
        node.name = objects[node].name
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
