"""Window materials: the wall's own material with a crop in place of its image, so both render alike."""

import hashlib
from pathlib import Path
from typing import Any

import bpy

from .materials import colour_source

#: Nodes that read data which only the wall's mesh has, or that need the wall's UVs.
_WALL_ONLY = ("TEX_IMAGE", "NORMAL_MAP", "VERTEX_COLOR", "ATTRIBUTE")


def _described(tree: Any) -> list[object]:
    parts: list[object] = []
    for node in tree.nodes:
        values: list[Any] = [getattr(socket, "default_value", None) for socket in node.inputs if socket.enabled]
        parts += [node.type, node.mute, getattr(node, "blend_type", None), getattr(node, "operation", None)]
        parts += [value[:] if hasattr(value, "__len__") else value for value in values]
        if node.type == "GROUP" and node.node_tree:
            parts += _described(node.node_tree)
    return parts + [(link.from_socket.identifier, link.to_socket.identifier) for link in tree.links]


def shading_digest(material: Any) -> str:
    """Equal for materials that differ only in their images."""
    described = material.use_backface_culling, _described(material.node_tree)
    return hashlib.sha256(repr(described).encode()).hexdigest()[:12]


def image_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def packed_image(path: Path, name: str) -> Any:
    data = path.read_bytes()
    image = bpy.data.images.new(name, 1, 1)
    image.filepath_raw = f"//textures/{image.name}.png"
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    return image


def crop_material(wall_material: Any, image: Any, name: str) -> Any:
    material = wall_material.copy()
    material.name = name
    tree = material.node_tree
    source = colour_source(material)
    assert source
    for step in [node.name for node in source.nodes]:
        node = tree.nodes[step]
        for other in list(tree.nodes):
            if other.type in _WALL_ONLY and other != node:
                _remove(tree, other)
        if node.type == "GROUP":
            # The group is shared with the wall's material, which must stay as it is.
            tree = node.node_tree = node.node_tree.copy()
    if not node.image.is_float or node.image.colorspace_settings.is_data:
        image.colorspace_settings.name = node.image.colorspace_settings.name
    node.image, node.extension = image, "EXTEND"
    for link in node.inputs["Vector"].links:
        tree.links.remove(link)
    return material


def _remove(tree: Any, node: Any) -> None:
    """A colour that multiplied the texture becomes white; any other input falls back to its own value."""
    for link in (link for output in node.outputs for link in output.links):
        if link.to_socket.type == "RGBA" and getattr(link.to_node, "blend_type", "") == "MULTIPLY":
            link.to_socket.default_value = (1, 1, 1, 1)
    tree.nodes.remove(node)


def belongings(mesh: Any) -> list[Any]:
    """A window's mesh, and then what it uses: materials, their node groups and their images."""
    found = [mesh]
    for material in filter(None, mesh.materials):
        found.append(material)
        if source := colour_source(material):
            found += [*(group.node_tree for group in source.nodes[:-1]), source.image_node.image]
    return found


def remove_unused(blocks: list[Any]) -> None:
    """Removes those of `blocks` that nothing uses, and those that only they used."""
    remaining = set(blocks)
    while unused := {block for block in remaining if block.users == 0}:
        remaining -= unused
        bpy.data.batch_remove(unused)
