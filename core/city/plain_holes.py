"""Finds, all at once, the windows whose holes need no trimming. Most are such, and `holes.py` fits the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..geometry.placing import SHORTEST_SIDE
from ..shapes import boxes as bx
from ..shapes.neighbours import meeting_pairs
from ..shapes.rings import Rings
from ..util.arrays import Bools, Boxes, Floats
from .holes import MARGIN, HoleFinder
from .panels import Panel

#: Metres around a hole in which nothing else may lie. A margin reaches furthest at a sharp corner, whose mitre GEOS
#: cuts off at five times its width.
_CLEARANCE = 5 * MARGIN
#: The cosine of the angle within which a window and a panel are parallel.
_PARALLEL = np.cos(np.radians(1))
#: Four corners that enclose this share of their bounding rectangle are that rectangle.
_RECTANGLE_SHARE = 0.999
_RECTANGLE_CORNERS = 4


@dataclass(frozen=True)
class PlainHole:
    """A window's whole rectangle, well inside one panel and away from every other window."""

    panel: Panel
    #: (4, 3) in the panel's plane, counter-clockwise from the bottom left corner as seen from outside.
    outline: Floats


def find_plain_holes(outlines: Sequence[Floats], object_id: str, finder: HoleFinder) -> dict[int, PlainHole]:
    """Returns the plain holes by their window's index, given all of an object's windows before any is planned."""
    rings = Rings(outlines)
    axes = rings.axes()
    is_rectangle = _are_rectangles(rings, axes)
    panel_counts = np.zeros(len(outlines), int)
    holes = {}
    for panel, near in finder.windows_by_panel(rings, object_id).items():
        plane = panel.flat.plane
        near_rings = Rings([outlines[index] for index in near.tolist()])
        on_panel = plane.project(near_rings.points, axes[near[near_rings.owner], 2])
        boxes = np.hstack(near_rings.bounds(plane.flatten(on_panel)))
        surroundings = shapely.box(*bx.grown(boxes, _CLEARANCE).T)
        panel_counts[near] += shapely.intersects(panel.flat.shape, surroundings)

        is_plain = is_rectangle[near] & (abs(axes[near, 2] @ plane.normal) > _PARALLEL)
        is_plain &= shapely.contains(panel.flat.shape, surroundings) & _are_alone(boxes, panel.hole_boxes())
        corners = on_panel[is_plain[near_rings.owner]].reshape(-1, _RECTANGLE_CORNERS, 3)
        plain = near[is_plain]
        for index, outline in zip(plain.tolist(), _from_bottom_left(corners, axes[plain]), strict=True):
            holes[index] = PlainHole(panel=panel, outline=outline)
    return {index: hole for index, hole in holes.items() if panel_counts[index] == 1}


def _are_rectangles(rings: Rings, axes: Floats) -> Bools:
    """Returns whether each outline is an upright rectangle that is large enough for a hole."""
    sizes = rings.sizes(axes)
    is_filled = np.linalg.norm(rings.area_normals, axis=1) > _RECTANGLE_SHARE * sizes.prod(axis=1)
    return is_filled & (np.bincount(rings.owner) == _RECTANGLE_CORNERS) & (sizes.min(axis=1) >= SHORTEST_SIDE)


def _are_alone(boxes: Boxes, earlier_boxes: Boxes) -> Bools:
    """Returns whether each box keeps its clearance from the others and from the earlier ones."""
    grown = bx.grown(boxes, _CLEARANCE)
    others = np.vstack([boxes, earlier_boxes])
    indices, _ = meeting_pairs(grown[:, :2], grown[:, 2:], others[:, :2], others[:, 2:])
    # Each meets itself.
    return np.bincount(indices, minlength=len(boxes)) == 1


def _from_bottom_left(rectangles: Floats, axes: Floats) -> Floats:
    """Returns (n, 4, 3) rectangles, each with these (n, 3, 3) axes, so that they start at their bottom left corner."""
    to_top_right = axes[:, 0] + axes[:, 1]
    first_corners = np.einsum("nkd,nd->nk", rectangles, to_top_right).argmin(axis=1)
    order = (first_corners[:, None] + np.arange(_RECTANGLE_CORNERS)) % _RECTANGLE_CORNERS
    return np.take_along_axis(rectangles, order[..., None], axis=1)
