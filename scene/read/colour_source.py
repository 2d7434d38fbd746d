"""Finds the image that gives a material its colour, and the UVs that it is read with."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.util.arrays import Floats

#: Shader inputs that carry the visible colour, by Blender's untranslated identifiers.
_COLOUR_INPUTS = ("Base Color", "Color", "Emission Color")


@dataclass(frozen=True)
class ColourSource:
    #: The group nodes that lead from the material's tree down to the image node, and then that node.
    nodes: tuple[Any, ...]
    #: Empty for the mesh's render UV map.
    uv_map: str
    #: (3, 2): takes [u, v, 1] on the mesh to the image.
    mapping: Floats

    @property
    def image_node(self) -> Any:
        return self.nodes[-1]


def _feeding(socket: Any, groups: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]] | None:
    """The output socket that feeds an input, seen through reroutes and node groups, and the groups around it."""
    link = next((link for link in socket.links if not link.is_muted), None)
    if link is None:
        return None
    node, output = link.from_node, link.from_socket
    if node.type == "REROUTE":
        return _feeding(node.inputs[0], groups)
    if node.type == "GROUP" and node.node_tree:
        exits = [inner for inner in node.node_tree.nodes if inner.type == "GROUP_OUTPUT" and inner.is_active_output]
        return _feeding(_matching(exits[0].inputs, output), (*groups, node)) if exits else None
    if node.type == "GROUP_INPUT" and groups:
        return _feeding(_matching(groups[-1].inputs, output), groups[:-1])
    return output, groups


def _matching(sockets: Any, twin: Any) -> Any:
    return next(socket for socket in sockets if socket.identifier == twin.identifier)


def _images_behind(socket: Any, groups: tuple[Any, ...], seen: set[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    fed = _feeding(socket, groups)
    if fed is None or (nodes := (*fed[1], fed[0].node)) in seen:
        return
    seen.add(nodes)
    node = nodes[-1]
    if node.type == "TEX_IMAGE":
        if node.image:
            yield nodes
        return
    # Factors, normals and roughness are left alone: their images are not what the wall looks like.
    inputs = [
        wanted
        for wanted in node.inputs
        if wanted.is_linked
        and wanted.enabled
        and (
            wanted.type == "SHADER"
            or (wanted.identifier in _COLOUR_INPUTS if fed[0].type == "SHADER" else wanted.type == "RGBA")
        )
    ]
    for wanted in inputs:
        yield from _images_behind(wanted, fed[1], seen)


def _mapping_matrix(node: Any) -> Matrix:
    location, rotation, scale = (node.inputs[name].default_value for name in ("Location", "Rotation", "Scale"))
    shift = Vector(location) if node.vector_type in ("POINT", "TEXTURE") else None
    matrix = Matrix.LocRotScale(shift, Euler(rotation), Vector(scale))
    return matrix.inverted_safe() if node.vector_type == "TEXTURE" else matrix


def colour_source(material: Any) -> ColourSource | None:
    """None where no UV-mapped image colours the material."""
    tree = material and material.node_tree
    output = tree and (tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES"))
    nodes = output and next(_images_behind(output.inputs["Surface"], (), set()), None)
    if not nodes:
        return None
    matrix, uv_map = Matrix(), ""
    fed = _feeding(nodes[-1].inputs["Vector"], nodes[:-1])
    while fed and fed[0].node.type == "MAPPING":
        matrix = matrix if fed[0].node.mute else matrix @ _mapping_matrix(fed[0].node)
        fed = _feeding(fed[0].node.inputs["Vector"], fed[1])
    if fed:
        node = fed[0].node
        if node.type == "UVMAP":
            uv_map = node.uv_map
        elif node.type == "ATTRIBUTE":
            uv_map = node.attribute_name
        elif not (node.type == "TEX_COORD" and fed[0].identifier == "UV"):
            return None
    return ColourSource(nodes, uv_map, np.array(matrix)[:2, [0, 1, 3]].T)
