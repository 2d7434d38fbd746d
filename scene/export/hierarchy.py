"""Copies the scene's hierarchy with Y up, in metres, and with every rotation and scale baked into the meshes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...core.limits import FAR
from ...core.shapes.outlines import transformed, translation
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..read.coordinates import scene_origin, scene_to_metres
from ..windows.measuring import matrix_in_building, outlines_in_building, transform_outlines
from ..windows.objects import windows_by_building
from ..windows.properties import read_labels
from .copies import Copies
from .framed.own_objects import is_own_object
from .nodes import ExportNode, exported_properties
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


def copy_hierarchy(meshes: Sequence[Object], origin: Floats, copies: Copies) -> Hierarchy:
    """Copies the meshes and their accepted windows, with empties for whatever else lies above them.

    A model that stands for a type of window is left out.
    """
    return _HierarchyCopier([obj for obj in meshes if not is_own_object(obj)], origin, copies).copy()


class _HierarchyCopier:
    """Makes an `ExportNode`, with a copy of the mesh, for each object that goes into the export."""

    def __init__(self, meshes: Sequence[Object], origin: Floats, copies: Copies) -> None:
        self._meshes = dict.fromkeys(meshes)
        self._shift = translation(scene_origin() - origin)
        self._copies = copies
        self._windows_of = windows_by_building()
        self._nodes: dict[Object, ExportNode] = {}
        self._buildings: list[CopiedBuilding] = []

    def copy(self) -> Hierarchy:
        """Returns the nodes, each after its parent."""
        poses = export_poses(self._meshes)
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
        outlines_of = {window: outlines_in_building(window, building) for window in self._windows_of.get(building, ())}
        outlines = transform_outlines(to_export, [outline for own in outlines_of.values() for outline in own])
        if not outlines:
            return
        copied = CopiedBuilding(building_node)
        placed = zip(outlines, _frames_of(outlines), strict=True)
        for window, own_outlines in outlines_of.items():
            if own_placed := list(itertools.islice(placed, len(own_outlines))):
                to_window = to_export @ matrix_in_building(window, building)
                copied.panes += self._add_window(window, building_node, to_window, own_placed)
        self._buildings.append(copied)

    def _add_window(
        self, window: Object, parent: ExportNode, to_export: Floats, placed: Sequence[tuple[Floats, Floats]]
    ) -> list[Pane]:
        """Adds one window's node, and returns its panes. `placed` holds each one's outline and frame."""
        _, first_frame = placed[0]
        node = ExportNode(
            name=window.name,
            properties=exported_properties(window),
            mesh=self._copies.copy_mesh(window, np.linalg.inv(first_frame) @ to_export),
            matrix=first_frame,
            parent=parent,
            window_count=len(placed),
            original=window,
        )
        self._nodes[window] = node
        labels = read_labels(window)
        panes = []
        for outline, frame in placed:
            to_wall = -labels.offset * frame[:3, 2]
            panes.append(
                Pane(window=node, labels=labels, outline=outline + to_wall, frame=translation(to_wall) @ frame)
            )
        return panes


def _frames_of(outlines: Sequence[Floats]) -> Floats:
    """Returns (n, 4, 4) matrices with X right, Y up and Z outward at the middles of outlines in the export's world."""
    # `Rings` takes Z to be up.
    rings = Rings([outline @ Y_UP[:3, :3] for outline in outlines])
    axes = rings.axes()
    frames = np.tile(np.eye(4), (len(outlines), 1, 1))
    frames[:, :3, :3] = axes.swapaxes(1, 2)
    frames[:, :3, 3] = rings.middles(axes)
    return Y_UP @ frames
