"""Gives copied meshes materials of their own, which show the export's image files and point to no others."""

from collections.abc import Mapping

import numpy as np
from bpy.types import (
    Image,
    Material,
    Mesh,
    Node,
    NodeTree,
    ShaderNodeGroup,
    ShaderNodeTexEnvironment,
    ShaderNodeTexImage,
)

from ...core.util.arrays import Bools, Floats
from ..mesh_arrays import read_array, write_uvs
from ..read.colour_source import ColourSource, colour_source
from ..read.faces import face_slots, read_uvs
from ..read.shown_images import shown_image_nodes
from ..read.udim import FIRST_TILE, face_tiles
from ..windows.crop_materials import plain_material, principled, with_image
from .copies import Copies
from .textures import TextureWriter

_ImageNode = ShaderNodeTexImage | ShaderNodeTexEnvironment


def _is_direct(source: ColourSource) -> bool:
    """Returns whether a colour image goes straight into a Principled BSDF."""
    image_node: Node = source.image_node
    links = image_node.outputs[0].links or ()
    targets = [link.to_socket.identifier for link in links if link.to_socket]
    return not source.groups and "Base Color" in targets


def _is_plain(source: ColourSource, mesh: Mesh) -> bool:
    """Returns whether FBX can say it: the image goes straight into the shader, by the first UV map as it is."""
    is_unmapped = source.uv_layer(mesh) == mesh.uv_layers[0] and np.allclose(source.mapping, np.eye(3, 2))
    return _is_direct(source) and is_unmapped and source.image.source != "TILED"


def _holds_images(tree: NodeTree) -> bool:
    """Returns whether a node tree, or any group inside it, has an image node."""
    for node in tree.nodes:
        if isinstance(node, _ImageNode):
            return True
        if isinstance(node, ShaderNodeGroup) and node.node_tree and _holds_images(node.node_tree):
            return True
    return False


def set_inputs(material: Material, values: Mapping[str, float]) -> None:
    """Sets inputs of a material's Principled BSDF, by their names."""
    inputs = principled(material).inputs
    for name, value in values.items():
        inputs[name].default_value = value  # type: ignore[attr-defined]


class MaterialCopier:
    """Makes the materials of one export, each once.

    Args:
        copies: Takes note of everything that is made.
        textures: Writes the images.
        plain_only: Whether the format knows only plain textured materials. Any other is then reduced to its colour
            image, and its mapping is baked into the UVs.
    """

    def __init__(self, copies: Copies, textures: TextureWriter, *, plain_only: bool) -> None:
        self.textures = textures
        self._copies = copies
        self._plain_only = plain_only
        self._whole_copies: dict[Material, Material] = {}
        self._plain_copies: dict[tuple[Material, int], Material] = {}
        self._made: set[Material] = set()

    def register(self, material: Material) -> Material:
        """Notes that a material was made for the export, and needs no copy. Returns it."""
        self._made.add(self._copies.track(material))
        return material

    def has_made(self, material: Material) -> bool:
        """Returns whether a material is one of the export's own."""
        return material in self._made

    def page_material(self, name: str, page: Image, original: Material) -> Material:
        """Returns a material that is shaded like a window's, and shows a written page of crops."""
        material = self.register(with_image(original, page))
        source = colour_source(material)
        assert source is not None
        for group in source.groups:
            assert group.node_tree is not None
            self._copies.track(group.node_tree)
        if self._plain_only and not _is_direct(source):
            material = self.register(plain_material(name, page, "EXTEND"))
        else:
            self._redirect_images(material)
        material.name = name
        return material

    def replace_materials(self, mesh: Mesh) -> None:
        """Replaces each of a copied mesh's materials by its copy, and empties the slots that no face uses."""
        originals = list(mesh.materials)
        if all(material is None or material in self._made for material in originals):
            return
        slots = face_slots(mesh)
        used_slots = set(slots.tolist()) if len(originals) > 1 else {0}
        # Baking may add slots, which must not catch the faces that point past the last one.
        mesh.polygons.foreach_set("material_index", slots)
        for slot, material in enumerate(originals):
            if slot not in used_slots or not mesh.polygons:
                mesh.materials[slot] = None
            elif material is not None and material not in self._made:
                source = colour_source(material) if mesh.uv_layers else None
                if source is not None and self._must_bake(source, mesh):
                    self._bake(mesh, slot, material, source)
                else:
                    mesh.materials[slot] = self._whole_copy(material)

    def _must_bake(self, source: ColourSource, mesh: Mesh) -> bool:
        """Returns whether the format cannot describe a material. None of the formats knows UDIM tiles."""
        return source.image.source == "TILED" or (self._plain_only and not _is_plain(source, mesh))

    def _whole_copy(self, material: Material) -> Material:
        """Returns a copy with all of a material's nodes."""
        if material not in self._whole_copies:
            name = self._copies.borrow_name(material)
            copy = self.register(material.copy())
            copy.name = name
            self._redirect_images(copy)
            self._whole_copies[material] = copy
        return self._whole_copies[material]

    def _redirect_images(self, copy: Material) -> None:
        """Points a copied material's shown image nodes at written files, and empties the others."""
        shown = {path.node.image for path in shown_image_nodes(copy) if isinstance(path.node, ShaderNodeTexImage)}
        trees: list[NodeTree] = [copy.node_tree] if copy.node_tree else []
        while trees:
            for node in trees.pop().nodes:
                if isinstance(node, _ImageNode) and node.image and node.image not in self.textures.written:
                    node.image = self.textures.copy_of(node.image) if node.image in shown else None
                elif isinstance(node, ShaderNodeGroup) and node.node_tree and _holds_images(node.node_tree):
                    # The group is shared with the original, which must stay as it is.
                    node.node_tree = self._copies.track(node.node_tree.copy())
                    trees.append(node.node_tree)

    def _plain_copy(self, material: Material, source: ColourSource, tile: int) -> Material:
        """Returns a plain material that shows a material's colour image, or one UDIM tile of it."""
        if (material, tile) not in self._plain_copies:
            name = self._copies.borrow_name(material)
            if tile != FIRST_TILE:
                name = f"{name}_{tile}"
            image = self.textures.copy_of(source.image, tile)
            self._plain_copies[material, tile] = self.register(plain_material(name, image, source.image_node.extension))
        return self._plain_copies[material, tile]

    def _bake(self, mesh: Mesh, slot: int, material: Material, source: ColourSource) -> None:
        """Gives one slot's faces plain materials, and in the first UV map the UVs that their image was read with."""
        is_chosen = face_slots(mesh) == slot
        corner_counts = read_array(mesh.polygons, "loop_total", np.int32)
        uvs = source.to_image(read_uvs(source.uv_layer(mesh)))
        if source.image.source == "TILED":
            tile_corners = self._split_by_tile(mesh, is_chosen, uvs, material, source)
            uvs -= np.repeat(tile_corners, corner_counts, axis=0)
        else:
            mesh.materials[slot] = self._plain_copy(material, source, FIRST_TILE)
        first_layer = mesh.uv_layers[0]
        is_chosen_corner = np.repeat(is_chosen, corner_counts)
        write_uvs(mesh, first_layer, np.where(is_chosen_corner[:, None], uvs, read_uvs(first_layer)))

    def _split_by_tile(
        self, mesh: Mesh, is_chosen: Bools, uvs: Floats, material: Material, source: ColourSource
    ) -> Floats:
        """Gives the faces of one slot a slot for each UDIM tile that they lie on. Returns each face's tile corner."""
        slots = face_slots(mesh)
        tiles, tile_corners = face_tiles(mesh, uvs)
        first_tile, *other_tiles = np.unique(tiles[is_chosen]).tolist()
        mesh.materials[int(slots[is_chosen][0])] = self._plain_copy(material, source, first_tile)
        for tile in other_tiles:
            slots[is_chosen & (tiles == tile)] = len(mesh.materials)
            mesh.materials.append(self._plain_copy(material, source, tile))
        mesh.polygons.foreach_set("material_index", slots)
        return tile_corners
