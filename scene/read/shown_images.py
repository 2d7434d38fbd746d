"""Finds the images that surfaces really show, which are the only ones that an export may hold.

A model can also point to files from unlinked nodes, unused materials and UDIM tiles on which no face lies.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Node, Object, ShaderNodeGroup, ShaderNodeTexImage

from ...core.formats.image_files import outside_image_warnings
from ...core.formats.image_headers import read_header
from ...core.util.arrays import Bools
from ..context import mesh_of
from ..mesh_arrays import render_uv_map
from .colour_source import colour_source
from .faces import face_slots, read_uvs, slot_material
from .images import image_path, is_on_disk
from .node_links import NodePath, feed_of, output_node
from .udim import FIRST_TILE, face_tiles

#: An image's custom property: the folder of the model that it was imported with, as bytes, which hold any name.
MODEL_FOLDER = "_windowsmith_model_folder"
#: Blender keeps a glTF material's occlusion map on an unconnected group node, whose tree has one of these names.
_GLTF_OUTPUT_GROUPS = ("glTF Material Output", "glTF Settings")


def shown_image_nodes(material: Material) -> list[NodePath]:
    """Returns the image nodes from which an unbroken chain of links leads to the material's output."""
    output = output_node(material)
    if output is None or material.node_tree is None:
        return []
    outputs = [output, *(node for node in material.node_tree.nodes if _is_gltf_output(node))]
    pending = [NodePath((), node) for node in outputs]
    seen = set(pending)
    found = []
    while pending:
        path = pending.pop()
        if isinstance(path.node, ShaderNodeTexImage) and path.node.image and not path.node.mute:
            found.append(path)
        for socket in path.node.inputs:
            feed = feed_of(socket, path.groups) if socket.is_linked and socket.enabled else None
            if feed and feed.path not in seen:
                seen.add(feed.path)
                pending.append(feed.path)
    return found


def _is_gltf_output(node: Node) -> bool:
    """Returns whether the glTF exporter reads a node's inputs as it does those of the Material Output."""
    tree = node.node_tree if isinstance(node, ShaderNodeGroup) else None
    return tree is not None and tree.name.startswith(_GLTF_OUTPUT_GROUPS)


def shown_tiles_on_disk(objects: Iterable[Object]) -> dict[Image, set[int]]:
    """Returns the unpacked images that the faces of mesh objects show, each with its shown UDIM tiles.

    An image without tiles has only `FIRST_TILE`. Whether the files exist, and what they are, is not looked at.
    """
    tiles: dict[Image, set[int]] = defaultdict(set)
    on_disk = {image for image in bpy.data.images if is_on_disk(image)}
    if not on_disk:
        return {}
    depsgraph = bpy.context.evaluated_depsgraph_get()

    @cache
    def images_of(material: Material) -> set[Image]:
        nodes = material.node_tree.nodes if material.node_tree else ()
        # Each of thousands of windows may have a material with just a packed crop, and following links is slow.
        if not any(isinstance(node, ShaderNodeGroup) or getattr(node, "image", None) in on_disk for node in nodes):
            return set()
        return on_disk.intersection(getattr(path.node, "image", None) for path in shown_image_nodes(material))

    for obj in objects:
        mesh = mesh_of(obj.evaluated_get(depsgraph) if obj.modifiers else obj)
        slots = face_slots(mesh)
        for slot in np.unique(slots).tolist():
            material = slot_material(obj, mesh, slot)
            if material is None:
                continue
            for image in images_of(material):
                is_tiled = image.source == "TILED"
                tiles[image] |= _tiles_under(mesh, slots == slot, material) if is_tiled else {FIRST_TILE}
    return dict(tiles)


def _tiles_under(mesh: Mesh, is_chosen: Bools, material: Material) -> set[int]:
    """Returns the UDIM tiles on which the chosen faces lie. All of a material's maps are taken to share its UVs."""
    if not mesh.uv_layers:
        return {FIRST_TILE}
    source = colour_source(material)
    uvs = source.to_image(read_uvs(source.uv_layer(mesh))) if source else read_uvs(render_uv_map(mesh))
    numbers, _ = face_tiles(mesh, uvs)
    return set(numbers[is_chosen].tolist())


def shown_files(objects: Iterable[Object]) -> list[Path]:
    """Returns the files of all the images and tiles that mesh objects show, missing ones too."""
    files = []
    for image, tiles in shown_tiles_on_disk(objects).items():
        files += [image_path(image, tile) for tile in sorted(tiles)]
    return files


def name_outside_images(objects: Iterable[Object]) -> list[str]:
    """Returns warnings that name the images which mesh objects show from outside their model's folder.

    That is the folder from which Windowsmith imported the model, or else the folder of the .blend file.
    """
    blend_folder = str(Path(bpy.data.filepath).parent) if bpy.data.filepath else ""
    files_by_folder: dict[str, list[Path]] = defaultdict(list)
    for image, tiles in shown_tiles_on_disk(objects).items():
        files = [image_path(image, tile) for tile in tiles]
        stored = image.get(MODEL_FOLDER)  # type: ignore[func-returns-value]
        folder = os.fsdecode(stored) if isinstance(stored, bytes) else blend_folder
        files_by_folder[folder] += [file for file in files if read_header(file)]
    warnings = []
    for folder, files in files_by_folder.items():
        if folder:
            warnings += outside_image_warnings(Path(folder), files)
    return warnings
