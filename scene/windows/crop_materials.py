"""Window materials: the wall's own material with a crop in place of its image, so both render alike."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

from ..read.colour_source import colour_source
from ..read.images import keeps_its_colour_space

#: Nodes that read data which only the wall's mesh has, or that need the wall's UVs.
_WALL_ONLY = ("TEX_IMAGE", "NORMAL_MAP", "VERTEX_COLOR", "ATTRIBUTE")
DIGEST = 12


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
    return hashlib.sha256(repr(described).encode()).hexdigest()[:DIGEST]


def image_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST]


def packed_image(path: Path, name: str) -> Any:
    data = path.read_bytes()
    image = bpy.data.images.new(name, 1, 1)
    image.filepath_raw = f"//textures/{image.name}.png"
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    return image


def with_image(material: Any, image: Any) -> Any:
    """A copy that shows `image` in place of its colour image, and is named after it."""
    material = material.copy()
    material.name, tree, source = image.name, material.node_tree, colour_source(material)
    assert source
    for step in [node.name for node in source.nodes]:
        node = tree.nodes[step]
        if node.type == "GROUP":
            # The group is shared with the original, which must stay as it is.
            tree = node.node_tree = node.node_tree.copy()
    if keeps_its_colour_space(node.image):
        image.colorspace_settings.name = node.image.colorspace_settings.name
    node.image, node.extension = image, "EXTEND"
    for link in node.inputs["Vector"].links:
        tree.links.remove(link)
    return material


def crop_material(wall_material: Any, image: Any) -> Any:
    material = with_image(wall_material, image)
    source = colour_source(material)
    assert source
    for node in source.nodes:
        for other in list(node.id_data.nodes):
            if other.type in _WALL_ONLY and other != node:
                _remove(node.id_data, other)
    return material


def principled(material: Any) -> Any:
    return next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")


def plain_material(name: str, image: Any, extension: str = "REPEAT") -> Any:
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    inputs = principled(material).inputs
    inputs["Roughness"].default_value = 0.9
    if image:
        node = material.node_tree.nodes.new("ShaderNodeTexImage")
        node.image, node.extension, node.location = image, extension, (-400, 300)
        material.node_tree.links.new(node.outputs[0], inputs["Base Color"])
    return material


def is_crop(block: Any) -> bool:
    is_packed = isinstance(block, bpy.types.Image) and block.packed_file
    return bool(is_packed and re.search(r"textures[/\\](windows?|door)_[\d.]+png$", block.filepath_raw))


class MaterialDigests:
    """Digests of windows' materials and images. Atlas pages are shared, so each is worked out once."""

    def __init__(self) -> None:
        self._known: dict[int, str] = {}

    def of(self, mesh: Any) -> str:
        material = mesh.materials[0] if len(mesh.materials) == 1 else None
        if material is None:
            return ""
        if material.session_uid not in self._known:
            source = colour_source(material)
            image: Any = source and source.image_node.image
            intact = image and image.packed_file and not image.is_dirty
            self._known[material.session_uid] = (
                shading_digest(material) + image_digest(image.packed_file.data) if intact else ""
            )
        return self._known[material.session_uid]


def is_crop_intact(mesh: Any, recorded_look: str, looks: MaterialDigests) -> bool:
    """Whether a window shows a crop of ours that the user has not painted on."""
    source = colour_source(mesh.materials[0]) if looks.of(mesh) else None
    is_ours = source is not None and is_crop(source.image_node.image)
    return is_ours and (not recorded_look or looks.of(mesh)[DIGEST:] == recorded_look[DIGEST:])


def _remove(tree: Any, node: Any) -> None:
    """A colour that multiplied the texture becomes white; any other input falls back to its own value."""
    for link in (link for output in node.outputs for link in output.links):
        if link.to_socket.type == "RGBA" and getattr(link.to_node, "blend_type", "") == "MULTIPLY":
            link.to_socket.default_value = (1, 1, 1, 1)
    tree.nodes.remove(node)


def belongings(meshes: Iterable[Any]) -> list[Any]:
    """Windows' meshes, and then what they use: materials, their node groups and their images."""
    found = list(meshes)
    for material in {material for mesh in found for material in mesh.materials if material}:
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
    # Blender 4.2 counts an image twice when its material is copied, so there the count can stay above zero.
    if bpy.app.version < (5,) and (crops := [b for b in remaining if is_crop(b) and not b.use_fake_user]):
        bpy.data.batch_remove([image for image, users in bpy.data.user_map(subset=crops).items() if not users])
