"""Copies the scene's hierarchy with Y up, in metres, and with every rotation and scale baked into the meshes."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Object
from mathutils import Matrix

from ...core.limits import FAR
from ...core.settings import ExportSettings
from ...core.shapes.outlines import transformed, translation
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..read.coordinates import ORIGIN, scene_origin, scene_to_metres
from ..windows.measuring import matrix_in_building, outlines_in_building, transform_outline
from ..windows.objects import windows_by_building
from ..windows.properties import offset_of
from .atlas import give_glass, repack_crops
from .copies import Copies
from .joining import join_windows
from .materials import MaterialCopier
from .nodes import ExportNode, exported_properties, make_objects
from .openings import cut_openings, sink_panes
from .poses import export_poses

#: Takes Blender's axes to those of Unity, glTF and OBJ.
Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def stage(
    meshes: Sequence[Object], origin: Floats, settings: ExportSettings, copies: Copies, materials: MaterialCopier
) -> Collection:
    """Returns a collection of temporary objects that an exporter can write as they are.

    It holds the meshes, their accepted windows, and empties for whatever else lies above them.
    """
    nodes = _HierarchyCopier(meshes, origin, settings, copies).copy()

    window_meshes = {node.name: node.mesh for node in nodes if node.window_count and node.mesh}
    if settings.materials == "glass":
        give_glass(window_meshes, materials)
    else:
        repack_crops(window_meshes, copies, materials, share_pages=settings.materials == "atlas")
    for node in nodes:
        if node.mesh is not None:
            materials.replace_materials(node.mesh)
        if node.parent is None:
            # As text, since Unity reads numbers as float32.
            node.properties[ORIGIN] = ",".join(repr(value) for value in origin.tolist())

    if settings.join:
        nodes = join_windows(nodes, copies)
    return make_objects(nodes, copies)


class _HierarchyCopier:
    """Makes an `ExportNode`, with a copy of the mesh, for each object that goes into the export."""

    def __init__(self, meshes: Sequence[Object], origin: Floats, settings: ExportSettings, copies: Copies) -> None:
        self._meshes = dict.fromkeys(meshes)
        self._shift = translation(scene_origin() - origin)
        self._settings = settings
        self._copies = copies
        self._depsgraph = bpy.context.evaluated_depsgraph_get()
        self._windows_of = windows_by_building()
        self._nodes: dict[Object, ExportNode] = {}

    def copy(self) -> list[ExportNode]:
        """Returns the nodes, each after its parent."""
        poses = export_poses(self._meshes)
        # Buildings with windows come first, so that an object which hangs on a window finds that window's node.
        for obj in sorted(self._meshes, key=lambda obj: obj not in self._windows_of):
            self._node_for(obj, Y_UP @ scene_to_metres(poses[obj]) @ self._shift)
        return list(self._nodes.values())

    def _node_for(self, obj: Object, scene_to_export: Floats) -> ExportNode:
        """Returns an object's node. If it is new, those of its ancestors and its windows are made too."""
        parent = self._node_for(obj.parent, scene_to_export) if obj.parent else None
        if obj in self._nodes:
            return self._nodes[obj]
        is_exported_mesh = obj in self._meshes
        to_export = scene_to_export @ np.array(obj.matrix_world, dtype=float)
        middle = transformed(to_export, np.array(obj.bound_box).mean(axis=0)) if is_exported_mesh else np.zeros(3)
        position = to_export[:3, 3]
        # An origin that lies far from its mesh would cost the vertices their precision.
        if abs(position - middle).max() >= FAR:
            position = middle.round()
        node = ExportNode(
            name=self._copies.borrow_name(obj),
            properties=exported_properties(obj),
            mesh=self._copy_mesh(obj, translation(-position) @ to_export) if is_exported_mesh else None,
            matrix=translation(position),
            parent=parent,
        )
        self._nodes[obj] = node
        if is_exported_mesh:
            self._add_windows(obj, node, to_export)
        return node

    def _copy_mesh(self, obj: Object, matrix: Floats) -> Mesh:
        """Returns a copy of an object's mesh as it is shown, moved by `matrix`, with its faces still pointing out."""
        if obj.modifiers or mesh_of(obj).shape_keys:
            mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(self._depsgraph))
        else:
            mesh = mesh_of(obj).copy()
        self._copies.track(mesh)
        for number, slot in enumerate(obj.material_slots):
            if slot.link == "OBJECT" and number < len(mesh.materials):
                mesh.materials[number] = slot.material
        mesh.transform(Matrix(matrix.tolist()))
        if np.linalg.det(matrix) < 0:
            mesh.flip_normals()
            if mesh.has_custom_normals:
                # A zero vector stands for the face's own normal.
                mesh.normals_split_custom_set([[0.0, 0.0, 0.0]] * len(mesh.loops))
        return mesh

    def _add_windows(self, building: Object, building_node: ExportNode, to_export: Floats) -> None:
        """Adds a building's windows as its direct children, and cuts their openings if the settings ask for them."""
        panes_of = {}
        for window in self._windows_of.get(building, ()):
            if outlines := outlines_in_building(window, building):
                panes_of[window] = [transform_outline(to_export, outline) for outline in outlines]
        if not panes_of:
            return
        frames = _window_frames([panes[0] for panes in panes_of.values()])
        holes = []
        for window, frame, to_frame in zip(panes_of, frames, np.linalg.inv(frames), strict=True):
            node = ExportNode(
                name=self._copies.borrow_name(window),
                properties=exported_properties(window),
                mesh=self._copy_mesh(window, to_frame @ to_export @ matrix_in_building(window, building)),
                matrix=frame,
                parent=building_node,
                window_count=len(panes_of[window]),
            )
            self._nodes[window] = node
            if self._settings.openings:
                holes += sink_panes(node, panes_of[window], offset_of(window), self._settings.recess)
        if holes and building_node.mesh is not None:
            position = building_node.matrix[:3, 3]
            cut_openings(building_node.mesh, [hole - position for hole in holes], self._settings.recess)


def _window_frames(outlines: Sequence[Floats]) -> Floats:
    """Returns (n, 4, 4) matrices with X right, Y up and Z outward at the middles of outlines in the export's world."""
    # `Rings` takes Z to be up.
    rings = Rings([outline @ Y_UP[:3, :3] for outline in outlines])
    low, high = rings.bounds(rings.points)
    frames = np.tile(np.eye(4), (len(outlines), 1, 1))
    frames[:, :3, :3] = rings.axes().swapaxes(1, 2)
    frames[:, :3, 3] = (low + high) / 2
    return Y_UP @ frames
