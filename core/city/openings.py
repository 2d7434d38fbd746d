"""Cuts windows into the polygons of some buildings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..shapes.outlines import normal_of
from ..util.arrays import Floats
from .edges import open_edges
from .holes import HoleFinder
from .merging import merged, with_surfaces
from .model import Opening, Polygon, Shell
from .panels import Hole, Panel
from .plain_holes import find_plain_holes
from .stitching import stitched


class OpeningCutter:
    """Takes windows with `plan_all` or `plan`, and then gives each building's polygons with real openings.

    Args:
        polygons: By the id of their building or part. A window may run on from one of these into another.
    """

    def __init__(self, polygons: Mapping[str, Sequence[Polygon]]) -> None:
        self._panels: dict[str, list[Panel]] = {}
        for object_id, own in polygons.items():
            self._panels[object_id] = [Panel(polygon, object_id) for polygon in with_surfaces(merged(own))]
        self._finder = HoleFinder([panel for panels in self._panels.values() for panel in panels])
        #: For each opening with a hole, the panel whose wall it belongs to.
        self._main_panels: dict[Opening, Panel] = {}
        #: By object: the fillings of the windows that got no hole.
        self._without_holes: dict[str, list[Polygon]] = {object_id: [] for object_id in polygons}
        #: The objects that have such a window, or share a window with another object.
        self._with_stray_fillings: set[str] = set()

    def plan_all(self, object_id: str, outlines: Sequence[Floats], openings: Sequence[Opening]) -> list[Floats | None]:
        """Does what `plan` does for each of one object's windows in turn, in far less time."""
        plain_holes = find_plain_holes(outlines, object_id, self._finder)
        trimmed: list[Floats | None] = []
        for index, (outline, opening) in enumerate(zip(outlines, openings, strict=True)):
            if plain := plain_holes.get(index):
                self._add_holes(opening, [plain.panel], [plain.outline])
                trimmed.append(plain.outline)
            else:
                trimmed.append(self.plan(object_id, outline, opening))
        return trimmed

    def plan(self, object_id: str, outline: Floats, opening: Opening) -> Floats | None:
        """Plans the hole for one object's window, and returns its (n, 3) outline as that was trimmed to fit.

        A window that the walls do not hold enough of gets no hole. It lies on the wall, and is no part of the solid.
        One that has no wall under it at all is left out, and gives None.
        """
        fit = self._finder.fit(outline, object_id)
        if fit is None:
            if not self._finder.is_on_a_wall(outline, object_id):
                return None
            self._lay_on_wall(object_id, outline, opening)
            return outline
        on_panels = [panel.flat.plane.project(fit.outline, normal_of(outline)) for panel in fit.panels]
        self._add_holes(opening, fit.panels, on_panels)
        return on_panels[0] if fit.is_flat else outline

    def _add_holes(self, opening: Opening, panels: Sequence[Panel], outlines: Sequence[Floats]) -> None:
        """Gives each of the panels under an opening its hole. The first is the one whose wall it belongs to."""
        for panel, outline in zip(panels, outlines, strict=True):
            panel.add_hole(Hole(opening=opening, outline=outline, crosses_edge=len(panels) > 1))
        self._main_panels[opening] = panels[0]
        object_ids = {panel.object_id for panel in panels}
        if len(object_ids) > 1:
            self._with_stray_fillings |= object_ids

    def _lay_on_wall(self, object_id: str, outline: Floats, opening: Opening) -> None:
        """Adds a filling that lies on its object's nearest polygon, and shows that one's texture."""
        panel = self._finder.nearest_panel(outline, object_id)
        if panel:
            uvs = panel.flat.uvs_on([panel.flat.plane.flatten(outline)])
            filling = replace(panel.flat.polygon, rings=[outline], uvs=uvs, opening=opening, shell=None)
            self._without_holes[object_id].append(filling)
            self._with_stray_fillings.add(object_id)

    def cut(self) -> dict[str, list[Polygon]]:
        """Returns each object's polygons: its walls with their holes, and then the fillings."""
        polygons: dict[str, list[Polygon]] = {object_id: [] for object_id in self._panels}
        fillings: dict[Opening, list[Polygon]] = {opening: [] for opening in self._main_panels}
        for object_id in self._panels:
            for piece in self._cut_object(object_id):
                if piece.opening is None or piece.opening not in fillings:
                    polygons[object_id].append(piece)
                    continue
                main_panel = self._main_panels[piece.opening]
                wall = main_panel.flat.polygon
                if main_panel.object_id == object_id:
                    fillings[piece.opening].append(replace(piece, surface=wall.surface))
                    continue
                # The window stays whole in its own building. The neighbour needs its piece only to close a solid.
                fillings[piece.opening].append(replace(piece, surface=wall.surface, shell=None, key=wall.key))
                if piece.shell:
                    polygons[object_id].append(replace(piece, surface=None, opening=None))
        for opening, pieces in fillings.items():
            polygons[self._main_panels[opening].object_id] += merged(pieces)
        for object_id, loose_fillings in self._without_holes.items():
            polygons[object_id] += loose_fillings
        return polygons

    def _cut_object(self, object_id: str) -> list[Polygon]:
        """Returns the pieces that one object's panels are cut into."""
        panels = self._panels[object_id]
        polygons = []
        for panel in panels:
            cut_panel = panel.cut()
            polygons += cut_panel.walls + cut_panel.fillings
        # Where all of a closed building's faces no longer close it, a solid must say which of them do.
        if object_id in self._with_stray_fillings and _is_closed_without_solid(panels):
            polygons = [replace(polygon, shell=Shell(solid=0, number=0)) for polygon in polygons]
        if not any(panel.has_notches for panel in panels):
            return polygons
        return stitched(polygons, old_points=np.concatenate([panel.flat.points for panel in panels]))


def _is_closed_without_solid(panels: Sequence[Panel]) -> bool:
    """Returns whether an object has no solid, though each of its edges has another that runs back along it."""
    polygons = [panel.flat.polygon for panel in panels]
    return not any(polygon.shell for polygon in polygons) and not open_edges(polygons)
