"""Makes objects of the buildings in a CityGML or CityJSON file."""

import json
import os
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh, Object, ShaderNodeTexImage

from ...core.engine.tasks.city import CityMesh, ReadCity
from ...core.formats.city_link import CityLink
from ...core.formats.names import property_names
from ...core.model import Texture
from ...core.util.arrays import Floats
from ...core.util.names import valid_text
from ...core.util.steps import Step, Steps, run_blocking
from ...core.util.unpacked import archive_holding
from .. import engine
from ..context import current_scene, current_view_layer
from ..mesh_arrays import attribute_values, write_uvs
from ..read.coordinates import FULL_NAME, ORIGIN, far_origin, shift_in_scene, unit_scale
from ..read.mesh import BATCH_IDS
from ..read.shown_images import MODEL_FOLDER
from ..surface_ids import store_surface_ids
from ..windows.crop_materials import plain_material, remove_unused
from ..windows.origins import CITY_LINK, mark_imported
from ..windows.properties import MARK

#: The share of the import that reading the file takes.
READING = 0.7
#: Blender's integer properties have 32 bits.
_INTEGER_LIMIT = 2**31


class _Materials:
    """One material for each of a city's textures.

    Blender goes over all its materials whenever a node or an image's source changes, and a city has thousands. So each
    image and each material is a copy of an earlier one, in which as little as possible is changed.
    """

    def __init__(self, model_folder: Path) -> None:
        self._model_folder = model_folder
        self.made: dict[Texture, Material] = {}
        self._first_image: Image | None = None
        #: By the way in which its image is extended.
        self._first_materials: dict[str, Material] = {}

    def showing(self, texture: Texture) -> Material:
        """Returns a texture's material. Its image is read only when Blender needs the pixels."""
        if texture not in self.made:
            self.made[texture] = self._new_material(texture, self._new_image(texture.path))
        return self.made[texture]

    def _new_image(self, path: Path) -> Image:
        """Returns an image that stands for a file."""
        name = valid_text(path.name)
        if self._first_image is None:
            image = self._first_image = bpy.data.images.new(name, 1, 1)
            image.source = "FILE"
            image[MODEL_FOLDER] = valid_text(str(self._model_folder))
        else:
            image = self._first_image.copy()
            image.name = name
        image.filepath_raw = os.fsencode(path)  # type: ignore[assignment]  # As bytes, it need not be UTF-8.
        return image

    def _new_material(self, texture: Texture, image: Image) -> Material:
        """Returns a plain material that shows an image."""
        name = valid_text(texture.path.stem)
        if texture.extension not in self._first_materials:
            self._first_materials[texture.extension] = plain_material(name, image, texture.extension)
            return self._first_materials[texture.extension]
        material = self._first_materials[texture.extension].copy()
        material.name = name
        assert material.node_tree is not None
        [node] = (node for node in material.node_tree.nodes if isinstance(node, ShaderNodeTexImage))
        node.image = image
        return material


def _new_mesh(city_mesh: CityMesh, origin: Floats, materials: _Materials) -> Mesh:
    """Returns a building's mesh around a point of the frame, with its textures and its surfaces' types."""
    building = city_mesh.building
    mesh = bpy.data.meshes.new(building.name)
    mesh.from_pydata((building.vertices - origin).tolist(), [], building.triangles.tolist())
    write_uvs(mesh, mesh.uv_layers.new(name="UVMap"), building.uvs.reshape(-1, 2))
    for texture in building.textures:
        mesh.materials.append(materials.showing(texture))
    if (building.texture_of < 0).any():
        mesh.materials.append(None)
    slots = np.where(building.texture_of < 0, len(building.textures), building.texture_of)
    mesh.polygons.foreach_set("material_index", slots.astype(np.int32))

    if city_mesh.surface_types:
        type_names, type_numbers = np.unique(city_mesh.surface_types, return_inverse=True)
        mesh.attributes.new("surface_type", "INT", "FACE")
        attribute_values(mesh, "surface_type").foreach_set("value", type_numbers.astype(np.int32))
        mesh["surface_types"] = ",".join(type_names)
    store_surface_ids(mesh, city_mesh.surface_ids)
    # One batch id for all: the file says that this is one building, however many separate structures it has.
    mesh.attributes.new(BATCH_IDS[0], "INT", "POINT")
    mesh.validate()
    return mesh


def _as_property(value: object) -> object:
    """Returns an attribute's value as a custom property can hold it: as it is, or else as JSON."""
    if isinstance(value, str | float) or (isinstance(value, int) and abs(value) < _INTEGER_LIMIT):
        return value
    return json.dumps(value, ensure_ascii=False)


def _new_object(city_mesh: CityMesh, origin: Floats, link: CityLink | None, materials: _Materials) -> Object:
    """Returns a building's object, which is in no collection yet. One without a shape is an Empty."""
    building = city_mesh.building
    mesh = _new_mesh(city_mesh, origin, materials) if len(building.triangles) else None
    obj = bpy.data.objects.new(building.name, mesh)
    for name, property_name in property_names(city_mesh.attributes, reserved=(FULL_NAME, MARK)).items():
        obj[property_name] = _as_property(city_mesh.attributes[name])
    obj[FULL_NAME] = building.name
    if link:
        obj[CITY_LINK] = replace(link, origin=origin.tolist()).to_text()
    if mesh:
        mark_imported(obj)
    return obj


def _add_to_scene(objects: dict[str, Object], origins: dict[str, Floats], first_point: Floats) -> None:
    """Links the buildings, placed so that they meet what was imported before. A part is placed by its parent."""
    taken_off = far_origin(first_point)
    shift = shift_in_scene(taken_off, is_first=not current_scene().objects) - taken_off
    collection = bpy.context.collection or current_scene().collection
    for name, obj in objects.items():
        if not obj.parent:
            obj.location = ((origins[name] + shift) / unit_scale()).tolist()
            obj.scale = [1 / unit_scale()] * 3
        collection.objects.link(obj)


def import_city(path: Path, up: str = "auto", unit: str = "auto", theme: str = "") -> Steps[list[Object]]:
    """Adds an object for each building and part, upright and in true metres, and returns them.

    Each has its origin at its own foot, so that none is rounded however wide the city.

    Args:
        path: An absolute one, since the buildings keep it for their export.
        up, unit, theme: Those of the settings.
    """
    city_meshes = yield from engine.run(ReadCity(path, up, unit, theme), 0, READING)
    link = CityLink(file=archive_holding(path) or path, origin=[], up=up, unit=unit, theme=theme)
    return (yield from add_buildings(city_meshes, path.parent, link))


def add_buildings(city_meshes: list[CityMesh], model_folder: Path, link: CityLink | None) -> Steps[list[Object]]:
    """Adds an object for each mesh, and returns them.

    Args:
        link: The city model that their export adds to, if there is one. Each gets it with its own origin.
    """
    first_point = next(mesh.building.vertices[0] for mesh in city_meshes if len(mesh.building.vertices))
    materials = _Materials(model_folder)
    objects: dict[str, Object] = {}
    origins: dict[str, Floats] = {}
    try:
        for number, city_mesh in enumerate(city_meshes):
            name = city_mesh.building.name
            vertices = city_mesh.building.vertices
            origins[name] = np.floor(vertices.min(axis=0) if len(vertices) else first_point)
            objects[name] = _new_object(city_mesh, origins[name], link, materials)
            if city_mesh.parent in objects:
                objects[name].parent = objects[city_mesh.parent]
                objects[name].location = (origins[name] - origins[city_mesh.parent]).tolist()
            yield Step(READING + (1 - READING) * number / len(city_meshes), "Making buildings")
        _add_to_scene(objects, origins, first_point)
    finally:
        # After a cancelled import nothing is in the scene, so all of it goes.
        meshes = [obj.data for obj in objects.values() if obj.data]
        remove_unused([*objects.values(), *meshes, *materials.made.values()])
    current_view_layer().update()
    return list(objects.values())


def open_city_model(path: Path, origin: list[float] | None, up: str, unit: str, theme: str) -> list[Object]:
    """Replaces the open file by a city model, and returns its meshes.

    Args:
        origin: The point of the frame to put at the scene's origin, if the city lies near it.
    """
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if origin and any(origin):
        current_scene()[ORIGIN] = origin
    objects = run_blocking(import_city(path.absolute(), up, unit, theme))
    return [obj for obj in objects if obj.type == "MESH"]
