"""Cuts windows into a building's polygons."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..formats.report import ReportedWindow
from ..geometry.placing import SHORTEST_SIDE, from_bottom_left
from ..shapes import boxes as bx
from ..shapes.outlines import axes_facing, normal_of
from ..util.arrays import Floats
from .meshing import Flattened, kind_by_slope, merged
from .model import Opening, Polygon

#: Metres of wall that stay between a hole and an edge or another hole. Rings that touch make a polygon invalid.
MARGIN = 0.02
#: How far a window may lie off a polygon, and how much of it that must hold to get the hole.
OFF_PLANE, LEAST_SHARE = 0.5, 0.3


class _Panel:
    def __init__(self, polygon: Polygon) -> None:
        self.plane = Flattened(polygon)
        self.holes: list[Floats] = []
        self.openings: list[Opening] = []
        self._room: shapely.Geometry | None = None
        self._taken = np.zeros((0, 4))

    def room_for(self, outline: Floats) -> shapely.Polygon:
        """The part of the outline that may become a hole."""
        if self._room is None:
            self._room = self.plane.shape.buffer(-MARGIN, join_style="mitre")
            shapely.prepare(self._room)
        flat = self.plane.flatten(outline)
        shape = shapely.make_valid(shapely.Polygon(flat))
        shape = shape if self._room.contains(shape) else shape & self._room
        for index in np.flatnonzero(bx.overlap(self._taken, bx.bounds(flat)) > 0):
            shape -= shapely.Polygon(self.holes[index]).buffer(MARGIN, join_style="mitre")
        parts = [part for part in shapely.get_parts(shape) if isinstance(part, shapely.Polygon) and not part.interiors]
        return max(parts, key=lambda part: part.area, default=shapely.Polygon()).simplify(0.002)

    def cut(self, hole: Floats) -> Floats:
        self.holes.append(hole)
        self._taken = np.vstack([self._taken, bx.bounds(hole) + np.array([-1, -1, 1, 1]) * MARGIN])
        return self.plane.origin + hole @ self.plane.axes[:2]

    def filling(self, window: ReportedWindow, ring: Floats) -> Opening:
        wall = self.plane.polygon
        uvs = [self.plane.uvs_at(self.plane.flatten(ring))] if wall.texture else []
        figures = {"name": window.name, "width": window.width, "height": window.height, "score": window.score}
        return Opening(f"{window.kind}_{window.id}", window.kind, figures, replace(wall, rings=[ring], uvs=uvs))

    def pierced(self) -> Polygon:
        wall = self.plane.polygon
        rings = [self.plane.origin + hole[::-1] @ self.plane.axes[:2] for hole in self.holes]
        uvs = [self.plane.uvs_at(hole[::-1]) for hole in self.holes] if wall.texture else []
        return replace(wall, rings=[*wall.rings, *rings], uvs=[*wall.uvs, *uvs])


def _resized(window: ReportedWindow, outline: Floats) -> ReportedWindow:
    width, height = np.ptp(outline @ axes_facing(normal_of(outline))[:2].T, axis=0).round(4).tolist()
    return replace(window, outline=outline.tolist(), width=width, height=height)


def cut_openings(
    polygons: Sequence[Polygon], windows: Sequence[ReportedWindow]
) -> tuple[list[tuple[Polygon, list[Opening]]], list[ReportedWindow]]:
    """The polygons with their holes and fillings, and the windows as they were trimmed to fit.

    A window that no polygon holds enough of, as on a scanned wall, lies on the wall without a hole.
    """
    ground = min(polygon.rings[0][:, 2].min() for polygon in polygons)
    panels = [_Panel(replace(p, kind=p.kind or kind_by_slope(p, ground))) for p in merged(polygons)]
    usable = [panel for panel in panels if len(panel.plane.triangles)]
    low, high = (np.array([bound(p.plane.points, axis=0) for p in usable]) for bound in (np.min, np.max))
    normals, origins = np.array([p.plane.axes[2] for p in usable]), np.array([p.plane.origin for p in usable])
    trimmed = []
    for window in windows:
        outline = np.array(window.outline)
        normal, middle = normal_of(outline), outline.mean(axis=0)
        apart = np.maximum(low - outline.max(axis=0), outline.min(axis=0) - high).max(axis=1)
        off, facing = abs(((middle - origins) * normals).sum(axis=1)), normals @ normal
        near = np.flatnonzero((apart < OFF_PLANE) & (off < OFF_PLANE) & (abs(facing) > 0.7))
        rooms = {index: usable[index].room_for(outline) for index in near}
        # Of two polygons one behind the other, the window is in the nearer.
        best = max(
            rooms,
            key=lambda i: rooms[i].area * (1 - off[i] + 0.01 * facing[i]),
            default=np.maximum(apart, off).argmin(),
        )
        room, panel = rooms.get(best, shapely.Polygon()), usable[best]
        fits = room.area > LEAST_SHARE * shapely.Polygon(panel.plane.flatten(outline)).area
        if fits and bx.sizes(np.array(room.bounds)).min() >= SHORTEST_SIDE / 2:
            ring = panel.cut(from_bottom_left(room))
            # The filling turns as its wall does, to close the solid; the report's outline faces outward.
            window = _resized(window, ring if facing[best] > 0 else ring[::-1])
        else:
            ring = outline
        panel.openings.append(panel.filling(window, ring))
        trimmed.append(window)
    return [(panel.pierced(), panel.openings) for panel in panels], trimmed
