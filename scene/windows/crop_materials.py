"""Window materials: the wall's own material with a crop in place of its image, so that both render alike."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import bpy
from bpy.types import ID, Image, Material, Mesh, Node, NodeTree, ShaderNodeGroup, ShaderNodeTexImage

from ..read.colour_source import colour_source
from ..read.images import keeps_its_colour_space
from .names import GIVEN_NAME

#: Nodes that read data which only the wall's mesh has, or that need the wall's UVs.
WALL_ONLY_NODES = ("TEX_IMAGE", "NORMAL_MAP", "VERTEX_COLOR", "ATTRIBUTE")
#: Hexadecimal digits of a digest.
DIGEST_LENGTH = 12
_CROP_PATH = re.compile(rf"textures[/\\]{GIVEN_NAME.pattern}\.png$")
#: Masonry is matt. Blender's own 0.5 would make a wall shine.
_WALL_ROUGHNESS = 0.9


def digest_of(data: bytes) -> str:
    """Returns a short digest of any bytes."""
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def _shading_of(tree: NodeTree) -> list[object]:
    """Returns a tree's nodes, input values and links as a flat list."""
    parts: list[object] = []
    for node in tree.nodes:
        parts += [node.type, node.mute, getattr(node, "blend_type", None), getattr(node, "operation", None)]
        for socket in node.inputs:
            if socket.enabled:
                value = getattr(socket, "default_value", None)
                parts.append(value[:] if value is not None and hasattr(value, "__len__") else value)
        if isinstance(node, ShaderNodeGroup) and node.node_tree:
            parts += _shading_of(node.node_tree)
    for link in tree.links:
        assert link.from_socket is not None
        assert link.to_socket is not None
        parts.append((link.from_socket.identifier, link.to_socket.identifier))
    return parts


def shading_digest(material: Material) -> str:
    """Returns a digest that is equal for materials that shade alike, whatever their images.

    Histories of format 1 hold it, so what goes into it must stay as it is.
    """
    assert material.node_tree is not None
    shading = (material.use_backface_culling, _shading_of(material.node_tree))
    return digest_of(repr(shading).encode())


def packed_image(path: Path, name: str) -> Image:
    """Makes an image that holds a PNG file's bytes, and so outlives the file."""
    data = path.read_bytes()
    image = bpy.data.images.new(name, 1, 1)
    image.filepath_raw = f"//textures/{image.name}.png"
    image.pack(data=data, data_len=len(data))  # type: ignore[arg-type]
    image.source = "FILE"
    return image


def is_crop(block: ID | None) -> bool:
    """Returns whether a datablock is an image that Windowsmith cut for windows."""
    if not isinstance(block, Image) or block.packed_file is None:
        return False
    return _CROP_PATH.search(block.filepath_raw) is not None


def shows_crop(material: Material | None) -> bool:
    """Returns whether a material takes its colour from a crop."""
    source = colour_source(material)
    return source is not None and is_crop(source.image)


def with_image(material: Material, image: Image) -> Material:
    """Returns a copy of a textured material that shows `image` in place of its own, and is named after it."""
    copy = material.copy()
    copy.name = image.name
    source = colour_source(copy)
    tree: NodeTree | None = copy.node_tree
    assert source is not None
    assert tree is not None

    *group_names, image_name = [node.name for node in source.nodes]
    for name in group_names:
        group = tree.nodes[name]
        assert isinstance(group, ShaderNodeGroup)
        assert group.node_tree is not None
        # The group is shared with the original, which must stay as it is.
        group.node_tree = tree = group.node_tree.copy()

    node = tree.nodes[image_name]
    assert isinstance(node, ShaderNodeTexImage)
    _show_image(tree, node, image)
    return copy


def _show_image(tree: NodeTree, node: ShaderNodeTexImage, image: Image) -> None:
    """Makes an image node show another image once, in the old one's colour space, through the mesh's plain UVs."""
    old = node.image
    if old and old.colorspace_settings and image.colorspace_settings and keeps_its_colour_space(old):
        image.colorspace_settings.name = old.colorspace_settings.name
    node.image = image
    node.extension = "EXTEND"
    for link in [link for link in tree.links if link.to_node == node]:
        tree.links.remove(link)


def crop_material(wall_material: Material, image: Image) -> Material:
    """Returns a window's material: its wall's with the crop, and without the nodes that only work on the wall."""
    material = with_image(wall_material, image)
    source = colour_source(material)
    assert source is not None
    for kept in source.nodes:
        tree = kept.id_data
        assert isinstance(tree, NodeTree)
        for node in list(tree.nodes):
            if node.type in WALL_ONLY_NODES and node != kept:
                _remove_node(tree, node)
    return material


def _remove_node(tree: NodeTree, node: Node) -> None:
    """Removes a node. A colour that it multiplied in becomes white; any other input falls back to its own value."""
    for output in node.outputs:
        for link in output.links or ():
            is_multiplied = getattr(link.to_node, "blend_type", "") == "MULTIPLY"
            if is_multiplied and isinstance(link.to_socket, bpy.types.NodeSocketColor):
                link.to_socket.default_value = (1, 1, 1, 1)
    tree.nodes.remove(node)


def principled(material: Material) -> Node:
    """Returns the Principled BSDF node of a material that has one."""
    assert material.node_tree is not None
    return next(node for node in material.node_tree.nodes if isinstance(node, bpy.types.ShaderNodeBsdfPrincipled))


def plain_material(name: str, image: Image | None, extension: str = "REPEAT") -> Material:
    """Makes a matt material that shows an image, or none."""
    material = bpy.data.materials.new(name)
    # From Blender 5 on, a new material has its nodes already.
    if not material.node_tree:
        material.use_nodes = True
    tree = material.node_tree
    assert tree is not None
    inputs = principled(material).inputs
    inputs["Roughness"].default_value = _WALL_ROUGHNESS  # type: ignore[attr-defined]
    if image:
        node = tree.nodes.new("ShaderNodeTexImage")
        assert isinstance(node, ShaderNodeTexImage)
        node.image = image
        node.extension = extension  # type: ignore[assignment]
        node.location = (-400, 300)
        tree.links.new(tree.nodes[node.name].outputs[0], inputs["Base Color"])
    return material


def node_groups_of(material: Material) -> list[ID]:
    """Returns the node groups that lie between a material and its colour image."""
    source = colour_source(material)
    groups = source.groups if source else ()
    return [group.node_tree for group in groups if group.node_tree]


def data_of(meshes: Iterable[Mesh]) -> list[ID]:
    """Returns windows' meshes, and then what they use: materials, node groups and images."""
    meshes = list(meshes)
    materials: set[Material | None] = set()
    for mesh in meshes:
        materials.update(mesh.materials)

    blocks: list[ID] = list(meshes)
    for material in materials:
        if material is None:
            continue
        blocks.append(material)
        source = colour_source(material)
        if source is not None:
            blocks.append(source.image)
            blocks += [group.node_tree for group in source.groups if group.node_tree]
    return blocks


def remove_unused(blocks: Iterable[ID]) -> None:
    """Removes those of `blocks` that nothing uses, and then those that only they used."""
    remaining = set(blocks)
    while unused := {block for block in remaining if block.users == 0}:
        remaining -= unused
        bpy.data.batch_remove(list(unused))

    # Blender 4.2 counts an image twice when its material is copied, so there the count can stay above zero.
    if bpy.app.version >= (5,):
        return
    crops = [block for block in remaining if is_crop(block) and not block.use_fake_user]
    if crops:
        users_of = bpy.data.user_map(subset=crops)  # type: ignore[call-arg]
        bpy.data.batch_remove([image for image, users in users_of.items() if not users])
