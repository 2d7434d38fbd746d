"""Plans the views in which a person looks over a building: as few as show each of its walls once, and legibly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..shapes import boxes as bx
from ..shapes.elevation import Elevation
from ..shapes.outlines import axes_facing, unit_vectors
from ..util.arrays import Floats
from .surface import Surface
from .visibility import NARROWEST_GAP, Occluders
from .wall_lookup import surfaces_under

#: A wall without windows gets no view of its own if it has a side of fewer metres, as the side of a bay has, or less
#: than this share of the area of the building's largest wall, as a step between two roofs has.
SHORTEST_SIDE = 2.5
SMALLEST_SHARE = 0.05
#: Nor does it if it has fewer square metres, however small the building is.
SMALLEST_AREA = 10.0
#: A wall is probed at about this many points each way.
PROBES_ACROSS = 12
#: Probes stand this many metres off the wall, so that doubled faces do not hide them.
PROBE_OFFSET = 0.05
#: The metres in front of a wall that its view may keep, from the most to the least. More leaves balconies whole.
CLEARANCES = (8.0, 4.0, 2.0, 1.0, NARROWEST_GAP)
#: A wall counts as shown if this share of its open part is.
LEAST_SHOWN = 0.97
#: The cosine of the angle by which a wall may be turned from the view. At 30° a window keeps 87% of its width.
WIDEST_TURN = np.cos(np.radians(30))
#: Metres of width and height up to which a view grows for further walls. On a laptop's screen a window is then still
#: some twenty pixels wide.
LARGEST_VIEW = np.array([50.0, 35.0])
#: Metres by which a further wall may be set back: as a wing is, but not as far as the next street.
DEEPEST_VIEW = 20.0


@dataclass(frozen=True, eq=False)
class _OpenWall:
    """A wall, with (n, 3) points spread over the part of it that faces the open air."""

    surface: Surface
    probes: Floats
    open_area: float


def plan_elevations(surfaces: Sequence[Surface], occluders: Occluders, windows: Sequence[Floats]) -> list[Elevation]:
    """Returns the views, beginning with that of the largest wall.

    Args:
        surfaces: The walls that a search goes over.
        windows: The outlines of the building's windows. A wall that has one is shown however small it is.
    """
    with_windows = set(surfaces_under(surfaces, windows).tolist())
    walls = [_probe(surface, occluders) for surface in surfaces]
    smallest_area = max([SMALLEST_AREA, *(SMALLEST_SHARE * surface.areas.sum() for surface in surfaces)])
    waiting = []
    for number, wall in enumerate(walls):
        is_large = wall.surface.wall.size.min() >= SHORTEST_SIDE and wall.surface.areas.sum() > smallest_area
        if is_large or number in with_windows:
            waiting.append(wall)
    waiting.sort(key=lambda wall: -wall.open_area)

    elevations = []
    while waiting:
        elevation = _elevation_of(waiting[0], occluders)
        left_out = []
        for wall in waiting[1:]:
            widened = _widened(elevation, wall, occluders)
            if widened is None:
                left_out.append(wall)
            else:
                elevation = widened
        elevations.append(elevation)
        waiting = left_out
    return elevations


def _probe(surface: Surface, occluders: Occluders) -> _OpenWall:
    """Finds the open part of a wall. Where that is so small that every probe misses it, the whole wall stands in."""
    steps = (np.arange(PROBES_ACROSS) + 0.5) / PROBES_ACROSS
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) * surface.wall.size
    # The middle of the largest triangle is on the wall even if the whole grid misses it.
    points = np.vstack([surface.flat[surface.areas.argmax()].mean(axis=0), grid])
    rows = surface.row_at(points)
    probes = surface.lift(points[rows >= 0], rows[rows >= 0]) + PROBE_OFFSET * surface.wall.normal
    is_open = occluders.sees_the_sky(probes, surface.wall.normal)
    open_area = float(surface.areas.sum() * is_open.mean())
    return _OpenWall(surface=surface, probes=probes[is_open] if is_open.any() else probes, open_area=open_area)


def _elevation_of(wall: _OpenWall, occluders: Occluders) -> Elevation:
    """Returns the level view of one wall, which keeps as much in front of the wall as hides none of it."""
    axes = axes_facing(unit_vectors(wall.surface.wall.normal * (1, 1, 0)))
    depths = wall.probes @ axes[2]
    # A mansard leans back, and a scanned wall is uneven.
    origin = wall.probes[depths.argmax()] - PROBE_OFFSET * wall.surface.wall.normal
    elevation = _around(Elevation(origin=origin, axes=axes, box=np.zeros(4), clearance=0), wall)
    for clearance in CLEARANCES:
        elevation = replace(elevation, clearance=clearance)
        if _is_shown(elevation, wall, occluders):
            break
    return elevation


def _around(elevation: Elevation, wall: _OpenWall) -> Elevation:
    """Returns the view with its box and its depth grown to hold a wall."""
    plane = wall.surface.wall
    corners = plane.to_world(bx.corners(np.concatenate([np.zeros(2), plane.size])))
    in_view = (corners - elevation.origin) @ elevation.axes.T
    box = bx.bounds(np.vstack([bx.corners(elevation.box), in_view[:, :2]]))
    return replace(elevation, box=box, depth=max(elevation.depth, float(-in_view[:, 2].min())))


def _is_shown(elevation: Elevation, wall: _OpenWall, occluders: Occluders) -> bool:
    """Returns whether a wall lies behind a view's cut, with nothing between the two."""
    towards_viewer = elevation.axes[2]
    to_cut = elevation.clearance - (wall.probes - elevation.origin) @ towards_viewer
    if to_cut.min() <= 0:
        return False
    directions = np.broadcast_to(towards_viewer, wall.probes.shape)
    return bool(occluders.is_clear(wall.probes, directions, float(to_cut.max())).mean() >= LEAST_SHOWN)


def _widened(elevation: Elevation, wall: _OpenWall, occluders: Occluders) -> Elevation | None:
    """Returns the view grown to hold one more wall, or None if it cannot show that wall well."""
    if wall.surface.wall.normal @ elevation.axes[2] < WIDEST_TURN:
        return None
    widened = _around(elevation, wall)
    is_too_large = (bx.sizes(widened.box) > np.maximum(bx.sizes(elevation.box), LARGEST_VIEW)).any()
    if is_too_large or widened.depth > DEEPEST_VIEW:
        return None
    return widened if _is_shown(elevation, wall, occluders) else None
