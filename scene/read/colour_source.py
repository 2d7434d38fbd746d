"""Finds the image that gives a material its colour, and the UVs that it is read with."""

from dataclasses import dataclass

import numpy as np
from bpy.types import (
    Image,
    Material,
    Mesh,
    MeshUVLoopLayer,
    NodeSocket,
    ShaderNodeAttribute,
    ShaderNodeGroup,
    ShaderNodeMapping,
    ShaderNodeTexCoord,
    ShaderNodeTexImage,
    ShaderNodeUVMap,
)
from mathutils import Euler, Matrix, Vector

from ...core.util.arrays import Floats
from ..mesh_arrays import render_uv_map
from .node_links import Feed, NodePath, feed_of, input_of, output_node

#: Shader inputs that carry the visible colour, by Blender's untranslated identifiers.
_COLOUR_INPUTS = ("Base Color", "Color", "Emission Color")


@dataclass(frozen=True)
class ColourSource:
    """The image node that colours a material, and how a mesh's UVs reach it."""

    #: The group nodes that lead from the material's tree down to the image node.
    groups: tuple[ShaderNodeGroup, ...]
    image_node: ShaderNodeTexImage
    #: The name of the UV map; empty for the mesh's render UV map.
    uv_map: str
    #: (3, 2): takes [u, v, 1] on the mesh to the image.
    mapping: Floats

    @property
    def nodes(self) -> tuple[ShaderNodeGroup | ShaderNodeTexImage, ...]:
        """The group nodes, and then the image node."""
        return (*self.groups, self.image_node)

    @property
    def image(self) -> Image:
        """The image node's image, which a colour source always has."""
        assert self.image_node.image is not None
        return self.image_node.image

    def uv_layer(self, mesh: Mesh) -> MeshUVLoopLayer:
        """Returns the UV map that the image is read with. The mesh must have one."""
        return mesh.uv_layers.get(self.uv_map) or render_uv_map(mesh)

    def to_image(self, uvs: Floats) -> Floats:
        """Returns (..., 2) UVs of the mesh as the Mapping nodes hand them to the image."""
        return uvs @ self.mapping[:2] + self.mapping[2]


def colour_source(material: Material | None) -> ColourSource | None:
    """Returns what colours a material, or None where that is no UV-mapped image."""
    output = output_node(material)
    path = _first_colour_image(output.inputs["Surface"], (), set()) if output else None
    if path is None:
        return None
    assert isinstance(path.node, ShaderNodeTexImage)

    matrix = Matrix()
    feed = feed_of(input_of(path.node, "Vector"), path.groups)
    while feed and isinstance(feed.path.node, ShaderNodeMapping):
        if not feed.path.node.mute:
            matrix = matrix @ _mapping_matrix(feed.path.node)
        feed = feed_of(input_of(feed.path.node, "Vector"), feed.path.groups)

    uv_map = _uv_map_name(feed)
    if uv_map is None:
        return None
    # UVs have no Z, so only the columns for X, Y and the translation count.
    mapping = np.array(matrix)[:2, [0, 1, 3]].T
    return ColourSource(groups=path.groups, image_node=path.node, uv_map=uv_map, mapping=mapping)


def _first_colour_image(
    socket: NodeSocket, groups: tuple[ShaderNodeGroup, ...], seen: set[NodePath]
) -> NodePath | None:
    """Searches upstream of an input, depth first, for an image node whose colour reaches it."""
    feed = feed_of(socket, groups)
    if feed is None or feed.path in seen:
        return None
    seen.add(feed.path)
    node = feed.path.node
    if isinstance(node, ShaderNodeTexImage):
        return feed.path if node.image else None
    for upstream in node.inputs:
        if upstream.is_linked and upstream.enabled and _carries_colour(upstream, feed.socket):
            found = _first_colour_image(upstream, feed.path.groups, seen)
            if found:
                return found
    return None


def _carries_colour(node_input: NodeSocket, node_output: NodeSocket) -> bool:
    """Returns whether an input gives a node's output its colour, as factors, normals and roughness do not."""
    if node_input.type == "SHADER":
        return True
    if node_output.type == "SHADER":
        return node_input.identifier in _COLOUR_INPUTS
    return node_input.type == "RGBA"


def _mapping_matrix(node: ShaderNodeMapping) -> Matrix:
    """Returns what a Mapping node does to a point."""

    def value(name: str) -> Vector:
        return Vector(input_of(node, name).default_value)  # type: ignore[attr-defined]

    location = value("Location") if node.vector_type in ("POINT", "TEXTURE") else None
    matrix = Matrix.LocRotScale(location, Euler(value("Rotation").to_tuple()), value("Scale"))
    return matrix.inverted_safe() if node.vector_type == "TEXTURE" else matrix


def _uv_map_name(feed: Feed | None) -> str | None:
    """Returns the UV map that feeds an image: empty for the render UV map, and None for other coordinates."""
    if feed is None:
        return ""
    node = feed.path.node
    if isinstance(node, ShaderNodeUVMap):
        return node.uv_map
    if isinstance(node, ShaderNodeAttribute):
        return node.attribute_name
    return "" if isinstance(node, ShaderNodeTexCoord) and feed.socket.identifier == "UV" else None
