"""Replaces the copied windows' flat meshes by one model for each type."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ....core.util.arrays import Floats
from ...mesh_arrays import vertex_positions
from ...read.coordinates import world_matrix
from ..copies import Copies
from ..hierarchy import Y_UP, CopiedBuilding
from ..materials import MaterialCopier
from ..nodes import ExportNode
from ..panes import Pane, by_window
from ..wall_colour import WallSpot
from .joinery import Joinery, model_balcony, model_door, model_window
from .own_objects import OwnObjects, fitting_matrix
from .palette import paint_from_palette
from .pane_types import PaneType
from .styles import stone_for

#: Metres. A curtain wall's glass lies just behind its mullions, however deep the building's windows sit.
_GLAZING_RECESS = 0.04
#: Metres between the glass and the back of a user's model, which may be a flat picture.
_CLEAR_OF_GLASS = 0.005


def recess_of(pane: Pane, recess: float) -> float:
    """Returns how many metres behind the wall's face a framed pane's glass lies."""
    if pane.is_balcony:
        return 0.0
    return min(recess, _GLAZING_RECESS) if pane.is_glazing else recess


def separate_panes(building: CopiedBuilding) -> list[ExportNode]:
    """Gives each further pane of a joined or arrayed window a node of its own, and returns the new nodes."""
    added = []
    for window, panes in by_window(building.panes).items():
        window.window_count = 1
        for number, pane in enumerate(panes[1:], start=1):
            pane.window = replace(window, name=f"{window.name}.{number:03}", properties=dict(window.properties))
            added.append(pane.window)
    return added


class Framer:
    """Makes the models of one export.

    Args:
        recess: Metres that the glass lies behind the wall's face.
        spots: The wall beside the panes.
        parents: The nodes that have children.
    """

    def __init__(
        self, copies: Copies, recess: float, spots: Mapping[Pane, WallSpot], parents: set[ExportNode | None]
    ) -> None:
        self._copies = copies
        self._recess = recess
        self._spots = spots
        self._parents = parents
        self._own_objects = OwnObjects()
        self._generated: dict[Mesh, Joinery] = {}

    def frame(self, building: CopiedBuilding, types: Sequence[PaneType]) -> None:
        """Gives each window of a building its type's mesh, stretched to fill its opening."""
        for pane_type in types:
            first = pane_type.panes[0]
            number = first.labels.layout.type if first.labels.layout else "untyped"
            name = f"{building.node.name}_{first.labels.kind}_type_{number}"
            shared = self._model(name, pane_type)
            for pane in pane_type.panes:
                stretch = np.diag([*pane.size / pane_type.size, 1, 1])
                pane.window.mesh = shared
                pane.window.matrix = pane.frame @ stretch
                if pane.window in self._parents:
                    # A stretched node would shear the shutter or the sign that the user hung on it.
                    pane.window.mesh = self._model(name, replace(pane_type, outline=pane.flat))
                    pane.window.matrix = pane.frame.copy()

    def paint(self, materials: MaterialCopier) -> None:
        """Gives the generated models their material, once all are made."""
        paint_from_palette(self._generated, materials)

    def _model(self, name: str, pane_type: PaneType) -> Mesh:
        """Returns a new mesh for a type: the user's own, or a generated one."""
        first = pane_type.panes[0]
        recess = recess_of(first, self._recess)
        if own_object := self._own_objects.standing_for(pane_type.panes):
            return self._fitted_copy(own_object, pane_type.size, _CLEAR_OF_GLASS - recess)
        stone = stone_for([self._spots[pane].colour for pane in pane_type.panes if pane in self._spots])
        if first.is_balcony:
            model = model_balcony(pane_type.outline, pane_type.style, stone)
        elif first.labels.kind == "door":
            model = model_door(pane_type.outline, pane_type.style, stone, recess)
        else:
            model = model_window(pane_type.outline, pane_type.style, stone, recess, is_glazing=first.is_glazing)
        mesh = self._copies.new_mesh(name, model.vertices, model.quads)
        self._generated[mesh] = model
        return mesh

    def _fitted_copy(self, obj: Object, size: Floats, back: float) -> Mesh:
        """Returns a user's mesh, as Blender's Front view shows it, fitted into an opening."""
        mesh = self._copies.copy_mesh(obj, Y_UP @ world_matrix(obj))
        mesh.transform(Matrix(fitting_matrix(vertex_positions(mesh), size, back).tolist()))
        if mesh.uv_layers:
            # Meshes that are joined share a UV map only if it has the same name.
            mesh.uv_layers[0].name = "UVMap"
        return mesh
