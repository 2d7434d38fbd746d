"""Follows a material's links upstream, through reroutes and node groups."""

from collections.abc import Iterable
from dataclasses import dataclass

from bpy.types import (
    Material,
    Node,
    NodeGroupInput,
    NodeGroupOutput,
    NodeReroute,
    NodeSocket,
    NodeTree,
    ShaderNodeGroup,
    ShaderNodeTree,
)


@dataclass(frozen=True)
class NodePath:
    """A node, with the group nodes that lead from the material's tree down to it."""

    groups: tuple[ShaderNodeGroup, ...]
    node: Node


@dataclass(frozen=True)
class Feed:
    """The output socket that feeds an input, and the node that it belongs to."""

    socket: NodeSocket
    path: NodePath


def output_node(material: Material | None) -> Node | None:
    """Returns the Material Output node that is rendered, if the material has one."""
    tree = material.node_tree if material else None
    if not isinstance(tree, ShaderNodeTree):
        return None
    return tree.get_output_node("EEVEE") or tree.get_output_node("CYCLES")


def input_of(node: Node, key: str | int) -> NodeSocket:
    """Returns an input by its name or index. Blender's stubs allow that only on a plain `Node`."""
    return node.inputs[key]


def feed_of(socket: NodeSocket, groups: tuple[ShaderNodeGroup, ...]) -> Feed | None:
    """Returns what feeds an input socket, or None if nothing does.

    Args:
        socket: The input.
        groups: The group nodes around the socket's node, outermost first.
    """
    if not socket.is_linked:
        return None
    # A link that closes a loop is not valid.
    links = [link for link in socket.links or () if link.is_valid and not link.is_muted]
    if not links:
        return None
    node = links[0].from_node
    output = links[0].from_socket
    assert node is not None
    assert output is not None

    if isinstance(node, NodeReroute):
        return feed_of(input_of(node, 0), groups)
    if isinstance(node, ShaderNodeGroup) and node.node_tree:
        group_output = _active_group_output(node.node_tree)
        if group_output is None:
            return None
        return feed_of(_same_socket(group_output.inputs, output), (*groups, node))
    if isinstance(node, NodeGroupInput) and groups:
        return feed_of(_same_socket(groups[-1].inputs, output), groups[:-1])
    return Feed(socket=output, path=NodePath(groups, node))


def _active_group_output(tree: NodeTree) -> Node | None:
    """Returns the Group Output node that counts; a group may have several."""
    for node in tree.nodes:
        if isinstance(node, NodeGroupOutput) and node.is_active_output:
            return node
    return None


def _same_socket(sockets: Iterable[NodeSocket], twin: NodeSocket) -> NodeSocket:
    """Returns the socket that is `twin` on the other side of a group's border."""
    return next(socket for socket in sockets if socket.identifier == twin.identifier)
