"""Makes objects of the buildings in a CityGML or CityJSON file."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.formats.exchange import load_buildings
from ...core.model import Building, Texture
from ...core.settings import Settings
from ...core.util.steps import Steps
from .. import engine
from ..read.coordinates import FULL_NAME, far_origin, shift_in_scene, unit_scale
from ..windows.crop_materials import plain_material, remove_unused

#: A building's custom property: its file, and where its own origin lies in that file's metres.
SOURCE = "_windowsmith_city"
FORMAT = 1


def _mesh(building: Building, centre: Any, kinds: list[str], materials: dict[Texture, Any]) -> Any:
    mesh = bpy.data.meshes.new(building.name)
    mesh.from_pydata((building.vertices - centre).tolist(), [], building.triangles.tolist())
    mesh.uv_layers.new(name="UVMap").uv.foreach_set("vector", building.uvs.astype(np.float32).ravel())
    for texture in building.textures:
        if texture not in materials:
            image = bpy.data.images.new(texture.path.name, 1, 1)
            image.source, image.filepath = "FILE", str(texture.path)
            materials[texture] = plain_material(texture.path.stem, image, texture.extension)
        mesh.materials.append(materials[texture])
    if (building.texture_of < 0).any():
        mesh.materials.append(None)
    mesh.polygons.foreach_set("material_index", (building.texture_of % len(mesh.materials)).astype(np.int32))
    names, numbers = np.unique(kinds, return_inverse=True)
    mesh.attributes.new("surface_type", "INT", "FACE").data.foreach_set("value", numbers.astype(np.int32))
    mesh["surface_types"] = ",".join(names)
    mesh.validate()
    return mesh


def _as_property(value: object) -> object:
    is_plain = isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**31)
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def import_city(path: Path) -> Steps[list[Any]]:
    """Each building has its origin at its own foot, so that none is rounded however wide the city."""
    with engine.job([], Settings()) as job:
        listed = yield from job.run("read_city", 0, 0.7, path=str(path))
        buildings = load_buildings(job.folder)
    first = next(building.vertices[0] for building in buildings if len(building.vertices))
    materials: dict[Texture, Any] = {}
    objects: dict[str, Any] = {}
    centres = {}
    try:
        for number, (building, details) in enumerate(zip(buildings, listed, strict=True)):
            has_shape = len(building.triangles) > 0
            centre = centres[building.name] = np.floor(building.vertices.min(axis=0) if has_shape else first)
            mesh = _mesh(building, centre, details["kinds"], materials) if has_shape else None
            obj = objects[building.name] = bpy.data.objects.new(building.name, mesh)
            for name, value in details["attributes"].items():
                obj[name.encode()[:63].decode(errors="ignore").lstrip("_") or "attribute"] = _as_property(value)
            obj[FULL_NAME] = building.name
            obj[SOURCE] = json.dumps({"format": FORMAT, "file": str(path), "origin": centre.tolist()})
            if parent := objects.get(details["parent"]):
                obj.parent, obj.location = parent, centre - centres[details["parent"]]
            yield 0.7 + 0.3 * number / len(buildings), "Making buildings", False
        origin = far_origin(first)
        shift = shift_in_scene(origin, is_first=not bpy.context.scene.objects) - origin
        for name, obj in objects.items():
            if not obj.parent:
                obj.location, obj.scale = (centres[name] + shift) / unit_scale(), (1 / unit_scale(),) * 3
            bpy.context.collection.objects.link(obj)
    finally:
        remove_unused([*objects.values(), *(obj.data for obj in objects.values() if obj.data), *materials.values()])
    bpy.context.view_layer.update()
    return list(objects.values())
