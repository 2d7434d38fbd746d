"""Merges polygons that are really one face, such as the triangles of a wall, and tells what a face is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geometry.connectivity import components, coplanar_components, welded
from ..shapes.outlines import normal_of
from ..shapes.triangles import triangle_normals
from ..util.arrays import Floats, Ints
from .edges import open_edges
from .meshing import triangulate
from .model import WALL, Polygon, SemanticSurface
from .planes import Plane, polygons_in, rings_of

#: Metres by which polygons may stand out of one plane and still become one.
FLAT_WITHIN = 0.005
#: Texture coordinates that are this close are the same, which is a tenth of a texel on a large atlas.
_UV_STEP = 1e-5
#: Metres to which the corners are rounded while their shapes are united.
_UNION_GRID = 1e-4
#: A ring with fewer has no area.
_FEWEST_CORNERS = 3
#: The vertical part of a wall's normal is less than this, which is a lean of 20°.
_STEEPEST_WALL = 0.35
#: Metres above a building's lowest point within which a level face is its floor.
_FLOOR_HEIGHT = 0.5


def merged(polygons: Sequence[Polygon]) -> list[Polygon]:
    """Returns the polygons with those united that share an edge, a plane and a meaning, and whose texture runs on."""
    groups: dict[int, list[Polygon]] = {}
    for polygon, group in zip(polygons, _merge_groups(polygons).tolist(), strict=True):
        groups.setdefault(group, []).append(polygon)
    if len(groups) == len(polygons):
        return list(polygons)
    # A union swallows overlaps and slivers. That tidies a loose mesh, but would open a closed building.
    must_keep_edges = any(polygon.shell for polygon in polygons) or not open_edges(polygons)
    result = []
    for members in groups.values():
        united = _united(members) if len(members) > 1 else members
        if must_keep_edges and open_edges(united) != open_edges(members):
            united = members
        result += united
    return result


def _merge_groups(polygons: Sequence[Polygon]) -> Ints:
    """Returns a number for each polygon, which is the same for those that can become one."""
    meanings: dict[object, int] = {}
    meaning_numbers = []
    for polygon in polygons:
        meaning = polygon.surface, polygon.opening, polygon.shell, polygon.texture, polygon.theme, polygon.is_searched
        meaning_numbers.append(meanings.setdefault(meaning, len(meanings)))
    if len(meanings) == len(polygons):
        return np.arange(len(polygons))
    triangulation = triangulate("", polygons)
    mesh = triangulation.building
    if not len(mesh.triangles):
        return np.arange(len(polygons))
    # Two corners are the same only if their place, their texture coordinates and their meaning all are.
    corner_keys = np.column_stack(
        [
            welded(mesh.vertices, mesh.triangles).ravel(),
            np.round(mesh.uvs.reshape(-1, 2) / _UV_STEP),
            np.repeat(np.array(meaning_numbers)[triangulation.polygon_of], 3),
        ]
    )
    _, corner_numbers = np.unique(corner_keys, axis=0, return_inverse=True)
    patch_of = coplanar_components(corner_numbers.reshape(-1, 3), triangle_normals(mesh.corners()))
    # A graph of the polygons and then the patches, in which each triangle links its polygon to its patch.
    node_count = len(polygons) + len(patch_of)
    return components(node_count, triangulation.polygon_of, len(polygons) + patch_of)[: len(polygons)]


def _united(group: list[Polygon]) -> list[Polygon]:
    """Returns one polygon for several, or the several if they do not make one flat piece."""
    plane = Plane.through(group[0].rings[0])
    points = np.concatenate([ring for polygon in group for ring in polygon.rings])
    if abs((points - plane.origin) @ plane.normal).max() > FLAT_WITHIN:
        return group
    shapes = [plane.shape_of(polygon.rings) for polygon in group]
    parts = polygons_in(shapely.union_all(shapes, grid_size=_UNION_GRID))
    if len(parts) != 1:
        return group
    # Each corner of the union is one of the group's own, which is taken unrounded.
    tree = KDTree(plane.flatten(points))
    exterior, *holes = [_without_repeats(tree.query(ring)[1], points) for ring in rings_of(parts[0])]
    if len(exterior) < _FEWEST_CORNERS:
        return group
    # The rounding can open a crack between two polygons, which closes again with their own corners.
    ring_indices = [exterior, *(hole for hole in holes if not _is_crack(plane.flatten(points[hole])))]
    united = replace(group[0], rings=[points[indices] for indices in ring_indices])
    if not united.texture:
        return [united]
    uvs = np.concatenate([ring for polygon in group for ring in polygon.uvs])
    return [replace(united, uvs=[uvs[indices] for indices in ring_indices])]


def _without_repeats(indices: Ints, points: Floats) -> Ints:
    """Returns the indices of a ring's corners without those that lie on the next one."""
    steps = np.linalg.norm(points[indices] - points[np.roll(indices, -1)], axis=1)
    return indices[steps > _UNION_GRID]


def _is_crack(ring: Floats) -> bool:
    """Returns whether an (n, 2) ring is no wider than the rounding of a union."""
    if len(ring) < _FEWEST_CORNERS:
        return True
    shape = shapely.Polygon(ring)
    return bool(shape.area <= shape.length * _UNION_GRID)


def with_surfaces(polygons: Sequence[Polygon]) -> list[Polygon]:
    """Gives each polygon that has no semantic surface one of its own, whose type is told from its slope."""
    ground = min((polygon.rings[0][:, 2].min() for polygon in polygons), default=0)
    typed = []
    for number, polygon in enumerate(polygons):
        if polygon.surface or polygon.opening:
            typed.append(polygon)
        else:
            surface = SemanticSurface(type=_type_by_slope(polygon, ground), number=number, listing=None)
            typed.append(replace(polygon, surface=surface))
    return typed


def _type_by_slope(polygon: Polygon, ground: float) -> str:
    """Returns the type of a face, given the height of its building's lowest point."""
    exterior = polygon.rings[0]
    if abs(normal_of(exterior)[2]) < _STEEPEST_WALL:
        return WALL
    return "GroundSurface" if exterior[:, 2].max() < ground + _FLOOR_HEIGHT else "RoofSurface"
