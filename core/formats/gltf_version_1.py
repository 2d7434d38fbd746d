"""Rewrites the JSON of glTF 1.0, which older tilesets hold, as that of glTF 2.0."""

from .checked_json import JsonObject, MalformedError, array_of, count_in, entry_of, member, object_in
from .gltf_container import unreadable_extension_error

#: The things that version 1 lists by name, and version 2 by number.
_LISTS = ("accessors", "buffers", "bufferViews", "images", "materials", "meshes", "nodes", "samplers", "textures")
#: What files call the buffer that is a GLB's own body.
_BODY_NAMES = ("binary_glTF", "KHR_binary_glTF")
_QUANTIZED = "WEB3D_quantized_attributes"


class _Upgrade:
    """Turns the names in one model into numbers."""

    def __init__(self, old: JsonObject) -> None:
        self._old = old
        self._numbers = {key: {name: number for number, name in enumerate(object_in(old, key))} for key in _LISTS}
        self.new: JsonObject = {"asset": {"version": "2.0"}, "extensions": object_in(old, "extensions")}
        for key in _LISTS:
            self.new[key] = [dict(object_in(old, key, name)) for name in object_in(old, key)]

    def _number_of(self, key: str, name: object) -> int:
        """Returns the place of a named thing in its list."""
        if not isinstance(name, str) or name not in self._numbers[key]:
            raise MalformedError
        return self._numbers[key][name]

    def _renumber(self, entry: JsonObject, reference: str, key: str) -> None:
        """Replaces the name that an entry refers to by its number, if the entry has that reference."""
        if reference in entry:
            entry[reference] = self._number_of(key, entry[reference])

    def upgrade_buffers(self) -> None:
        """Gives each accessor that has a stride a view of its own, since version 2 keeps strides in views."""
        for name, buffer in zip(self._numbers["buffers"], self.new["buffers"], strict=True):
            if name in _BODY_NAMES:
                buffer.pop("uri", None)
        views = self.new["bufferViews"]
        for view in views:
            self._renumber(view, "buffer", "buffers")
        for accessor in self.new["accessors"]:
            self._renumber(accessor, "bufferView", "bufferViews")
            if stride := count_in(accessor, "byteStride"):
                views.append(entry_of(self.new, "bufferViews", accessor.get("bufferView")) | {"byteStride": stride})
                accessor["bufferView"] = len(views) - 1

    def upgrade_materials(self) -> None:
        """Makes each material's diffuse texture its base colour. Shaders are left behind."""
        for image in self.new["images"]:
            if embedded := object_in(image, "extensions", "KHR_binary_glTF"):
                image.clear()
                image.update(bufferView=embedded.get("bufferView"), mimeType=member(embedded, "mimeType", ""))
                self._renumber(image, "bufferView", "bufferViews")
        for texture in self.new["textures"]:
            self._renumber(texture, "source", "images")
            self._renumber(texture, "sampler", "samplers")
        for material in self.new["materials"]:
            texture_name = self._colour_texture_of(material)
            material.clear()
            material["pbrMetallicRoughness"] = {"metallicFactor": 0}
            if texture_name:
                colour = {"index": self._number_of("textures", texture_name)}
                material["pbrMetallicRoughness"]["baseColorTexture"] = colour

    def _colour_texture_of(self, material: JsonObject) -> str:
        """Returns the name of a material's diffuse texture, or else of its first; empty if it has none."""
        values = object_in(material, "values") | object_in(material, "extensions", "KHR_materials_common", "values")
        for value in [values.get("diffuse"), *values.values()]:
            if isinstance(value, str) and value in self._numbers["textures"]:
                return value
        return ""

    def upgrade_meshes(self) -> None:
        """Renumbers what the primitives refer to."""
        for mesh in self.new["meshes"]:
            for primitive in array_of(dict, mesh, "primitives"):
                self._renumber(primitive, "indices", "accessors")
                self._renumber(primitive, "material", "materials")
                attributes = object_in(primitive, "attributes")
                for name in attributes:
                    self._renumber(attributes, name, "accessors")

    def upgrade_scene(self) -> None:
        """Gives a node a child for each of its meshes, since version 2 allows it only one."""
        nodes = self.new["nodes"]
        for node in list(nodes):
            node["children"] = [self._number_of("nodes", name) for name in array_of(str, node, "children")]
            for name in array_of(str, node, "meshes"):
                node["children"].append(len(nodes))
                nodes.append({"name": name, "mesh": self._number_of("meshes", name)})
            for key in ("meshes", "camera", "skin"):
                node.pop(key, None)
        scenes = object_in(self._old, "scenes")
        scene = object_in(scenes, member(self._old, "scene", next(iter(scenes), "")))
        self.new["scenes"] = [{"nodes": [self._number_of("nodes", name) for name in array_of(str, scene, "nodes")]}]


def upgraded(model: JsonObject) -> JsonObject:
    """Returns a model of version 1 as version 2, with its geometry and its colour textures."""
    if _QUANTIZED in array_of(str, model, "extensionsUsed"):
        raise unreadable_extension_error(_QUANTIZED)
    upgrade = _Upgrade(model)
    upgrade.upgrade_buffers()
    upgrade.upgrade_materials()
    upgrade.upgrade_meshes()
    upgrade.upgrade_scene()
    return upgrade.new
