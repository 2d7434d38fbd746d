"""Tells whether a facade continues from a wall of one building onto a wall of another.

It does where a tile border or a model's division into parts cuts through it. It does not where two houses of a terrace
merely stand in line. Houses stand side by side, so a seam that runs level, or where the walls overlap, is always a cut.
An upright seam is one if the picture's details run on across it. Trees and balconies' shadows do that on a terrace too,
so where a party wall stands behind the seam, one of those details must be as high and as clear as a window.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_erosion, median_filter

from ..shapes import boxes as bx
from ..shapes.on_wall import Tolerance, is_on_wall
from ..shapes.outlines import unit_vectors
from ..util.arrays import Floats, Ints, group_indices, ranks_within
from .sampling import mipmap_levels, sample_points
from .surface import Surface, apply_maps
from .visibility import Occluders

#: How closely two walls must meet. The turn is what one wall's facets may have. The depth allows for two tiles that
#: were simplified apart; a greater step is a setback.
FLUSH = Tolerance(turn=20, depth=0.2)
#: Metres between the probes along a seam, and from the seam to those on either side. That is wider than the cracks
#: between tiles, and much narrower than a window.
PROBE_SPACING = 0.12
#: Metres by which neighbouring tiles may overlap. A wall that reaches further under another does not continue it.
WIDEST_OVERLAP = 2.0
#: Metres. A shorter seam cuts no window worth finding.
SHORTEST_SEAM = 0.5
#: A stretch of seam is level if it advances this far sideways for each metre of its length: 60° from the horizontal.
LEVEL_SHARE = 0.5
#: Metres along an upright seam over which the wall's own shade is taken, as a running median. A window is under half
#: as high, and stands out from it. Plinths, cornices and shadows, which also run on along a terrace, do not.
BACKGROUND_LENGTH = 6.0
#: Metres from the seam at which its two sides are compared. The nearer notices a window that only just crosses it. The
#: further is clear of the colours that bleed in at the edge of a texture's island.
COLOUR_DISTANCES = (0.02, PROBE_SPACING)
#: The standard deviation of grey levels below which a seam runs through plain wall.
PLAIN_CONTRAST = 4.0
#: The correlation between the greys on both sides above which they show the same things.
LEAST_CORRELATION = 0.6
#: A party wall is looked for this many metres behind the facade, and as far to each side of the seam.
PARTY_WALL_REACH = 0.4
#: The fewest metres of height, and grey levels of contrast to its wall, that a window across a party wall must have.
LOWEST_WINDOW = 0.8
WINDOW_CONTRAST = 25.0


@dataclass(frozen=True)
class _EdgeProbes:
    """Points along the edges of a wall's triangles, in the wall's metres."""

    points: Floats
    #: (n, 2) unit vectors that point out of each point's triangle, across its edge.
    outward: Floats
    #: The metres of edge that each point stands for.
    lengths: Floats


def facade_continues(first: Surface, second: Surface, occluders: Occluders) -> bool:
    """Returns whether the two walls meet edge to edge and are parts of one facade."""
    # The smaller wall has fewer edges to probe.
    wall, other = sorted([first, second], key=lambda surface: surface.areas.sum())
    probes = _edge_probes(wall, _rows_facing(wall, other))
    on_seam = _find_seam(wall, other, probes)
    lengths = probes.lengths[on_seam]
    if lengths.sum() < SHORTEST_SEAM:
        return False
    points = probes.points[on_seam]
    outward = probes.outward[on_seam]
    is_level = abs(outward[:, 1]) > LEVEL_SHARE
    is_overlapped = other.row_at(_carried_over(points - PROBE_SPACING * outward, wall, other)) >= 0
    if lengths[is_level | is_overlapped].sum() >= SHORTEST_SEAM:
        return True

    has_party_wall = _has_party_wall(wall, points, outward, occluders)
    for distance in COLOUR_DISTANCES:
        details = _details_across(wall, other, points, distance * outward)
        if _are_alike(details) and (_show_a_window(details) or not has_party_wall):
            return True
    return False


def _carried_over(points: Floats, wall: Surface, other: Surface) -> Floats:
    """Returns (n, 2) points on `wall` in the metres of the `other` wall."""
    return other.flatten(wall.wall.to_world(points))


def _rows_facing(wall: Surface, other: Surface) -> Ints:
    """Returns the rows of `wall` that come near the other wall's bounding rectangle."""
    rectangle = bx.corners(np.array([0, 0, *other.wall.size]))
    box = bx.bounds(_carried_over(rectangle, other, wall))
    return wall.near(bx.around(bx.centres(box), bx.sizes(box) + 2 * PROBE_SPACING))


def _edge_probes(wall: Surface, rows: Ints) -> _EdgeProbes:
    """Spreads points along all three edges of these triangles."""
    triangles = wall.flat[rows]
    starts = triangles.reshape(-1, 2)
    edges = np.roll(triangles, -1, axis=1).reshape(-1, 2) - starts
    across = unit_vectors(edges[:, ::-1] * (1, -1))
    # A triangle with a flipped normal runs clockwise, so its third corner tells which side is out.
    to_third_corner = np.roll(triangles, 1, axis=1).reshape(-1, 2) - starts
    outward = -across * np.sign((across * to_third_corner).sum(axis=1, keepdims=True))

    lengths = np.linalg.norm(edges, axis=1)
    counts = np.ceil(lengths / PROBE_SPACING).astype(int)
    edge_of = np.repeat(np.arange(len(edges)), counts)
    shares = (ranks_within(counts) + 0.5) / counts[edge_of]
    return _EdgeProbes(
        points=starts[edge_of] + shares[:, None] * edges[edge_of],
        outward=outward[edge_of],
        lengths=(lengths / counts)[edge_of],
    )


def _find_seam(wall: Surface, other: Surface, probes: _EdgeProbes) -> Ints:
    """Returns the indices of the probes at which `wall` ends and the other wall goes on, flush with it."""
    beyond = probes.points + PROBE_SPACING * probes.outward
    beyond_on_other = _carried_over(beyond, wall, other)
    other_rows = other.row_at(beyond_on_other)
    found = np.flatnonzero(other_rows >= 0)
    found = found[wall.row_at(beyond[found]) < 0]

    well_inside = probes.points[found] - WIDEST_OVERLAP * probes.outward[found]
    found = found[other.row_at(_carried_over(well_inside, wall, other)) < 0]

    edge_points = wall.lift(probes.points[found], wall.row_nearest(probes.points[found]))
    other_points = other.lift(beyond_on_other[found], other_rows[found])
    return found[is_on_wall(edge_points, wall.wall.normal, other_points, other.wall.normal, FLUSH)]


def _has_party_wall(wall: Surface, points: Floats, outward: Floats, occluders: Occluders) -> bool:
    """Returns whether a wall stands behind most of an upright seam, across the facade."""
    behind = np.full(len(points), -PARTY_WALL_REACH)
    starts = wall.wall.to_world(np.column_stack([points - PARTY_WALL_REACH * outward, behind]))
    is_clear = occluders.is_clear(starts, outward @ wall.wall.axes[:2], 2 * PARTY_WALL_REACH)
    return np.count_nonzero(is_clear) < len(points) / 2


def _details_across(wall: Surface, other: Surface, points: Floats, steps: Floats) -> Floats:
    """Returns (2, n): what stands out from the wall's shade on each side of an upright seam, from its bottom up.

    Args:
        points: (n, 2) along the seam, on `wall`.
        steps: (n, 2) from each point to where the other wall is read. `wall` is read as far the opposite way.
    """
    upwards = np.argsort(points[:, 1])
    greys = _greys_at(wall, (points - steps)[upwards])
    other_greys = _greys_at(other, _carried_over((points + steps)[upwards], wall, other))
    return np.array([_without_background(greys), _without_background(other_greys)])


def _are_alike(details: Floats) -> bool:
    """Returns whether both sides of a seam show details, and the same ones."""
    return bool(details.std(axis=1).min() >= PLAIN_CONTRAST and np.corrcoef(details)[0, 1] > LEAST_CORRELATION)


def _show_a_window(details: Floats) -> bool:
    """Returns whether both sides of a seam are clearly darker, or both clearly lighter, over a window's height."""
    run = np.ones(round(LOWEST_WINDOW / PROBE_SPACING), bool)
    is_dark = (details < -WINDOW_CONTRAST).all(axis=0)
    is_light = (details > WINDOW_CONTRAST).all(axis=0)
    return bool(binary_erosion(is_dark, run).any() or binary_erosion(is_light, run).any())


def _without_background(greys: Floats) -> Floats:
    """Returns the greys along a seam, less their running median."""
    return greys - median_filter(greys, round(BACKGROUND_LENGTH / PROBE_SPACING), mode="nearest")


def _greys_at(surface: Surface, points: Floats) -> Floats:
    """Returns the wall's grey level at each of (n, 2) points, averaged over about the probes' spacing."""
    rows = surface.row_nearest(points)
    uvs = apply_maps(surface.to_uv[rows], points)
    greys = np.zeros(len(points))
    for group in group_indices(surface.texture_of[rows]):
        texture = surface.building.textures[surface.texture_of[rows[group[0]]]]
        level = int(mipmap_levels(surface.densities[rows[group], 1].min() * PROBE_SPACING))
        greys[group] = sample_points(surface.store, texture, level, *uvs[group].T).mean(axis=1)
    return greys
