"""Turns an outline drawn on a wall into a window in space."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import shapely
from numpy.typing import NDArray

from ..model import Outline, Window
from ..shapes import boxes as bx
from ..shapes.outlines import axes_facing, unit_vectors
from ..util.arrays import Bools, Boxes, Floats
from .facets import STEEPEST_LEAN, STEEPEST_LEAN_OF_ROOF, is_steep
from .surface import Surface, apply_maps

#: An outline with less than this share on the wall belongs to something else.
LEAST_ON_WALL = 0.6
#: Metres. Anything narrower is no window.
SHORTEST_SIDE = 0.2
#: Metres within which triangles are in one plane. It is less than a window's offset, so none of them shows through it.
FLAT_WITHIN = 0.004
#: A step or a gap of fewer metres is a seam between two surfaces or tiles, and a window goes on across it. A greater
#: one is an edge of the wall, at which the window ends.
WIDEST_SEAM = 0.05
#: Metres of rounding in a wall's edges and an outline's corners.
ROUNDING = 0.002
#: An outline with this share on a flat wall is wholly on it.
WHOLE_SHARE = 0.9995
#: On a scan this share is enough, since the rest is holes where its triangles lean too far to be wall.
WHOLE_SHARE_OF_SCAN = 0.85
#: Square metres below which an outline only touches a triangle.
TOUCHING_AREA = 1e-9
#: A modelled wall may bend once under a window. Faces with more slopes, told apart to this step, are a scan's.
MOST_FLAT_FACES = 2
SAME_SLOPE = 0.02
_RECTANGLE_CORNERS = 4


@dataclass(frozen=True)
class _Fit:
    """How an outline lies on a surface."""

    #: (n, 3) in the world, counter-clockwise from the bottom left corner.
    outline: Floats
    #: The metres that its plane comes forward for each metre along the wall's x, and along its y.
    slopes: tuple[float, float]
    #: The row of the triangle under most of it.
    row: int


def place(surface: Surface, outlines: Sequence[Outline], wall_number: int, *, trim: bool = True) -> list[Window | None]:
    """Lays outlines, in the wall's metres, on the triangles under them.

    Args:
        trim: Cut each outline where the wall ends or steps back. Otherwise it keeps its shape.

    Returns:
        A window for each outline, or None where too little of it is on the wall.
    """
    if not outlines:
        return []

    most_lean = STEEPEST_LEAN_OF_ROOF if surface.wall.is_roof else STEEPEST_LEAN

    # Most windows of a wall share a plane, and so their axes.
    @cache
    def axes_of(slope_x: float, slope_y: float) -> Floats | None:
        normal = unit_vectors(np.array([-slope_x, -slope_y, 1]) @ surface.wall.axes)
        return axes_facing(normal) if is_steep(normal, most_lean) else None

    quick_fits = _fit_rectangles(surface, outlines, trim=trim)
    windows: list[Window | None] = []
    for index, outline in enumerate(outlines):
        fit = quick_fits.get(index) or _fit_outline(surface, outline.points, trim=trim)
        axes = axes_of(*fit.slopes) if fit else None
        if fit is None or axes is None:
            windows.append(None)
            continue
        window = Window(
            kind=outline.kind,
            score=float(outline.score),
            wall=wall_number,
            outline=fit.outline,
            axes=axes,
            texture=int(surface.texture_of[fit.row]),
            building=surface.building.name,
            layout=outline.layout,
        )
        windows.append(window)
    return windows


def _fit_rectangles(surface: Surface, outlines: Sequence[Outline], *, trim: bool) -> dict[int, _Fit]:
    """Fits, all at once, the outlines that are upright rectangles on one flat face, as most are. Keys are indices."""
    indices = np.flatnonzero([len(outline.points) == _RECTANGLE_CORNERS for outline in outlines])
    points = np.reshape([outlines[index].points for index in indices], (-1, _RECTANGLE_CORNERS, 2))
    drawn_boxes = bx.bounds(points)
    # The outer panes of a curtain wall end at the wall's edges, or a fraction of a pixel beyond them.
    boxes = bx.clipped(drawn_boxes, *surface.wall.size) if trim else drawn_boxes
    rows = surface.row_at(bx.centres(boxes))
    is_plain = _is_upright_rectangle(points) & (rows >= 0)
    is_plain &= bx.areas(boxes) >= LEAST_ON_WALL * bx.areas(drawn_boxes)
    is_plain &= bx.sizes(boxes).min(axis=1) >= SHORTEST_SIDE
    inner_boxes = bx.around(bx.centres(boxes), bx.sizes(boxes) - ROUNDING)
    is_plain[is_plain] = _is_flat_under(surface, inner_boxes[is_plain], surface.to_depth[rows[is_plain]])
    # On a scan none is flat, and uniting its triangles would take long.
    if not is_plain.any():
        return {}
    is_plain[is_plain] = surface.holds(inner_boxes[is_plain])

    rectangles = bx.corners(boxes[is_plain])
    to_depth = surface.to_depth[rows[is_plain]]
    in_world = surface.wall.to_world(np.dstack([rectangles, apply_maps(to_depth[:, None], rectangles)]))
    fits = {}
    for index, outline, (slope_x, slope_y), row in zip(
        indices[is_plain].tolist(), in_world, to_depth[:, :2, 0].tolist(), rows[is_plain].tolist(), strict=True
    ):
        fits[index] = _Fit(outline=outline, slopes=(slope_x, slope_y), row=row)
    return fits


def _is_upright_rectangle(points: Floats) -> Bools:
    """Returns whether each set of (n, 4, 2) points has one at every corner of its bounding box."""
    corners = bx.corners(bx.bounds(points))
    distances = abs(points[:, :, None] - corners[:, None]).sum(axis=3)
    return np.isclose(distances.min(axis=1), 0, atol=1e-9).all(axis=1)


def _is_flat_under(surface: Surface, boxes: Boxes, to_depth: Floats) -> Bools:
    """Returns whether all the triangles near each box lie in that box's plane, which `to_depth` gives."""
    box_indices, rows = surface.near_each(boxes)
    to_step = surface.to_depth[rows] - to_depth[box_indices]
    steps = apply_maps(to_step[:, None], bx.corners(boxes[box_indices]))
    is_flat = np.ones(len(boxes), bool)
    is_flat[box_indices[abs(steps).max(axis=(1, 2)) >= FLAT_WITHIN]] = False
    return is_flat


def _parts_inside(shape: shapely.Geometry, triangles: NDArray[np.object_]) -> NDArray[np.object_]:
    """Returns the part of each triangle that lies inside a shape."""
    left, bottom, right, top = shape.bounds
    # Clipping by an upright rectangle is several times as quick.
    if math.isclose(shape.area, (right - left) * (top - bottom)):
        return shapely.clip_by_rect(triangles, left, bottom, right, top)
    return shapely.intersection(triangles, shape)


class _Footprint:
    """The pieces into which a surface's triangles divide a shape."""

    def __init__(self, surface: Surface, shape: shapely.Geometry) -> None:
        near_rows = surface.near(shapely.bounds(shape))
        pieces = _parts_inside(shape, surface.shapes[near_rows])
        areas = shapely.area(pieces)
        is_piece = areas > TOUCHING_AREA
        self.rows = near_rows[is_piece]
        self.pieces = pieces[is_piece]
        #: Each piece's share of the shape.
        self.shares = areas[is_piece] / shape.area
        self._corners, self._piece_of = shapely.get_coordinates(self.pieces, return_index=True)
        self._depths = apply_maps(surface.to_depth[self.rows[self._piece_of]], self._corners)[:, 0]

    def main_row(self) -> int:
        """Returns the row under most of the shape. Of two with the same share, that is the foremost."""
        return int(self.rows[np.lexsort((self.rows, self.shares.round(3)))[-1]])

    def _heights_above(self, to_depth: Floats) -> Floats:
        """Returns how far each corner of each piece stands in front of a plane."""
        return self._depths - apply_maps(to_depth, self._corners)[:, 0]

    def is_within(self, distance: float, to_depth: Floats) -> Bools:
        """Returns whether each piece stays within this distance of a plane."""
        is_near = np.ones(len(self.rows), dtype=bool)
        is_near[self._piece_of[abs(self._heights_above(to_depth)) > distance]] = False
        return is_near

    def resting_plane(self, to_depth: Floats, is_support: Bools) -> Floats:
        """Returns the plane moved forward or back until it rests on the highest point of the supporting pieces."""
        resting = to_depth.copy()
        resting[2] += self._heights_above(to_depth)[is_support[self._piece_of]].max()
        return resting


def _fit_outline(surface: Surface, outline: Floats, *, trim: bool) -> _Fit | None:
    """Fits an outline of any shape, on any surface. Returns None if too little of it is on the wall."""
    shape = shapely.Polygon(outline)
    if not shape.is_valid:
        shape = shape.convex_hull
    if shape.area <= TOUCHING_AREA:
        return None
    footprint = _Footprint(surface, shape)
    if footprint.shares.sum() < LEAST_ON_WALL:
        return None

    row = footprint.main_row()
    to_depth = surface.to_depth[row]
    flat_share = footprint.shares[footprint.is_within(FLAT_WITHIN, to_depth)].sum()
    slopes = set(map(tuple, np.round(surface.to_depth[footprint.rows, :2, 0] / SAME_SLOPE).tolist()))
    if flat_share >= LEAST_ON_WALL and len(slopes) <= MOST_FLAT_FACES:
        is_support = footprint.is_within(WIDEST_SEAM, to_depth)
        if trim:
            shape = _trimmed(shape, shapely.union_all(footprint.pieces[is_support]))
    else:
        # On a scanned or curved wall no one plane holds the window, so it takes the mean of those under it.
        to_depth = np.average(surface.to_depth[footprint.rows], axis=0, weights=footprint.shares)
        is_support = np.ones(len(footprint.rows), bool)
        if trim and footprint.shares.sum() < WHOLE_SHARE_OF_SCAN:
            # A scan's edge is ragged, and the window's must not follow it.
            shape = shapely.intersection(shape, shapely.box(*shapely.total_bounds(footprint.pieces))).simplify(ROUNDING)
    to_depth = footprint.resting_plane(to_depth, is_support)
    if not isinstance(shape, shapely.Polygon):
        shape = shape.convex_hull
    if shape.is_empty or bx.sizes(np.array(shape.bounds)).min() < SHORTEST_SIDE:
        return None

    points = from_bottom_left(shape)
    slope_x, slope_y = to_depth[:2, 0].tolist()
    in_world = surface.wall.to_world(np.column_stack([points, apply_maps(to_depth, points)]))
    return _Fit(outline=in_world, slopes=(slope_x, slope_y), row=row)


def _trimmed(shape: shapely.Polygon, supported: shapely.Geometry) -> shapely.Polygon:
    """Returns the shape itself if it is supported, and otherwise the largest supported piece."""
    if supported.area >= WHOLE_SHARE * shape.area:
        return shape
    # Growing and shrinking again closes the gap at a seam.
    grown = supported.buffer(WIDEST_SEAM / 2, join_style="mitre")
    closed = grown.buffer(-WIDEST_SEAM / 2, join_style="mitre")
    if closed.area >= WHOLE_SHARE * shape.area:
        return shape
    largest = max(shapely.get_parts(closed), key=lambda part: part.area, default=shapely.Polygon())
    return largest.simplify(ROUNDING)


def from_bottom_left(shape: shapely.Polygon) -> Floats:
    """Returns a polygon's (n, 2) corners, counter-clockwise from the one that is furthest to the bottom left."""
    ring = shape.exterior
    corners = shapely.get_coordinates(ring)[:-1]
    if not ring.is_ccw:
        corners = corners[::-1]
    first = corners.sum(axis=1).argmin()
    return np.concatenate([corners[first:], corners[:first]])
