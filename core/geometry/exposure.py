"""How much of a wall faces the open air."""

import numpy as np

from ..util.arrays import Bools
from .surface import Surface
from .visibility import Occluders

#: Probes stand about this many metres apart.
PROBE_SPACING = 1.0
#: Along each side, a small wall still gets enough probes to give a share, and a large one no more than that needs.
FEWEST_PROBES = 6
MOST_PROBES = 48


def exposure(surface: Surface, occluders: Occluders) -> tuple[float, Bools]:
    """Returns the wall's square metres in the open, and a coarse picture of where they are, top row first.

    The picture spans the wall's bounding rectangle, and is true where there is no wall.
    """
    wall = surface.wall
    column_count, row_count = np.clip(np.ceil(wall.size / PROBE_SPACING), FEWEST_PROBES, MOST_PROBES).astype(int)
    across = (np.arange(column_count) + 0.5) / column_count
    down = (np.arange(row_count) + 0.5) / row_count
    x, y = np.meshgrid(across, 1 - down)
    probes = np.column_stack([x.ravel(), y.ravel()]) * wall.size
    rows = surface.row_at(probes)
    is_on_wall = rows >= 0

    is_open = np.ones(len(probes), dtype=bool)
    is_open[is_on_wall] = occluders.sees_the_sky(surface.lift(probes[is_on_wall], rows[is_on_wall]), wall.normal)
    open_share = is_open[is_on_wall].mean() if is_on_wall.any() else 1
    # The united shape counts doubled faces once.
    area = surface.areas.sum() if surface.shape is None else surface.shape.area
    return float(area * open_share), is_open.reshape(row_count, column_count)
