"""The engine's tasks that carry city models into Blender and out again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...formats.archives import model_file
from ...formats.city_link import LinkedBuilding
from ...formats.report import ReportedWindow
from ...model import Building
from ...settings import Settings
from ...survey.building_notes import BuildingNotes
from ...util.arrays import Floats
from ..task import Task, TaskContext


@dataclass(frozen=True)
class CityMesh:
    """One building or part of a city model, ready to become an object."""

    #: Named by its id, in the frame's metres. It has no triangles if all of its shape is in its parts.
    building: Building
    #: For a part, the id of its building.
    parent: str
    attributes: dict[str, object]
    #: For each triangle, such as "WallSurface"; empty where the file gives none.
    surface_types: list[str]
    #: For each triangle, as `Polygon.surface_id`.
    surface_ids: Sequence[str] = ()


@dataclass(frozen=True)
class ReadCity(Task[list[CityMesh]]):
    """Reads a CityGML or CityJSON file as meshes."""

    path: Path
    up: str = "auto"
    unit: str = "auto"
    theme: str = ""

    def run(self, context: TaskContext) -> list[CityMesh]:
        """Returns each building, followed by its parts."""
        from ...city.meshing import triangulate
        from ...city.model import objects_of
        from ...city.sources import no_buildings_error, open_city

        context.progress(0, "Reading the city")
        meshes = []
        for obj in objects_of(open_city(self.path, self.up, self.unit, self.theme)):
            polygons = obj.geometry_to_search.polygons
            mesh = triangulate(obj.id, polygons)
            types = [polygon.surface.type if polygon.surface else "" for polygon in polygons]
            meshes.append(
                CityMesh(
                    building=with_shared_vertices(mesh.building),
                    parent=obj.parent,
                    attributes=obj.attributes,
                    surface_types=[types[index] for index in mesh.polygon_of],
                    surface_ids=mesh.surface_ids(polygons),
                )
            )
        if not any(mesh.surface_types for mesh in meshes):
            raise no_buildings_error()
        return meshes


def with_shared_vertices(building: Building) -> Building:
    """Returns a mesh in which triangles that meet share their vertices, as they do in a modelled one."""
    from ...geometry.connectivity import welded

    if not len(building.triangles):
        return building
    triangles = welded(building.vertices, building.triangles)
    _, first_corners = np.unique(triangles, return_index=True)
    vertices = building.vertices[building.triangles.ravel()[first_corners]]
    return replace(building, vertices=vertices, triangles=triangles)


@dataclass(frozen=True)
class Target:
    """The files that a city export writes."""

    folder: Path
    #: Without an extension.
    name: str
    #: Any of `CITY_EXPORTS`.
    kinds: Sequence[str]
    #: Those with which the buildings are surveyed for their attributes.
    settings: Settings = field(default_factory=Settings)


@dataclass(frozen=True)
class WrittenCity:
    """What came of a city export."""

    #: The scene's windows and doors that the file holds, by kind.
    opening_counts: dict[str, int]
    warnings: list[str]


@dataclass(frozen=True)
class WriteImportedCity(Task[WrittenCity]):
    """Writes a city model again, with the windows that its imported buildings have in the scene."""

    source: Path
    up: str
    unit: str
    theme: str
    buildings: Sequence[LinkedBuilding]
    target: Target

    def run(self, context: TaskContext) -> WrittenCity:
        """Writes nothing if some of the windows cannot be written."""
        from ...city.sources import open_city
        from ...pipelines.city import Wanted, enrich_city
        from ...pipelines.export_city import windows_of_linked_buildings

        with model_file(self.source) as file:
            city = open_city(file, self.up, self.unit, self.theme)
            given = windows_of_linked_buildings(city, self.buildings)
            wanted = Wanted(lod3=True, settings=self.target.settings, folders=context.folders, notes=given.notes)
            results = enrich_city(city, given, wanted, context.progress)
            given.require_all_used()
            images = results.write(self.target.folder, self.target.name, self.target.kinds)
            return WrittenCity(dict(results.opening_counts), warnings=results.stray_warnings() + images.warnings())


@dataclass(frozen=True)
class WriteMeshesAsCity(Task[WrittenCity]):
    """Writes meshes and their windows as a new city model. A tile is split into its buildings."""

    meshes: Sequence[Building]
    #: By the name of their building, in the meshes' metres.
    windows: Mapping[str, Sequence[ReportedWindow]]
    target: Target
    #: The reference system that the meshes lie in; empty if they are on no map.
    crs: str = ""
    #: By the name of their mesh, in its metres.
    notes: Mapping[str, BuildingNotes] = field(default_factory=dict)

    def run(self, context: TaskContext) -> WrittenCity:
        """Writes each mesh as LoD2, and as LoD3 too if it has windows or was searched."""
        from ...city.mesh_city import MeshCity
        from ...city.mesh_frame import mesh_frame
        from ...geometry.tiles import split_tile
        from ...pipelines.city import Wanted, enrich_city
        from ...pipelines.export_city import windows_of_meshes

        frame = mesh_frame(self.crs, self.meshes[0].vertices[0])
        mesh_of_part = {part: mesh for mesh in self.meshes for part in split_tile(mesh)}
        city = MeshCity(list(mesh_of_part), frame)
        given = windows_of_meshes(city, self.windows)
        notes = {part.name: self.notes.get(mesh.name, BuildingNotes()) for part, mesh in mesh_of_part.items()}
        wanted = Wanted(lod3=True, settings=self.target.settings, folders=context.folders, notes=notes)
        results = enrich_city(city, given, wanted, context.progress)
        images = results.write(self.target.folder, self.target.name, self.target.kinds)
        return WrittenCity(dict(results.opening_counts), warnings=results.stray_warnings() + images.warnings())


@dataclass(frozen=True)
class CheckReferenceSystem(Task[float]):
    """Refuses a reference system that a mesh cannot be in."""

    crs: str
    #: A point of the mesh in upright metres, once its pose is known.
    point: Floats | None = None

    def run(self, context: TaskContext) -> float:
        """Returns the metres in the system's unit."""
        from ...city.mesh_frame import mesh_frame

        return float(mesh_frame(self.crs, self.point).to_metres(np.ones((1, 3)))[0, 0])
