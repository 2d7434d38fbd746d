"""Facets: connected, exactly coplanar sets of steep triangles, turned to face the open air."""

from dataclasses import dataclass

import numpy as np

from ..model import Building
from ..shapes.outlines import unit_vectors
from ..shapes.triangles import triangle_area_normals, triangle_bounds
from ..util.arrays import Bools, Floats, Ints, ranks_within
from .connectivity import coplanar_components, welded
from .visibility import Occluders

#: A surface that leans further from the vertical is a roof.
STEEPEST_LEAN = np.radians(20)
#: A roof that leans less, and so is pitched at 58° or more, is searched too. Mansards start at about 60°, and ordinary
#: pitched roofs end at about 55°.
STEEPEST_LEAN_OF_ROOF = np.radians(32)
#: Square metres of one exact plane. A smaller slope is a cornice, or a stray triangle of a scan.
SMALLEST_ROOF = 6.0
#: Square metres below which a facet may be one of the many small triangles of a scanned wall.
SMALL_AREA = 1.0
#: Those point much more at random, so they count up to this lean.
STEEPEST_LEAN_OF_SMALL = np.radians(70)
#: Square metres below which a triangle has no normal to speak of.
DEGENERATE_AREA = 1e-8
#: One ray is cast for so many square metres, which finds any open patch that could hold a window.
AREA_PER_PROBE = 1.0
#: This bounds the rays for a huge triangle, such as one of a model in centimetres.
MOST_PROBES_PER_TRIANGLE = 400
#: The steps of the R2 low-discrepancy sequence, which spreads any number of points evenly over a square.
_R2_STEPS = np.array([0.7548776662, 0.5698402910])


@dataclass(frozen=True)
class Facets:
    """A building's facets. The first two arrays have a row for each triangle, and the rest a row for each facet."""

    #: Indices into the building's triangles.
    triangles: Ints
    facet_of: Ints
    normals: Floats
    centres: Floats
    areas: Floats
    #: The corners of the facet's bounding box.
    lowest: Floats
    highest: Floats
    #: Whether it is steep and some of it faces the open air.
    is_facade: Bools
    #: Whether it is a roof that is steep and large enough to be searched, and some of it faces the sky.
    is_steep_roof: Bools


def is_steep(normals: Floats, most_lean: float = STEEPEST_LEAN) -> Bools:
    """Returns whether surfaces with these (..., 3) unit normals are upright enough to be walls."""
    return abs(normals[..., 2]) <= np.sin(most_lean)


def find_facets(building: Building, occluders: Occluders, wanted: Bools) -> Facets | None:
    """Groups the building's `wanted` triangles into facets. Returns None if none of them is steep."""
    corners = building.corners()
    is_usable = wanted & np.isfinite(building.uvs).all(axis=(1, 2)) & np.isfinite(corners).all(axis=(1, 2))
    triangles = np.flatnonzero(is_usable)
    area_normals = triangle_area_normals(corners[triangles])
    areas = np.linalg.norm(area_normals, axis=1)
    may_be_wall = (areas > DEGENERATE_AREA) & (abs(area_normals[:, 2]) <= np.sin(STEEPEST_LEAN_OF_SMALL) * areas)
    if not may_be_wall.any():
        return None
    triangles = triangles[may_be_wall]
    corners = corners[triangles]
    area_normals = area_normals[may_be_wall]
    areas = areas[may_be_wall]
    welded_triangles = welded(building.vertices, building.triangles[triangles])
    facet_of = coplanar_components(welded_triangles, area_normals / areas[:, None])

    by_facet = np.argsort(facet_of, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(facet_of[by_facet]) > 0])
    facet_areas = np.add.reduceat(areas[by_facet], starts)
    normals = unit_vectors(np.add.reduceat(area_normals[by_facet], starts))
    sorted_corners = corners.take(by_facet, axis=0)
    # The three corners are taken apart because NumPy is slow along an axis of three.
    first, second, third = sorted_corners.swapaxes(0, 1)
    weighted_centres = (first + second + third) / 3 * areas[by_facet, None]
    lowest, highest = triangle_bounds(sorted_corners)

    is_upright = is_steep(normals)
    may_be_roof = ~is_upright & is_steep(normals, STEEPEST_LEAN_OF_ROOF) & (facet_areas >= SMALLEST_ROOF)
    is_probed = (is_upright | may_be_roof)[facet_of]
    probes, probed_triangles = _spread_probes(corners[is_probed], areas[is_probed])
    open_sides = _open_sides(normals, probes, facet_of[is_probed][probed_triangles], occluders)
    normals[open_sides < 0] *= -1
    return Facets(
        triangles=triangles,
        facet_of=facet_of,
        normals=normals,
        centres=np.add.reduceat(weighted_centres, starts) / facet_areas[:, None],
        areas=facet_areas,
        lowest=np.minimum.reduceat(lowest, starts),
        highest=np.maximum.reduceat(highest, starts),
        is_facade=is_upright & (open_sides != 0),
        is_steep_roof=may_be_roof & (open_sides != 0) & (normals[:, 2] > 0),
    )


def _spread_probes(corners: Floats, areas: Floats) -> tuple[Floats, Ints]:
    """Returns points spread evenly over (n, 3, 3) triangles, and the triangle of each."""
    counts = np.clip(np.ceil(areas / AREA_PER_PROBE), 1, MOST_PROBES_PER_TRIANGLE).astype(int)
    triangle_of = np.repeat(np.arange(len(corners)), counts)
    # The sequence starts at the centroid. Points in the far half of the square are folded back into the triangle.
    weights = (1 / 3 + ranks_within(counts)[:, None] * _R2_STEPS) % 1
    weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
    first_corners = corners[triangle_of, 0]
    edges = corners[triangle_of, 1:] - first_corners[:, None]
    return first_corners + np.einsum("nk,nkd->nd", weights, edges), triangle_of


def _open_sides(normals: Floats, probes: Floats, facet_of_probe: Ints, occluders: Occluders) -> Ints:
    """Returns, for each facet, 1 if its front faces the open air, -1 if only its back does, and 0 if neither.

    A facet that is open only at the back has a flipped normal.
    """
    sides = np.zeros(len(normals), int)
    for side in (1, -1):
        is_undecided = sides[facet_of_probe] == 0
        facets = facet_of_probe[is_undecided]
        is_open = occluders.sees_the_sky(probes[is_undecided], side * normals[facets])
        sides[facets[is_open]] = side
    return sides
