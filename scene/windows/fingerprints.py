"""Short digests of a window as it was made, which later tell whether it is still so."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

import bpy
import numpy as np
from bpy.types import ID, Material, Node, NodeTree, Object, ShaderNodeGroup, ShaderNodeTexImage, bpy_struct

from ...core.util.arrays import Floats
from ..context import mesh_of
from ..custom_properties import properties_of
from ..mesh_arrays import read_array
from ..read.colour_source import colour_source
from .crop_materials import digest_of
from .history import DECIMALS, Entry, MaterialSettings
from .measuring import corners_in_building
from .placer import UV_MAP, Shape
from .properties import BUILDING_KEY, REJECTED

#: Properties that are no part of a window's state. The id and the key are bookkeeping. The score only steers the
#: Confidence slider, so whoever changes it wants the slider to act on it. Columns are numbered again when one is added.
_NOT_STATE = frozenset({"id", "score", "column", BUILDING_KEY, REJECTED})
_PLAIN_TYPES = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
#: A material's settings that belong to the interface, or that repeat another one in some versions of Blender only.
_NOT_MATERIAL_SETTINGS = frozenset(
    {
        "paint_active_slot",
        "paint_clone_slot",
        "preview_render_type",
        "use_preview_world",
        "use_nodes",
        "blend_method",
        "shadow_method",
        "show_transparent_back",
        "use_screen_refraction",
        "use_sss_translucency",
        # Blender 5 reads the same stored value the other way round.
        "use_backface_culling_lightprobe_volume",
    }
)
#: The key under which a material's description lists its nodes, links, custom properties and animation.
STRUCTURE = "structure"


def plain_value(value: object) -> object:
    """Returns the value of a property in Python's own types, with floats rounded so that every Blender agrees."""
    if isinstance(value, float):
        return round(value, DECIMALS)
    if isinstance(value, (str, int)) or value is None:
        return value
    if isinstance(value, ID):
        return value.name
    if isinstance(value, set):
        return sorted(value)
    if hasattr(value, "items"):
        return {key: plain_value(inner) for key, inner in value.items()}
    return [plain_value(inner) for inner in value]  # type: ignore[attr-defined]


def custom_properties(block: ID) -> dict[str, object]:
    """Returns a datablock's custom properties, without the empty groups that add-ons such as Cycles leave on it."""
    values = {name: plain_value(value) for name, value in properties_of(block).items()}
    return {name: value for name, value in values.items() if value != {}}


@cache
def setting_names(struct_type: type[bpy_struct], base_type: type[bpy_struct]) -> tuple[str, ...]:
    """Returns the names of the plain, writable settings that one of Blender's types adds to its base type."""
    inherited = set(base_type.bl_rna.properties.keys())
    names = []
    for setting in struct_type.bl_rna.properties:
        # Settings that other add-ons register come and go with those add-ons.
        is_blenders_own = not setting.is_runtime and setting.identifier not in inherited
        if is_blenders_own and setting.type in _PLAIN_TYPES and not setting.is_readonly:
            names.append(setting.identifier)
    return tuple(names)


def _node_settings(node: Node) -> Iterator[tuple[str, object]]:
    """Yields the name and the value of each setting and each input of a node."""
    yield "mute", node.mute
    for name in setting_names(type(node), Node):  # type: ignore[arg-type]
        yield name, getattr(node, name)
    for socket in node.inputs:
        if socket.enabled and hasattr(socket, "default_value"):
            yield f"inputs/{socket.identifier}", socket.default_value
    if node.type in ("RGB", "VALUE"):
        yield "value", node.outputs[0].default_value
    if isinstance(node, bpy.types.ShaderNodeValToRGB) and node.color_ramp:
        yield "ramp", [(stop.position, stop.color) for stop in node.color_ramp.elements]
    if isinstance(node, bpy.types.ShaderNodeRGBCurve) and node.mapping:
        for number, curve in enumerate(node.mapping.curves):
            yield f"curves/{number}", [point.location for point in curve.points]
    if isinstance(node, ShaderNodeTexImage) and node.image and node.image.colorspace_settings:
        yield "image", (node.image.colorspace_settings.name, node.image.alpha_mode)


def _describe_tree(tree: NodeTree, prefix: str, settings: dict[str, str], structure: list[str]) -> None:
    """Adds a node tree, and the groups within it, to a description."""
    if tree.animation_data:
        structure.append(f"{prefix}animated")
    for node in tree.nodes:
        path = f"{prefix}{node.name}/"
        structure.append(f"{path}{node.type}")
        for name, value in _node_settings(node):
            settings[path + name] = repr(plain_value(value))
        if isinstance(node, ShaderNodeGroup) and node.node_tree:
            _describe_tree(node.node_tree, path, settings, structure)
    for link in tree.links:
        ends = [
            f"{socket.node.name}/{socket.identifier}"
            for socket in (link.from_socket, link.to_socket)
            if socket and socket.node
        ]
        structure.append(f"{prefix}{'>'.join(ends)}/{link.is_muted}")


def describe_material(material: Material) -> dict[str, str]:
    """Returns every setting of a material and its nodes as text, by its path. Its name and image are left out."""
    settings = {}
    for name in setting_names(Material, ID):
        if name not in _NOT_MATERIAL_SETTINGS:
            settings[name] = repr(plain_value(getattr(material, name)))
    structure = [repr(custom_properties(material))]
    if material.animation_data:
        structure.append("animated")
    if material.node_tree:
        _describe_tree(material.node_tree, "", settings, structure)
    settings[STRUCTURE] = digest_of(repr(sorted(structure)).encode())
    return settings


def is_same_material(now: MaterialSettings, then: MaterialSettings) -> bool:
    """Returns whether two descriptions agree. Only shared settings count, as each Blender has its own."""
    return all(then.get(path, value) == value for path, value in now.items())


def _digest_of_state(properties: Mapping[str, object], face_count: int, edge_count: int, arrays: bytes) -> str:
    """Returns the digest that histories hold, so what goes into it must stay as it is."""
    counting = sorted(item for item in properties.items() if item[0] not in _NOT_STATE)
    return digest_of(repr((counting, face_count, edge_count)).encode() + arrays)


def state_digest(window: Object) -> str:
    """Returns a digest of a window's custom properties, faces and UVs."""
    mesh = mesh_of(window)
    arrays = read_array(mesh.loops, "vertex_index", np.int32).tobytes()
    for layer in mesh.uv_layers:
        arrays += layer.name.encode() + read_array(layer.uv, "vector", np.float32, 2).tobytes()
    return _digest_of_state(custom_properties(window), len(mesh.polygons), len(mesh.edges), arrays)


def _state_digest_to_be(properties: Mapping[str, object], shape: Shape) -> str:
    """Returns the `state_digest` that a window will have once it is made."""
    corner_count = len(shape.vertices)
    arrays = np.arange(corner_count, dtype=np.int32).tobytes()
    if len(shape.uvs):
        arrays += UV_MAP.encode() + shape.uvs.tobytes()
    return _digest_of_state(properties, 1, corner_count, arrays)


@dataclass(frozen=True)
class MaterialFingerprint:
    """A material's settings and image. Everything is empty for a window that has no material, or several."""

    settings: MaterialSettings
    digest: str
    #: Empty unless the image is packed, and has not been painted on since.
    image: str


class Fingerprinter:
    """Takes the fingerprints of windows during one operation. A shared material is gone over only once."""

    def __init__(self) -> None:
        self._by_material: dict[int, MaterialFingerprint] = {}
        #: The settings behind each digest that it has given out.
        self.materials: dict[str, MaterialSettings] = {}

    def material_of(self, window: Object) -> MaterialFingerprint:
        """Returns the fingerprint of a window's one material."""
        return self.of_material(only_material(window))

    def of_material(self, material: Material | None) -> MaterialFingerprint:
        """Returns a material's fingerprint."""
        if material is None:
            return MaterialFingerprint(settings={}, digest="", image="")
        if material.session_uid not in self._by_material:
            settings = describe_material(material)
            digest = digest_of(json.dumps(settings).encode())
            self.materials[digest] = settings
            fingerprint = MaterialFingerprint(settings=settings, digest=digest, image=_image_digest(material))
            self._by_material[material.session_uid] = fingerprint
        return self._by_material[material.session_uid]

    def entry_for(self, window: Object, building: Object) -> Entry:
        """Returns the history's entry for a window as it now is."""
        return _entry(corners_in_building(window, building), state_digest(window), self.material_of(window))


def entry_to_be(shape: Shape, properties: Mapping[str, object], material: MaterialFingerprint) -> Entry:
    """Returns the history's entry for a window that is yet to be made."""
    return _entry(shape.corners(), _state_digest_to_be(properties, shape), material)


def _entry(corners: Floats, state: str, material: MaterialFingerprint) -> Entry:
    return Entry(corners=corners.round(DECIMALS).tolist(), state=state, material=material.digest, image=material.image)


def only_material(window: Object) -> Material | None:
    """Returns a window's material, or None if it has none or several."""
    materials = mesh_of(window).materials
    return materials[0] if len(materials) == 1 else None


def _image_digest(material: Material) -> str:
    source = colour_source(material)
    image = source.image_node.image if source else None
    if image is None or image.packed_file is None or image.is_dirty:
        return ""
    return digest_of(image.packed_file.data)  # type: ignore[arg-type]
