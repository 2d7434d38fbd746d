"""Hands out a city's buildings in groups that fit in memory, each with the neighbours that can hide its walls."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..model import Building
from ..util.arrays import Floats
from .disk_table import temporary_database
from .meshing import Triangulation, triangulate
from .model import City, CityObject
from .sources import no_buildings_error

#: A group ends with the building that brings it to this many objects. Parts stay with their building.
GROUP_SIZE = 40
#: Metres within which another building can shut a wall in.
NEIGHBOURS_WITHIN = 30.0


@dataclass(frozen=True)
class Group:
    """Some buildings and parts that are searched together."""

    meshes: dict[CityObject, Triangulation]
    #: The triangles of all the buildings near them, their own included, without textures.
    neighbours: Building
    #: The shares of the city that are done before it and after it.
    start: float
    end: float


class _Neighbourhood:
    """Every building's triangles, on disk, by their place on the map."""

    def __init__(self) -> None:
        self._database = temporary_database()
        self._database.execute("CREATE VIRTUAL TABLE plans USING rtree(number, west, east, south, north, +corners)")
        self.count = 0

    def add(self, building: Building) -> None:
        """Stores a building's triangles."""
        west, south, _ = building.vertices.min(axis=0).tolist()
        east, north, _ = building.vertices.max(axis=0).tolist()
        row = self.count, west, east, south, north, building.corners().tobytes()
        self._database.execute("INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?)", row)
        self.count += 1

    def around(self, buildings: list[Building]) -> Building:
        """Returns the stored triangles of the buildings near any of these, as one mesh."""
        query = "SELECT number, corners FROM plans WHERE east > ? AND north > ? AND west < ? AND south < ?"
        found: dict[int, Floats] = {}
        for building in buildings:
            low = building.vertices[:, :2].min(axis=0) - NEIGHBOURS_WITHIN
            high = building.vertices[:, :2].max(axis=0) + NEIGHBOURS_WITHIN
            for number, corners in self._database.execute(query, low.tolist() + high.tolist()):
                found[number] = np.frombuffer(corners).reshape(-1, 3)
        vertices = np.concatenate(list(found.values()))
        triangle_count = len(vertices) // 3
        return Building(
            name="",
            vertices=vertices,
            triangles=np.arange(len(vertices)).reshape(-1, 3),
            uvs=np.zeros((triangle_count, 3, 2)),
            textures=(),
            texture_of=np.full(triangle_count, -1),
        )

    def __del__(self) -> None:
        self._database.close()


def _meshes_by_family(city: City) -> Iterator[dict[CityObject, Triangulation]]:
    """Yields the meshes of each building and its parts, without those that have no triangle."""
    for family in city.families():
        meshes = {obj: triangulate(obj.id, obj.geometry_to_search.polygons) for obj in family}
        yield {obj: mesh for obj, mesh in meshes.items() if len(mesh.polygon_of)}


def in_groups(city: City) -> Iterator[Group]:
    """Yields a city's buildings in the file's order. It reads the city twice: first for the neighbours."""
    neighbourhood = _Neighbourhood()
    for family in _meshes_by_family(city):
        for mesh in family.values():
            neighbourhood.add(mesh.building)
    total = neighbourhood.count
    if not total:
        raise no_buildings_error()
    done = 0
    meshes: dict[CityObject, Triangulation] = {}
    for family in _meshes_by_family(city):
        meshes.update(family)
        if meshes and (len(meshes) >= GROUP_SIZE or done + len(meshes) == total):
            neighbours = neighbourhood.around([mesh.building for mesh in meshes.values()])
            yield Group(meshes=meshes, neighbours=neighbours, start=done / total, end=(done + len(meshes)) / total)
            done += len(meshes)
            meshes = {}
