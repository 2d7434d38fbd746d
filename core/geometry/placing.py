"""Turns an outline drawn on a wall into a window in space."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely

from ..model import Outline, Window
from ..shapes import boxes as bx
from ..shapes.outlines import axes_facing
from ..util.arrays import Bools, Floats, Ints
from .facets import is_steep
from .surface import Surface, apply_maps

#: An outline with less than this share on the wall belongs to something else.
LEAST_ON_WALL = 0.6
SHORTEST_SIDE = 0.2
FLAT_WITHIN = 0.004
#: Cracks this narrow between triangles are rounding, not edges of the wall.
CRACK = 0.002


def place(surface: Surface, outlines: Sequence[Outline], wall_number: int, *, trim: bool = True) -> list[Window | None]:
    """Lays outlines in metres on the surface under them, trimmed to the wall's edges; None where too little is left."""
    if not outlines:
        return []
    is_plain, rows, rectangles = _plain(surface, outlines)
    wall, windows = surface.wall, list[Window | None]()
    laid = wall.to_world(np.dstack([rectangles, apply_maps(surface.to_depth[rows][:, None], rectangles)]))

    @cache
    def axes_of(slope_x: float, slope_y: float) -> Floats | None:
        normal = np.array([-slope_x, -slope_y, 1]) @ wall.axes
        normal /= np.linalg.norm(normal)
        return axes_facing(normal) if is_steep(normal) else None

    for outline, plain, row, world in zip(outlines, is_plain.tolist(), rows.tolist(), laid, strict=True):
        axes = None
        if plain:
            axes = axes_of(*surface.to_depth[row, :2, 0].tolist())
        elif fitted := _fitted(surface, outline.points, trim):
            flat, to_depth, row = fitted
            world = wall.to_world(np.column_stack([flat, apply_maps(to_depth, flat)]))
            axes = axes_of(*to_depth[:2, 0].tolist()) if np.ptp(flat, axis=0).min() >= SHORTEST_SIDE else None
        source = int(surface.texture_of[row]), surface.building.name
        windows.append(
            None
            if axes is None
            else Window(outline.kind, float(outline.score), wall_number, world, axes, *source, layout=outline.layout)
        )
    return windows


def _plain(surface: Surface, outlines: Sequence[Outline]) -> tuple[Bools, Ints, Floats]:
    """Whether each is an upright rectangle well inside one flat face, as most are; its triangle; and its corners."""
    points = np.array([outline.points if len(outline.points) == 4 else np.zeros((4, 2)) for outline in outlines])
    boxes = bx.bounds(points)
    rectangles, rows = bx.corners(boxes), surface.row_at(bx.centres(boxes))
    is_plain = (abs(points[:, :, None] - rectangles[:, None]).sum(axis=3).min(axis=1) < 1e-9).all(axis=1)
    is_plain &= (bx.sizes(boxes).min(axis=1) >= SHORTEST_SIDE) & (rows >= 0) & surface.holds(boxes)
    own, near = surface.near_each(boxes[is_plain])
    own = np.flatnonzero(is_plain)[own]
    steps = apply_maps((surface.to_depth[near] - surface.to_depth[rows[own]])[:, None], rectangles[own])
    is_plain[own[abs(steps).max(axis=(1, 2)) >= FLAT_WITHIN]] = False
    return is_plain, rows, rectangles


def _fitted(surface: Surface, outline: Floats, trim: bool) -> tuple[Floats, Floats, int] | None:
    """The outline as it fits on the wall, the plane that it rests in, and the triangle under most of it."""
    shape, rows = shapely.Polygon(outline), surface.near(bx.bounds(outline))
    if not shape.is_valid:
        shape = shape.convex_hull
    pieces = shapely.intersection(surface.shapes[rows], shape)
    shares = shapely.area(pieces) / max(shape.area, 1e-12)
    rows, pieces, shares = (values[shares > 1e-9] for values in (rows, pieces, shares))
    if shares.sum() < LEAST_ON_WALL:
        return None

    main = rows[np.lexsort((rows, shares.round(3)))[-1]]
    to_depth = surface.to_depth[main]
    points, piece_of = shapely.get_coordinates(pieces, return_index=True)
    depths = apply_maps(surface.to_depth[rows[piece_of]], points)[:, 0]
    level = np.ones(len(rows), dtype=bool)
    level[piece_of[abs(depths - apply_maps(to_depth, points)[:, 0]) > FLAT_WITHIN]] = False
    if shares[level].sum() >= LEAST_ON_WALL:
        covered = shapely.union_all(pieces[level])
    else:
        # On a scanned or curved wall no triangle holds the window, so it rests on the highest point under it.
        covered = shapely.union_all(pieces)
        to_depth = np.average(surface.to_depth[rows], axis=0, weights=shares)
        to_depth[2] += (depths - apply_maps(to_depth, points)[:, 0]).max()
        covered = shape if covered.area > 0.85 * shape.area else covered

    if trim and covered.area < 0.9995 * shape.area:
        shape = _largest_piece(covered)
    return None if shape.is_empty else (from_bottom_left(shape), to_depth, main)


def _largest_piece(covered: shapely.Geometry) -> shapely.Polygon:
    closed = covered.buffer(CRACK, join_style="mitre").buffer(-CRACK, join_style="mitre")
    return max(shapely.get_parts(closed), key=lambda part: part.area, default=shapely.Polygon()).simplify(CRACK)


def from_bottom_left(shape: shapely.Polygon) -> Floats:
    ring = np.array(shape.exterior.coords)[:-1]
    ring = ring if shape.exterior.is_ccw else ring[::-1]
    return np.roll(ring, -int(ring.sum(axis=1).argmin()), axis=0)


def in_reading_order(windows: Sequence[Window], axes: Floats) -> list[Window]:
    """One wall's windows by row from the top, and from left to right within a row."""
    across, levels = (np.reshape([window.centre for window in windows], (-1, 3)) @ axes[:2].T).T.tolist()
    rows, floor = dict[int, float](), np.inf
    for index in sorted(range(len(windows)), key=lambda index: -levels[index]):
        if levels[index] < floor:
            floor = levels[index] - windows[index].height / 2
        rows[index] = floor
    return [windows[index] for index in sorted(rows, key=lambda index: (-rows[index], across[index]))]
