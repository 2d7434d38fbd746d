"""Groups a building's facets into walls."""

from dataclasses import replace

import numpy as np

from ..model import Building, Wall
from ..shapes.outlines import axes_facing
from ..util.arrays import Bools, Ints, ranks_within
from .facets import SMALL_AREA, SMALLEST_ROOF, STEEPEST_LEAN, STEEPEST_LEAN_OF_ROOF, Facets, find_facets, is_steep
from .growing import GrownWall, RegionGrower
from .visibility import Occluders

#: A wall with a shorter side in metres, or a smaller area in square metres, can hold no window.
SHORTEST_SIDE = 0.5
SMALLEST_AREA = 0.5
#: A mansard can be as steep as a leaning wall. It leans back by more than a builder's batter, is flat as no scan is,
#: is no taller than two storeys, and starts above the ground floor. The last three are metres.
LEAST_MANSARD_LEAN = np.radians(9)
MANSARD_RELIEF = 0.03
TALLEST_MANSARD = 8.0
LOWEST_EAVES = 2.0


def find_walls(building: Building, occluders: Occluders, wanted: Bools) -> list[Wall]:
    """Returns the walls that the `wanted` triangles form in the open air, and after them the steep roofs.

    Both go clockwise by the way they face, from +Y.
    """
    facets = find_facets(building, occluders, wanted)
    if facets is None:
        return []
    walls = _grow_all(building, facets, facets.is_facade | (facets.areas < SMALL_AREA), STEEPEST_LEAN)
    if facets.is_steep_roof.any():
        roof_facets = replace(facets, is_facade=facets.is_steep_roof)
        walls += _grow_all(building, roof_facets, facets.is_steep_roof.copy(), STEEPEST_LEAN_OF_ROOF)
    foot = facets.lowest[:, 2].min()
    return [replace(wall, is_roof=True) if _is_roof(wall, foot) else wall for wall in walls]


def _is_roof(wall: Wall, foot: float) -> bool:
    """Returns whether it leans too far for a wall, or is the flat, raised band of a very steep mansard."""
    if not is_steep(wall.normal):
        return True
    if wall.normal[2] < np.sin(LEAST_MANSARD_LEAN) or wall.size.prod() < SMALLEST_ROOF:
        return False
    is_flat = abs(wall.corners[..., 2]).max() < MANSARD_RELIEF
    return bool(is_flat and wall.size[1] < TALLEST_MANSARD and wall.origin[2] > foot + LOWEST_EAVES)


def _grow_all(building: Building, facets: Facets, is_free: Bools, most_lean: float) -> list[Wall]:
    """Returns, in the order of their numbers, the walls that the free facets form around those that are facades."""
    in_facet_order = facets.triangles[np.lexsort((facets.triangles, facets.facet_of))]
    counts = np.bincount(facets.facet_of, minlength=len(facets.areas))
    starts = np.cumsum(counts) - counts
    grower = RegionGrower(facets, is_free)
    walls = []
    # Areas are rounded so that equal facets keep their order wherever the building stands.
    largest_first = np.argsort(-facets.areas.round(6), kind="stable")
    for seed in largest_first[facets.is_facade[largest_first]].tolist():
        if not grower.is_free[seed]:
            continue
        grown = grower.grow(seed)
        open_area = facets.areas[grown.facets] @ facets.is_facade[grown.facets]
        if open_area < SMALLEST_AREA or not is_steep(grown.normal, most_lean):
            continue
        own_counts = counts[grown.facets]
        triangles = in_facet_order[starts[grown.facets].repeat(own_counts) + ranks_within(own_counts)]
        wall = _make_wall(building, triangles, grown)
        if wall.size.min() >= SHORTEST_SIDE:
            walls.append(wall)
    return sorted(walls, key=_numbering_key)


def _make_wall(building: Building, triangles: Ints, grown: GrownWall) -> Wall:
    """Expresses the triangles in the grown wall's plane, measured from their bottom left corner."""
    axes = axes_facing(grown.normal)
    corners = (building.vertices.take(building.triangles[triangles], axis=0) - grown.centre) @ axes.T
    bottom_left = np.array([corners[..., 0].min(), corners[..., 1].min(), 0])
    return Wall(origin=grown.centre + bottom_left @ axes, axes=axes, triangles=triangles, corners=corners - bottom_left)


def _numbering_key(wall: Wall) -> tuple[float, ...]:
    """Sorts walls by their azimuth in whole degrees, and then by their place to the centimetre."""
    azimuth = round(np.degrees(np.arctan2(wall.normal[0], wall.normal[1]))) % 360
    along, height, outward = (wall.axes @ wall.origin).round(2)
    return azimuth, along, height, outward
