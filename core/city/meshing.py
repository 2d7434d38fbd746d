"""Turns a city model's polygons into triangles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Building, Texture
from ..util.arrays import Ints
from .model import Polygon
from .planes import FlatPolygon


@dataclass(frozen=True)
class Triangulation:
    """Some polygons as a mesh. Its triangles share no vertices."""

    building: Building
    #: (t,): the index of the polygon that each triangle comes from.
    polygon_of: Ints

    def surface_ids(self, polygons: Sequence[Polygon]) -> list[str]:
        """Returns each triangle's `Polygon.surface_id`, given the polygons that the mesh was made of."""
        return [polygons[index].surface_id for index in self.polygon_of.tolist()]


def triangulate(name: str, polygons: Sequence[Polygon]) -> Triangulation:
    """Returns polygons as the mesh of one building."""
    corners = [np.zeros((0, 3, 3))]
    uvs = [np.zeros((0, 3, 2))]
    textures: dict[Texture, int] = {}
    texture_numbers = []
    for polygon in polygons:
        flat = FlatPolygon(polygon)
        corners.append(flat.points[flat.triangles])
        if polygon.texture:
            uvs.append(np.concatenate(polygon.uvs)[flat.triangles])
            texture_numbers.append(textures.setdefault(polygon.texture, len(textures)))
        else:
            uvs.append(np.zeros((len(flat.triangles), 3, 2)))
            texture_numbers.append(-1)
    triangle_counts = np.array([len(triangles) for triangles in corners[1:]], int)
    polygon_of = np.repeat(np.arange(len(polygons)), triangle_counts)
    vertices = np.concatenate(corners).reshape(-1, 3)
    building = Building(
        name=name,
        vertices=vertices,
        triangles=np.arange(len(vertices)).reshape(-1, 3),
        uvs=np.concatenate(uvs),
        textures=tuple(textures),
        texture_of=np.array(texture_numbers, int)[polygon_of],
        # One batch id for all, so that it is never taken for a tile: the file has said what a building is.
        batch_ids=np.zeros_like(polygon_of),
        searched=np.array([polygon.is_searched for polygon in polygons], bool)[polygon_of],
    )
    return Triangulation(building=building, polygon_of=polygon_of)
