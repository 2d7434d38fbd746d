"""Copies the scene's hierarchy with Y up, in metres, and with every rotation and scale baked into the meshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.limits import FAR
from ...core.settings import ExportSettings
from ...core.shapes.outlines import transformed, translation
from ...core.util.arrays import Floats
from ..read.coordinates import ORIGIN, scene_origin, scene_to_metres, stored_pose
from ..windows.objects import rings_of, windows_by_building
from .atlas import glaze, repack
from .copies import Copies
from .openings import cut_openings
from .textures import Textures

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@dataclass
class _Node:
    name: str
    properties: dict[str, Any]
    mesh: Any
    #: In the export's world. Only a window's holds a rotation.
    matrix: Floats
    parent: "_Node | None"


def _properties(obj: Any) -> dict[str, Any]:
    """Those that Blender's own panel would show."""
    plain = ((key, value.to_list() if hasattr(value, "to_list") else value) for key, value in obj.items())
    return {key: value for key, value in plain if key[:1] != "_" and isinstance(value, str | int | float | list)}


class Stage:
    def __init__(self, copies: Copies, settings: ExportSettings, origin: Floats) -> None:
        self._copies, self._settings, self._origin = copies, settings, origin
        self._depsgraph = bpy.context.evaluated_depsgraph_get()
        self._nodes: dict[Any, _Node] = {}
        self._windows: dict[Any, list[Any]] = {}

    def _mesh(self, obj: Any, matrix: Floats) -> Any:
        if obj.modifiers or obj.data.shape_keys:
            mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(self._depsgraph))
        else:
            mesh = obj.data.copy()
        self._copies.keep(mesh)
        for number, slot in enumerate(obj.material_slots):
            if slot.link == "OBJECT" and number < len(mesh.materials):
                mesh.materials[number] = slot.material
        mesh.transform(Matrix(matrix.tolist()))
        if np.linalg.det(matrix) < 0:
            mesh.flip_normals()
            if mesh.has_custom_normals:
                mesh.normals_split_custom_set([(0, 0, 0)] * len(mesh.loops))
        return mesh

    def add(self, meshes: Sequence[Any]) -> None:
        """With their accepted windows, and with empties for whatever else lies above them."""
        windows_of, wanted = windows_by_building(), set(meshes)
        for obj in sorted(meshes, key=lambda obj: obj not in windows_of):
            to_export = Y_UP @ scene_to_metres(stored_pose(obj)) @ translation(scene_origin() - self._origin)
            self._node(obj, to_export, wanted, windows_of)

    def _node(self, obj: Any, to_export: Floats, wanted: set[Any], windows_of: dict[Any, list[Any]]) -> _Node:
        parent = obj.parent and self._node(obj.parent, to_export, wanted, windows_of)
        if obj not in self._nodes:
            world, mesh = to_export @ np.array(obj.matrix_world, dtype=float), None
            middle = transformed(world, np.mean(obj.bound_box, axis=0)).round() if obj in wanted else np.zeros(3)
            # An origin that lies far from its mesh would cost the vertices their precision.
            place = translation(world[:3, 3] if abs(world[:3, 3] - middle).max() < FAR else middle)
            if obj in wanted:
                mesh = self._mesh(obj, np.linalg.inv(place) @ world)
            node = self._nodes[obj] = _Node(self._copies.name_of(obj), _properties(obj), mesh, place, parent)
            if mesh:
                self._add_windows(obj, node, world, [w for w in windows_of.get(obj, ()) if w.data.polygons])
        return self._nodes[obj]

    def _add_windows(self, building: Any, node: _Node, world: Floats, windows: list[Any]) -> None:
        holes, settings, rings = [], self._settings, rings_of(windows, Y_UP.T @ world)
        places = np.tile(np.eye(4), (len(windows), 1, 1))
        places[:, :3, :3], places[:, :3, 3] = rings.axes().swapaxes(1, 2), np.mean(rings.bounds(rings.points), axis=0)
        places, outlines = Y_UP @ places, rings.split(transformed(Y_UP, rings.points))
        for obj, outline, place, to_place in zip(windows, outlines, places, np.linalg.inv(places) @ world, strict=True):
            mesh = self._mesh(obj, to_place @ np.array(obj.matrix_parent_inverse @ obj.matrix_basis, dtype=float))
            if settings.openings:
                holes.append(outline - node.matrix[:3, 3] - place[:3, 2] * obj.get("offset", 0))
                place[:3, 3] -= place[:3, 2] * (obj.get("offset", 0) + settings.recess)
            self._nodes[obj] = _Node(self._copies.name_of(obj), _properties(obj), mesh, place, node)
        if windows:
            self._windows[building] = windows
        if holes:
            cut_openings(node.mesh, holes, settings.recess)

    def dress(self, textures: Textures, *, simplify: bool) -> None:
        meshes = {self._nodes[obj].name: self._nodes[obj].mesh for own in self._windows.values() for obj in own}
        if self._settings.materials == "glass":
            glaze(meshes, textures)
        else:
            repack(meshes, self._copies, textures, share=self._settings.materials == "atlas", simplify=simplify)
        for node in self._nodes.values():
            if node.mesh:
                textures.dress(node.mesh, simplify=simplify)

    def _join(self, building: Any) -> None:
        parent, nodes = self._nodes[building], [self._nodes.pop(obj) for obj in self._windows[building]]
        mesh, shape, slots = (
            self._copies.keep(bpy.data.meshes.new(f"{parent.name}_windows")),
            bmesh.new(),
            dict[Any, int](),
        )
        for node in nodes:
            node.mesh.transform(Matrix((np.linalg.inv(parent.matrix) @ node.matrix).tolist()))
            own = [slots.setdefault(material, len(slots)) for material in node.mesh.materials or [None]]
            for polygon in node.mesh.polygons:
                polygon.material_index = own[min(polygon.material_index, len(own) - 1)]
            shape.from_mesh(node.mesh)
        for material in slots:
            mesh.materials.append(material)
        shape.to_mesh(mesh)
        shape.free()
        joined = self._nodes[mesh] = _Node(
            f"{parent.name}_windows", {"window_count": len(nodes)}, mesh, parent.matrix, parent
        )
        gone = set(map(id, nodes))
        for node in self._nodes.values():
            node.parent = joined if id(node.parent) in gone else node.parent

    def collection(self) -> Any:
        """The finished objects."""
        for building in self._windows if self._settings.join else ():
            self._join(building)
        collection, objects = self._copies.keep(bpy.data.collections.new("Windowsmith Export")), {}
        # Blender keeps its objects sorted by name, and adds one quickly only at the end.
        for node in sorted(self._nodes.values(), key=lambda node: node.name.lower()):
            objects[id(node)] = self._copies.keep(bpy.data.objects.new(node.name, node.mesh))
        for node in self._nodes.values():
            obj, local = objects[id(node)], node.matrix
            if node.parent:
                obj.parent, local = objects[id(node.parent)], np.linalg.inv(node.parent.matrix) @ local
            else:
                # As text, since Unity reads numbers as float32.
                node.properties[ORIGIN] = ",".join(map(repr, self._origin.tolist()))
            obj.location, obj.rotation_euler = Vector(local[:3, 3]), Matrix(local[:3, :3].tolist()).to_euler()
            for key, value in node.properties.items():
                obj[key] = value
            collection.objects.link(obj)
        bpy.context.scene.collection.children.link(collection)
        bpy.context.view_layer.update()
        return collection
