"""Tells apart the buildings of a tile, which is one mesh for a whole district."""

from dataclasses import replace

import numpy as np
import shapely

from ..model import Building
from ..shapes.triangles import triangle_bounds
from ..util.arrays import Floats, Ints, group_indices
from .connectivity import components, welded

#: A mesh with fewer separate structures is one building with its sheds and wings.
FEWEST_BUILDINGS = 5
#: Metres. Anything lower is a fence or a prop.
LOWEST_BUILDING = 2.5
#: Footprints grow by so many metres, so that pieces which only lean on one another meet.
FOOTPRINT_MARGIN = 0.3
#: A piece with this share of its footprint over another's, such as a roof or a chimney, is part of it. Houses in a
#: terrace share far less.
STACKED_SHARE = 0.4
#: A piece with a footprint of fewer square metres is a loose sheet of wall, and joins whatever it touches.
SHEET_AREA = 1.0


def split_tile(building: Building) -> list[Building]:
    """Returns a tile's buildings, named after it and their batch id or number, or the mesh itself if it is just one."""
    part_of = building.batch_ids
    if not len(part_of):
        vertices = np.nan_to_num(building.vertices, posinf=0, neginf=0)
        part_of = _structures(vertices, building.triangles)
        heights = _heights(vertices, building.triangles, part_of)
        if np.count_nonzero(heights > LOWEST_BUILDING) < FEWEST_BUILDINGS:
            return [building]
    groups = group_indices(part_of)
    if len(groups) == 1:
        return [building]
    return [replace(building.only(group), name=f"{building.name}_{part_of[group[0]]}") for group in groups]


def _structures(vertices: Floats, triangles: Ints) -> Ints:
    """Returns the number of each triangle's structure: a connected piece, with the pieces that stand on or in it."""
    corners = welded(vertices, triangles)
    piece_of_vertex = components(corners.max() + 1, corners[:, :2].ravel(), corners[:, 1:].ravel())
    piece_of = piece_of_vertex[corners[:, 0]]
    if piece_of.max() + 1 < FEWEST_BUILDINGS:
        return piece_of
    plan_points = [vertices[triangles[piece], :2].reshape(-1, 2) for piece in group_indices(piece_of)]
    hulls = shapely.convex_hull([shapely.linestrings(points) for points in plan_points])
    footprints = shapely.buffer(hulls, FOOTPRINT_MARGIN, quad_segs=1)
    first, second = shapely.STRtree(footprints).query(footprints, "intersects")
    shared_areas = shapely.area(shapely.intersection(footprints[first], footprints[second]))
    is_stacked = shared_areas > STACKED_SHARE * shapely.area(footprints)[first]
    is_sheet = shapely.area(hulls)[first] < SHEET_AREA
    is_part = is_stacked | is_sheet
    return components(len(footprints), first[is_part], second[is_part])[piece_of]


def _heights(vertices: Floats, triangles: Ints, structure_of: Ints) -> Floats:
    """Returns each structure's height from its lowest corner to its highest."""
    bottoms, tops = triangle_bounds(vertices[:, 2].take(triangles))
    lowest = np.full(structure_of.max() + 1, np.inf)
    highest = np.full(structure_of.max() + 1, -np.inf)
    np.minimum.at(lowest, structure_of, bottoms)
    np.maximum.at(highest, structure_of, tops)
    return highest - lowest
