"""Decides which polygons a window is cut into, and what shape its hole has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..geometry.connectivity import components
from ..geometry.placing import SHORTEST_SIDE, from_bottom_left
from ..shapes import boxes as bx
from ..shapes.rings import Rings
from ..util.arrays import Floats, Ints, group_indices
from .panels import Panel
from .planes import Plane, polygons_in
from .polygon_index import PolygonIndex

#: Metres of wall that stay between a hole and an edge or another hole. Rings that touch make a polygon invalid.
MARGIN = 0.02
#: Metres. A narrower gap between polygons is rounding, and a narrower overlap with a window is no overlap.
CRACK = 0.004
#: Metres of depth within which polygons continue each other, and within which a wall is flat.
SAME_DEPTH = 0.02
#: The share of a window that a flat wall must hold for it to be trimmed and cut.
LEAST_SHARE_ON_FLAT_WALL = 0.3
#: The same on a curved or scanned wall, where what is left of a window is seldom a window's shape.
LEAST_SHARE_ON_FOLDED_WALL = 0.9
#: A hole with this share of its window is the whole window, and polygons that overlap by less do not overlap.
_ROUNDING_SHARE = 0.999
#: Of two polygons back to back, the one that faces the window's way wins by this share.
_FACING_BONUS = 0.01


@dataclass(frozen=True)
class Fit:
    """A window's hole."""

    #: The panels that it is cut into. The first is the window's own building's, and holds the most of it there.
    panels: list[Panel]
    #: (n, 3) in the window's plane, counter-clockwise seen from outside.
    outline: Floats
    #: The share of the window's area that it has.
    share: float
    #: Whether the panels lie in one plane.
    is_flat: bool


@dataclass(frozen=True)
class _Candidate:
    """A panel that lies under some of a window."""

    panel: Panel
    #: Its shape around the window, as it is seen from in front of the window.
    footprint: shapely.Geometry
    faces_outward: bool
    #: The area that it holds, lessened by its distance. Of two polygons one behind the other, the nearer has more.
    merit: float


class HoleFinder:
    """Fits windows into the panels of some buildings. A hole that is added to a panel counts for later windows."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self._panels = [panel for panel in panels if len(panel.flat.triangles) and not panel.flat.polygon.opening]
        self._index = PolygonIndex([panel.flat for panel in self._panels])
        self._object_ids = np.array([panel.object_id for panel in self._panels], dtype=object)

    def nearest_panel(self, outline: Floats, object_id: str) -> Panel | None:
        """Returns the panel of one object that is nearest to a window, or None if it has none."""
        indices = np.flatnonzero(self._object_ids == object_id)
        if not len(indices):
            return None
        distances = self._index.distances_to(outline)[indices]
        return self._panels[indices[distances.argmin()]]

    def windows_by_panel(self, windows: Rings, object_id: str) -> dict[Panel, Ints]:
        """Returns, for one object's panels, the indices of the windows that may lie on each."""
        window_indices, panel_indices = self._index.near_each(windows)
        by_panel = {
            self._panels[panel_indices[group[0]]]: window_indices[group] for group in group_indices(panel_indices)
        }
        return {panel: indices for panel, indices in by_panel.items() if panel.object_id == object_id}

    def is_on_a_wall(self, outline: Floats, object_id: str) -> bool:
        """Returns whether any polygon of one object lies under some of a window."""
        view = Plane.through(outline)
        candidates = self._candidates(outline, view, view.shape_of([outline]))
        return any(candidate.panel.object_id == object_id for candidate in candidates)

    def fit(self, outline: Floats, object_id: str) -> Fit | None:
        """Returns the hole for one object's window, or None if the walls do not hold enough of it.

        The hole runs on into another object only where the window's own cannot hold all of it. If a step or a gap
        between the two stops it, the window stays whole and gets none.
        """
        view = Plane.through(outline)
        shape = view.shape_of([outline])
        candidates = self._candidates(outline, view, shape)
        own = [candidate for candidate in candidates if candidate.panel.object_id == object_id]
        if not own:
            return None
        main = max(own, key=lambda candidate: candidate.merit)
        fit = _fit_into(_one_wall(main, own, view), view, shape)
        if len(own) == len(candidates) or (fit and fit.share > _ROUNDING_SHARE):
            return fit
        wider_fit = _fit_into(_one_wall(main, candidates, view), view, shape)
        whole_fits = [one for one in (fit, wider_fit) if one and one.share >= LEAST_SHARE_ON_FOLDED_WALL]
        return max(whole_fits, key=lambda one: one.share, default=None)

    def _candidates(self, outline: Floats, view: Plane, shape: shapely.Geometry) -> list[_Candidate]:
        """Returns the panels that lie under a window, which has this `shape` in its `view`."""
        if shape.is_empty:
            return []
        surroundings = shapely.box(*bx.grown(np.array(shape.bounds), 3 * MARGIN))
        indices = self._index.near(outline)
        candidates = []
        for index, depth in zip(indices, self._index.depths_under(outline, indices), strict=True):
            panel = self._panels[index]
            footprint = view.shape_of(panel.flat.polygon.rings).intersection(surroundings)
            overlap = footprint.intersection(shape)
            # A thin strip's area over its perimeter is half its width.
            if overlap.area <= overlap.length * CRACK / 2:
                continue
            facing = float(panel.flat.plane.normal @ view.normal)
            merit = overlap.area * (1 - depth + _FACING_BONUS * facing)
            candidates.append(_Candidate(panel=panel, footprint=footprint, faces_outward=facing > 0, merit=merit))
        return candidates


def _depths_at(panel: Panel, view: Plane, places: Floats) -> Floats:
    """Returns how far a panel's plane stands in front of a window's, at (n, 2) places in the window's view."""
    on_panel = panel.flat.plane.project(view.lift(places), view.normal)
    return (on_panel - view.origin) @ view.normal


def _one_wall(main: _Candidate, candidates: list[_Candidate], view: Plane) -> list[_Candidate]:
    """Returns `main`, and after it the candidates that continue it side by side without a step."""
    layer = [main]
    for candidate in candidates:
        is_same_object = candidate.panel.object_id == main.panel.object_id
        is_other_shell = is_same_object and candidate.panel.flat.polygon.shell != main.panel.flat.polygon.shell
        if candidate is not main and candidate.faces_outward == main.faces_outward and not is_other_shell:
            layer.append(candidate)
    if len(layer) == 1:
        return layer
    footprints = np.array([candidate.footprint for candidate in layer])
    first, second = shapely.STRtree(footprints).query(footprints, "dwithin", CRACK)
    contacts = shapely.get_coordinates(shapely.shortest_line(footprints[first], footprints[second]))[::2]
    depths = np.array([_depths_at(candidate.panel, view, contacts) for candidate in layer])
    pairs = np.arange(len(contacts))
    is_joined = abs(depths[first, pairs] - depths[second, pairs]) < SAME_DEPTH
    piece_of = components(len(layer), first[is_joined], second[is_joined])
    joined = np.flatnonzero(piece_of == piece_of[0])
    # Polygons that lie on each other would each get a filling.
    if shapely.union_all(footprints[joined]).area < _ROUNDING_SHARE * shapely.area(footprints[joined]).sum():
        return [main]
    return [layer[index] for index in joined]


def _room_in(wall: list[_Candidate], view: Plane) -> shapely.Geometry:
    """Returns where a hole may lie in a wall: a margin away from its edges and from the holes that it has."""
    covered = wall[0].footprint
    if len(wall) > 1:
        grown = shapely.buffer([candidate.footprint for candidate in wall], CRACK, join_style="mitre")
        covered = shapely.union_all(grown).buffer(-CRACK, join_style="mitre")
    room = covered.buffer(-MARGIN, join_style="mitre")
    surroundings = view.lift(bx.corners(np.array(covered.bounds)))
    for candidate in wall:
        panel = candidate.panel
        for outline in panel.hole_outlines_near(panel.flat.plane.project(surroundings, view.normal)):
            room = room.difference(view.shape_of([outline]).buffer(MARGIN, join_style="mitre"))
    return room


def _fit_into(wall: list[_Candidate], view: Plane, shape: shapely.Geometry) -> Fit | None:
    """Returns the hole that a window gets in a wall, or None if that would be too little of it."""
    # GEOS sets the processor's flags on mitres between edges in one line, though its result is right.
    with np.errstate(divide="ignore", invalid="ignore"):
        room = _room_in(wall, view)
    is_whole = room.contains(shape)
    parts = [part for part in polygons_in(shape if is_whole else shape.intersection(room)) if not part.interiors]
    if not parts:
        return None
    hole = max(parts, key=lambda part: part.area).simplify(CRACK / 2)
    outline = from_bottom_left(hole)
    depths = np.array([_depths_at(candidate.panel, view, outline) for candidate in wall])
    is_flat = bool(np.ptp(depths, axis=0).max() < SAME_DEPTH)
    share = hole.area / shape.area
    if share < (LEAST_SHARE_ON_FLAT_WALL if is_flat else LEAST_SHARE_ON_FOLDED_WALL):
        return None
    if np.ptp(outline, axis=0).min() < SHORTEST_SIDE / 2:
        return None
    panels = [candidate.panel for candidate in wall]
    return Fit(panels=panels, outline=view.lift(outline), share=share, is_flat=is_flat)
