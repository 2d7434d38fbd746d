"""Between a city model's polygons and triangles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..geometry.facets import components, coplanar_components, welded
from ..geometry.surface import affine_maps, apply_maps, signed_areas
from ..model import Building, Texture
from ..shapes.outlines import axes_facing, normal_of
from ..util.arrays import Floats, Ints
from .model import Polygon

FLAT_WITHIN = 0.005


@dataclass(frozen=True, eq=False)
class Flattened:
    """A polygon in its own plane."""

    polygon: Polygon

    @cached_property
    def axes(self) -> Floats:
        return axes_facing(normal_of(self.polygon.rings[0]))

    @cached_property
    def origin(self) -> Floats:
        return self.polygon.rings[0].mean(axis=0)

    @cached_property
    def points(self) -> Floats:
        return np.concatenate(self.polygon.rings)

    def flatten(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.axes[:2].T

    @cached_property
    def shape(self) -> shapely.Geometry:
        exterior, *holes = map(self.flatten, self.polygon.rings)
        return shapely.make_valid(shapely.Polygon(exterior, holes), method="structure", keep_collapsed=False)

    @cached_property
    def triangles(self) -> Ints:
        """(t, 3) indices into `points`, turning as the exterior ring does."""
        flat = self.flatten(self.points)
        fan = np.column_stack([np.zeros(len(flat) - 2, int), np.arange(1, len(flat) - 1), np.arange(2, len(flat))])
        # A quad is split as mesh formats split it, so that its texture lies as it does there.
        if len(flat) <= 4 and (signed_areas(flat[fan]) > 0).all():
            return fan
        corners = shapely.get_coordinates(shapely.constrained_delaunay_triangles(self.shape)).reshape(-1, 4, 2)[:, :3]
        triangles = KDTree(flat).query(corners)[1].reshape(-1, 3)
        areas = signed_areas(flat[triangles])
        return np.where(areas[:, None] > 0, triangles, triangles[:, ::-1])[abs(areas) > 1e-12]

    def uvs_at(self, flat: Floats) -> Floats:
        corners = self.flatten(self.points)[self.triangles]
        weights = apply_maps(affine_maps(corners, np.broadcast_to(np.eye(3), (len(corners), 3, 3))), flat[:, None])
        under = weights.min(axis=2).argmax(axis=1)
        uvs = np.concatenate(self.polygon.uvs)[self.triangles[under]]
        return np.einsum("nk,nkd->nd", weights[np.arange(len(flat)), under], uvs)


def to_mesh(name: str, polygons: Sequence[Polygon]) -> tuple[Building, Ints]:
    """The building, and the polygon that each of its triangles comes from."""
    textures: dict[Texture, int] = {}
    corners, uvs, owners = [np.zeros((0, 3, 3))], [np.zeros((0, 3, 2))], []
    for index, polygon in enumerate(polygons):
        flat = Flattened(polygon)
        corners.append(flat.points[flat.triangles])
        uvs.append(np.concatenate(polygon.uvs)[flat.triangles] if polygon.texture else corners[-1][..., :2] * 0)
        owners += [index] * len(flat.triangles)
    numbers = np.array([textures.setdefault(p.texture, len(textures)) if p.texture else -1 for p in polygons], int)
    vertices, owner = np.concatenate(corners).reshape(-1, 3), np.array(owners, int)
    triangles = np.arange(len(vertices)).reshape(-1, 3)
    # One batch id for all: the file has already said what a building is.
    return Building(name, vertices, triangles, np.concatenate(uvs), (*textures,), numbers[owner], 0 * owner), owner


def from_mesh(building: Building) -> list[Polygon]:
    corners, uvs = building.vertices[building.triangles], building.uvs.astype(float)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    textures = np.where(np.isfinite(uvs).all(axis=(1, 2)), building.texture_of, -1)
    return merged(
        [
            Polygon([corners[i]], texture=building.textures[textures[i]], uvs=[uvs[i]])
            if textures[i] >= 0
            else Polygon([corners[i]])
            for i in np.flatnonzero(areas > 1e-8)
        ]
    )


def merged(polygons: Sequence[Polygon]) -> list[Polygon]:
    """Neighbours in one plane whose texture runs on become one, so that a window need not stop at a diagonal."""
    mesh, owner = to_mesh("", polygons)
    if not len(owner):
        return list(polygons)
    corners, surfaces = mesh.vertices[mesh.triangles], np.array([polygon.surface for polygon in polygons])[owner]
    labels = np.broadcast_to(np.column_stack([mesh.texture_of, surfaces])[:, None], mesh.uvs.shape)
    keys = np.concatenate(
        [welded(mesh.vertices, mesh.triangles)[..., None], np.round(mesh.uvs * 1e5), labels], axis=-1
    ).reshape(-1, 5)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    patch = coplanar_components(np.unique(keys, axis=0, return_inverse=True)[1].reshape(-1, 3), normals)
    groups: dict[int, list[Polygon]] = {}
    for polygon, group in zip(
        polygons, components(len(polygons) + len(owner), owner, len(polygons) + patch), strict=False
    ):
        groups.setdefault(group, []).append(polygon)
    return [polygon for group in groups.values() for polygon in (_united(group) if len(group) > 1 else group)]


def _united(group: list[Polygon]) -> list[Polygon]:
    plane, points = Flattened(group[0]), np.concatenate([ring for polygon in group for ring in polygon.rings])
    if abs((points - plane.origin) @ plane.axes[2]).max() > FLAT_WITHIN:
        return group
    shapes = [shapely.Polygon(plane.flatten(p.rings[0]), list(map(plane.flatten, p.rings[1:]))) for p in group]
    united = shapely.union_all(shapely.make_valid(shapes), grid_size=1e-4)
    if not isinstance(united, shapely.Polygon) or united.is_empty:
        return group
    united, nearest = shapely.orient_polygons(united), KDTree(plane.flatten(points))
    rings = [nearest.query(np.array(ring.coords)[:-1])[1] for ring in (united.exterior, *united.interiors)]
    uvs = [np.concatenate([uv for p in group for uv in p.uvs])[ring] for ring in rings] if group[0].texture else []
    return [replace(group[0], rings=[points[ring] for ring in rings], uvs=uvs)]


def kind_by_slope(polygon: Polygon, ground: float) -> str:
    """For a polygon whose file gives it no type."""
    if abs(normal_of(polygon.rings[0])[2]) < 0.35:
        return "WallSurface"
    return "GroundSurface" if polygon.rings[0][:, 2].max() < ground + 0.5 else "RoofSurface"
