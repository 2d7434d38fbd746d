"""Tells apart the buildings of a tile, which is one mesh for a whole district."""

from dataclasses import replace

import numpy as np
import shapely

from ..model import Building
from ..util.arrays import Floats, Ints, group_indices
from .facets import components, welded

#: A mesh with fewer separate structures is one building with its sheds and wings.
FEWEST_BUILDINGS = 5
#: Anything lower is a fence or a prop.
LOWEST_BUILDING = 2.5


def _structures(vertices: Floats, triangles: Ints) -> Ints:
    """For each triangle its connected piece. A piece that stands mostly on or in another is part of that."""
    vertex = welded(vertices, triangles)
    piece_of = components(vertex.max() + 1, vertex[:, :2].ravel(), vertex[:, 1:].ravel())[vertex[:, 0]]
    if piece_of.max() + 1 < FEWEST_BUILDINGS:
        return piece_of
    points = [vertices[triangles[piece], :2] for piece in group_indices(piece_of)]
    hulls = shapely.convex_hull([shapely.linestrings(some.reshape(-1, 2)) for some in points])
    plans = shapely.buffer(hulls, 0.3, quad_segs=1)
    first, second = shapely.STRtree(plans).query(plans, "intersects")
    areas = shapely.area(plans)
    stacked = shapely.area(shapely.intersection(plans[first], plans[second])) > 0.4 * areas[first]
    # Walls that were modelled as loose sheets only meet at their ends.
    stacked |= shapely.area(hulls)[first] < 1
    return components(len(plans), first[stacked], second[stacked])[piece_of]


def split_tile(building: Building) -> list[Building]:
    """Its buildings, named after it and their batch id or number; or itself if it is a single one."""
    part_of = building.batch_ids
    if not len(part_of):
        vertices = np.nan_to_num(building.vertices, posinf=0, neginf=0)
        part_of, heights = _structures(vertices, building.triangles), vertices[building.triangles.T, 2]
        low, high = np.full(part_of.max() + 1, np.inf), np.full(part_of.max() + 1, -np.inf)
        np.minimum.at(low, part_of, heights.min(axis=0))
        np.maximum.at(high, part_of, heights.max(axis=0))
        if (high - low > LOWEST_BUILDING).sum() < FEWEST_BUILDINGS:
            return [building]
    groups = group_indices(part_of)
    if len(groups) == 1:
        return [building]
    return [replace(building.only(some), name=f"{building.name}_{part_of[some[0]]}") for some in groups]
