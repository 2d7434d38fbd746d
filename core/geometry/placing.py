"""Turns an outline drawn on a wall into a window in space."""

from collections.abc import Sequence

import numpy as np
import shapely

from .. import boxes as bx
from ..arrays import Boxes, Floats, Ints
from ..model import Window
from ..outlines import axes_facing
from .facets import is_steep
from .surface import Surface, apply_maps

#: An outline with less than this share on the wall belongs to something else.
LEAST_ON_WALL = 0.6
SHORTEST_SIDE = 0.2
FLAT_WITHIN = 0.004
#: Cracks this narrow between triangles are rounding, not edges of the wall.
CRACK = 0.002


def place(
    surface: Surface, outline: Floats, kind: str, score: float, wall_number: int, *, trim: bool = True
) -> Window | None:
    """Lays an (n, 2) outline on the surface under it, trimmed to the wall's edges; None if too little is left."""
    box = bx.bounds(outline)
    rows = surface.near(box)
    if len(rows) and len(outline) == 4 and _is_plain(surface, rows, outline, box):
        main = rows[surface.weights(rows, bx.centres(box)).min(axis=1).argmax()]
        flat, to_depth = bx.corners(box), surface.to_depth[main]
    elif fitted := _fitted(surface, rows, outline, trim):
        flat, to_depth, main = fitted
    else:
        return None
    if len(flat) < 3 or np.ptp(flat, axis=0).min() < SHORTEST_SIDE:
        return None
    normal = np.append(-to_depth[:2, 0], 1) @ surface.wall.axes
    normal /= np.linalg.norm(normal)
    if not is_steep(normal):
        return None
    world = surface.wall.to_world(np.column_stack([flat, apply_maps(to_depth, flat)]))
    texture, building = int(surface.texture_of[main]), surface.building.name
    return Window(kind, float(score), wall_number, world, axes_facing(normal), texture, building)


def _is_plain(surface: Surface, rows: Ints, outline: Floats, box: Boxes) -> bool:
    """Whether it is an upright rectangle well inside one flat face, as most are. They need no clipping."""
    depths = apply_maps(surface.to_depth[rows][:, None], outline)
    is_rectangle = (abs(outline[:, None] - bx.corners(box)).sum(axis=2).min(axis=0) < 1e-9).all()
    return bool(is_rectangle and np.ptp(depths, axis=0).max() < FLAT_WITHIN and surface.holds(box))


def _fitted(surface: Surface, rows: Ints, outline: Floats, trim: bool) -> tuple[Floats, Floats, int] | None:
    """The outline as it fits on the triangles `rows`, the plane that it rests in, and the triangle under most of it."""
    shape = shapely.Polygon(outline)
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
    rows: list[list[Window]] = []
    floor = np.inf
    for window in sorted(windows, key=lambda window: -window.centre @ axes[1]):
        level = window.centre @ axes[1]
        if level < floor:
            rows.append([])
            floor = level - window.height / 2
        rows[-1].append(window)
    return [window for row in rows for window in sorted(row, key=lambda window: window.centre @ axes[0])]
