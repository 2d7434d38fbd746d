"""How much of a wall faces the open air."""

import numpy as np

from ..util.arrays import Bools
from .surface import Surface, apply_maps
from .visibility import Occluders

#: Probes stand about this many metres apart, with this few and this many along a side.
SPACING, FEWEST, MOST = 1.0, 6, 48


def exposure(surface: Surface, occluders: Occluders) -> tuple[float, Bools]:
    """Its square metres in the open, and a coarse picture of where they are, top row first."""
    wall = surface.wall
    columns, rows = np.clip(np.ceil(wall.size / SPACING), FEWEST, MOST).astype(int)
    x, y = np.meshgrid((np.arange(columns) + 0.5) / columns, 1 - (np.arange(rows) + 0.5) / rows)
    spots = np.column_stack([x.ravel(), y.ravel()]) * wall.size
    under = surface.row_at(spots)
    on_wall = under >= 0
    points = np.column_stack([spots[on_wall], apply_maps(surface.to_depth[under[on_wall]], spots[on_wall])])
    is_open = np.ones(len(spots), dtype=bool)
    is_open[on_wall] = occluders.sees_the_sky(wall.to_world(points), wall.axes[2])
    # Doubled faces count once.
    whole = surface.areas.sum() if surface.shape is None else surface.shape.area
    return float(whole * (is_open[on_wall].mean() if on_wall.any() else 1)), is_open.reshape(rows, columns)
