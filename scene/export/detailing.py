"""Gives the copied windows what the export's settings ask for: lights, frames, openings and a distant level."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from bpy.types import Mesh

from ...core.settings import ExportSettings
from ..mesh_arrays import read_array, vertex_positions
from .copies import Copies
from .framed.framing import Framer, recess_of, separate_panes
from .framed.pane_types import PaneType, sort_into_types
from .glass.glazing import glass_mesh, glaze_flat_windows
from .glass.lighting import light_rooms
from .glass.sheets import Cell, SheetMaker
from .hierarchy import CopiedBuilding, Hierarchy
from .materials import MaterialCopier
from .nodes import PART, ExportNode, give_meshes
from .openings import Opening, cut_openings
from .panes import Pane, PanePictures, by_window, corners_of
from .textures import readable_pixels
from .wall_colour import WallSpot, wall_spots

#: Metres that the distant level's panes stand before its wall. A depth buffer cannot tell less apart from far away.
_FAR_OFFSET = 0.05
#: Buildings that follow each other often share their few images, each of which may be large.
_WALL_IMAGES_KEPT = 4


class Detailer:
    """Details one export. It changes the hierarchy's nodes, and adds to them.

    Args:
        with_lights: The buildings whose panes get cells on a sheet. For framed windows and glass, that must be all.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        with_lights: Sequence[CopiedBuilding],
        settings: ExportSettings,
        copies: Copies,
        materials: MaterialCopier,
    ) -> None:
        self._hierarchy = hierarchy
        self._with_lights = with_lights
        self._settings = settings
        self._copies = copies
        self._materials = materials

    def detail(self) -> dict[Pane, Cell]:
        """Does it all, and returns the cell of each pane that can be lit."""
        settings = self._settings
        panes = [pane for building in self._with_lights for pane in building.panes]
        give_meshes(by_window(panes), self._copies)
        pictures = PanePictures(panes)
        types = {}
        if settings.is_framed or not settings.shows_glass:
            types = {building: sort_into_types(building.panes, pictures) for building in self._with_lights}
        cells = self._make_cells(pictures, types)

        spots = self._wall_spots() if settings.is_framed or settings.openings else {}
        if settings.is_framed:
            self._frame(types, cells, spots)
        else:
            glaze_flat_windows(list(cells), cells)
        for building in self._hierarchy.buildings:
            if settings.lod:
                self._add_distant_level(building, cells)
            if settings.is_framed or settings.openings:
                self._cut_openings(building, spots)
        return cells

    def _make_cells(self, pictures: PanePictures, types: Mapping[CopiedBuilding, list[PaneType]]) -> dict[Pane, Cell]:
        settings = self._settings
        crop_types = {}
        if not settings.shows_glass:
            crop_types = {pane: pane_type for own in types.values() for pane_type in own for pane in pane_type.panes}
        lights = [
            light_rooms(building.glazed_panes, settings.lit, settings.seed, building.node.name)
            for building in self._with_lights
        ]
        return SheetMaker(pictures, crop_types, self._materials).make(lights)

    def _wall_spots(self) -> dict[Pane, WallSpot]:
        """Returns a spot of wall beside each pane, unless its building has no faces."""
        pixels_of = lru_cache(_WALL_IMAGES_KEPT)(readable_pixels)
        spots: dict[Pane, WallSpot] = {}
        for building in self._hierarchy.buildings:
            mesh = building.node.mesh
            if mesh is not None and mesh.polygons:
                found = wall_spots(mesh, building.node.matrix[:3, 3], building.panes, pixels_of)
                spots.update(zip(building.panes, found, strict=True))
        return spots

    def _frame(
        self, types: Mapping[CopiedBuilding, list[PaneType]], cells: Mapping[Pane, Cell], spots: Mapping[Pane, WallSpot]
    ) -> None:
        """Gives each window its type's model, and each building one mesh with all its glass."""
        recess = self._settings.recess
        framer = Framer(self._copies, recess, spots, parents={node.parent for node in self._hierarchy.nodes})
        for building, own_types in types.items():
            self._hierarchy.nodes += separate_panes(building)
            framer.frame(building, own_types)
            depths = {pane: recess_of(pane, recess) for pane in building.glazed_panes}
            self._add_glass(building, "glass", "glass", depths, cells)
        framer.paint(self._materials)

    def _add_distant_level(self, building: CopiedBuilding, cells: Mapping[Pane, Cell]) -> None:
        """Adds the wall as it is before its openings are cut, with flat panes before it if any are to shine."""
        assert building.node.mesh is not None
        self._add_part(building, "far", "far", self._copies.track(building.node.mesh.copy()))
        if self._settings.lit > 0:
            self._add_glass(building, "far_glass", "far", dict.fromkeys(building.glazed_panes, -_FAR_OFFSET), cells)

    def _add_glass(
        self, building: CopiedBuilding, suffix: str, part: str, depths: Mapping[Pane, float], cells: Mapping[Pane, Cell]
    ) -> None:
        """Adds one mesh of panes, each so many metres behind the wall's face."""
        position = building.node.matrix[:3, 3]
        outlines = {pane: pane.outline - depth * pane.normal - position for pane, depth in depths.items()}
        if outlines:
            mesh = glass_mesh(f"{building.node.name}_{suffix}", outlines, cells, self._copies)
            self._add_part(building, suffix, part, mesh)

    def _add_part(self, building: CopiedBuilding, suffix: str, part: str, mesh: Mesh) -> None:
        parent = building.node
        self._hierarchy.nodes.append(
            ExportNode(
                name=f"{parent.name}_{suffix}", properties={PART: part}, mesh=mesh, matrix=parent.matrix, parent=parent
            )
        )

    def _cut_openings(self, building: CopiedBuilding, spots: Mapping[Pane, WallSpot]) -> None:
        """Cuts a building's holes, and moves its windows into them if they are flat."""
        settings = self._settings
        mesh = building.node.mesh
        panes = building.glazed_panes
        if mesh is None or not (mesh.polygons and panes):
            return
        position = building.node.matrix[:3, 3]
        openings = []
        for pane in panes:
            depth = recess_of(pane, settings.recess) if settings.is_framed else settings.recess
            openings.append(Opening(outline=pane.outline - position, depth=depth, colour_from=spots[pane]))
        cut_openings(mesh, openings)
        if not settings.is_framed:
            for own_panes in by_window(panes).values():
                _sink_flat_window(own_panes, settings.recess)


def _sink_flat_window(panes: Sequence[Pane], recess: float) -> None:
    """Moves the window that has these panes back, until it lies `recess` behind the wall's face."""
    window = panes[0].window
    depth = panes[0].labels.offset + recess
    normals = np.array([pane.normal for pane in panes])
    if len(panes) > 1 and window.mesh is not None:
        # The panes may lie on different walls. Each first undoes the move of the whole node, and then makes its own.
        mesh = window.mesh
        moves = np.zeros((len(mesh.vertices), 3))
        moves[read_array(mesh.loops, "vertex_index", np.int32)] = depth * (
            normals[0] - normals[corners_of(panes).panes]
        )
        moved = vertex_positions(mesh) + moves @ window.matrix[:3, :3]
        mesh.vertices.foreach_set("co", moved.astype(np.float32).ravel())
    window.matrix[:3, 3] -= depth * normals[0]
