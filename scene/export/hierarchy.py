"""Copies the scene's hierarchy with Y up, in metres, and with every rotation and scale baked into the meshes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...core.limits import FAR
from ...core.shapes.outlines import transformed, translation
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..read.coordinates import scene_origin, scene_to_metres
from ..read.faces import read_uvs
from ..windows.factory import Blueprint
from ..windows.measuring import matrix_in_building, outlines_in_building, transform_outlines
from ..windows.objects import windows_by_building
from ..windows.unmade import UnmadeWindows
from .copies import Copies
from .framed.own_objects import is_own_object
from .nodes import ExportNode, FlatFace, exported_properties, face_mesh
from .panes import Pane
from .poses import export_poses

#: Takes Blender's axes to those of Unity, glTF and OBJ.
Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@dataclass(eq=False)
class CopiedBuilding:
    """The copy of a building that has windows."""

    node: ExportNode
    panes: list[Pane] = field(default_factory=list)

    @property
    def glazed_panes(self) -> list[Pane]:
        """Its windows and doors, without the balconies."""
        return [pane for pane in self.panes if not pane.is_balcony]


@dataclass
class Hierarchy:
    """All that goes into an export, before it has objects."""

    nodes: list[ExportNode]
    buildings: list[CopiedBuilding]


def copy_hierarchy(meshes: Sequence[Object], unmade: UnmadeWindows, origin: Floats, copies: Copies) -> Hierarchy:
    """Copies the meshes and their accepted windows, with empties for whatever else lies above them.

    A model that stands for a type of window is left out.
    """
    return _HierarchyCopier([obj for obj in meshes if not is_own_object(obj)], unmade, origin, copies).copy()


class _HierarchyCopier:
    """Makes an `ExportNode`, with a copy of the mesh, for each object that goes into the export."""

    def __init__(self, meshes: Sequence[Object], unmade: UnmadeWindows, origin: Floats, copies: Copies) -> None:
        self._meshes = dict.fromkeys(meshes)
        self._shift = translation(scene_origin() - origin)
        self._copies = copies
        self._unmade = unmade
        self._windows_of: dict[Object, Sequence[Object | Blueprint]] = {**windows_by_building()}
        self._windows_of |= {building: blueprints for building, blueprints in unmade.items() if blueprints}
        self._nodes: dict[Object | Blueprint, ExportNode] = {}
        self._buildings: list[CopiedBuilding] = []

    def copy(self) -> Hierarchy:
        """Returns the nodes, each after its parent."""
        poses = export_poses(self._meshes, self._unmade)
        # Buildings with windows come first, so that an object which hangs on a window finds that window's node.
        for obj in sorted(self._meshes, key=lambda obj: obj not in self._windows_of):
            self._node_for(obj, Y_UP @ scene_to_metres(poses[obj]) @ self._shift)
        return Hierarchy(nodes=list(self._nodes.values()), buildings=self._buildings)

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
        to_mesh = translation(-position) @ to_export
        node = ExportNode(
            name=obj.name,
            properties=exported_properties(obj),
            mesh=self._copies.copy_mesh(obj, to_mesh) if is_exported_mesh else None,
            matrix=translation(position),
            parent=parent,
            original=obj,
            from_original=to_mesh,
        )
        self._nodes[obj] = node
        if is_exported_mesh:
            self._add_windows(obj, node, to_export)
        return node

    def _add_windows(self, building: Object, building_node: ExportNode, to_export: Floats) -> None:
        """Adds a building's windows as its direct children."""
        outlines_of = {window: _outlines_of(window, building) for window in self._windows_of.get(building, ())}
        outlines = transform_outlines(to_export, [outline for own in outlines_of.values() for outline in own])
        if not outlines:
            return
        rings = Rings(outlines)
        frames = _frames_of(rings)
        from_middles = rings.points - frames[rings.owner, :3, 3]
        in_frames = rings.split(np.einsum("nd,ndk->nk", from_middles, frames[rings.owner, :3, :3]))
        is_mirrored = bool(np.linalg.det(to_export) < 0)

        copied = CopiedBuilding(building_node)
        for window, own_outlines in outlines_of.items():
            if not own_outlines:
                continue
            first = len(copied.panes)
            node = self._nodes[window] = ExportNode(
                name=window.name,
                properties=exported_properties(window.properties if isinstance(window, Blueprint) else window),
                mesh=None,
                matrix=frames[first].copy(),
                parent=building_node,
                window_count=len(own_outlines),
            )
            if isinstance(window, Blueprint):
                self._give_designed_face(node, window, in_frames[first], is_mirrored=is_mirrored)
            else:
                node.original = window
                node.face = _flat_face(window, building, in_frames[first], is_mirrored=is_mirrored)
                if node.face is None:
                    to_frame = np.linalg.inv(node.matrix) @ to_export @ matrix_in_building(window, building)
                    node.mesh = self._copies.copy_mesh(window, to_frame)
            for number in range(first, first + len(own_outlines)):
                copied.panes.append(Pane(window=node, raised_outline=outlines[number], raised_frame=frames[number]))
        self._buildings.append(copied)

    def _give_designed_face(
        self, node: ExportNode, blueprint: Blueprint, vertices: Floats, *, is_mirrored: bool
    ) -> None:
        """Gives a node the face or the mesh that it would get from a blueprint's object."""
        uvs = blueprint.shape.uvs[::-1] if is_mirrored else blueprint.shape.uvs
        if blueprint.material is None:
            node.mesh = face_mesh(node.name, vertices, uvs, None, self._copies)
        else:
            node.face = FlatFace(vertices=vertices, uvs=uvs, material=blueprint.material)


def _outlines_of(window: Object | Blueprint, building: Object) -> list[Floats]:
    """Returns a window's outlines in its building's coordinates."""
    return [window.shape.corners()] if isinstance(window, Blueprint) else outlines_in_building(window, building)


def _flat_face(window: Object, building: Object, vertices: Floats, *, is_mirrored: bool) -> FlatFace | None:
    """Returns a window's face, or None if there is more to its mesh than its outline, one UV map and one material.

    Args:
        vertices: Its outline, in the coordinates of its node.
        is_mirrored: Whether the export mirrors its building, so that the outline runs against its face's corners.
    """
    mesh = mesh_of(window)
    material = window.active_material
    is_one_face = len(mesh.polygons) == 1 and len(mesh.vertices) == len(vertices)
    is_as_made = len(mesh.uv_layers) == 1 and len(mesh.materials) == 1 and window.parent == building
    has_more = window.modifiers or mesh.shape_keys or mesh.color_attributes or mesh.has_custom_normals
    if not (is_one_face and is_as_made) or has_more or material is None:
        return None
    if (window.matrix_parent_inverse @ window.matrix_basis).is_negative:
        return None
    uvs = read_uvs(mesh.uv_layers[0])
    return FlatFace(vertices=vertices, uvs=uvs[::-1] if is_mirrored else uvs, material=material)


def _frames_of(in_export: Rings) -> Floats:
    """Returns (n, 4, 4) matrices with X right, Y up and Z outward at the middles of outlines in the export's world."""
    # `Rings` takes Z to be up.
    rings = Rings(in_export.split(in_export.points @ Y_UP[:3, :3]))
    axes = rings.axes()
    frames = np.tile(np.eye(4), (len(rings), 1, 1))
    frames[:, :3, :3] = axes.swapaxes(1, 2)
    frames[:, :3, 3] = rings.middles(axes)
    return Y_UP @ frames
