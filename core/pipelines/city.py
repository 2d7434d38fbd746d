"""Goes through a city group by group: takes its windows from a source, cuts them in, and surveys its facades."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from ..city.file_windows import opening_for, with_outlines
from ..city.frame import Frame
from ..city.groups import Group, in_groups
from ..city.lod3 import lod3_from
from ..city.meshing import Triangulation
from ..city.model import City, CityObject, Polygon
from ..city.openings import OpeningCutter
from ..city.results import CityResults, ObjectResult
from ..city.unique_ids import UniqueIds
from ..formats.report import ReportedWindow
from ..geometry.wall_set import WallSet
from ..model import Building
from ..settings import Folders, Settings
from ..survey.building_notes import BuildingNotes
from ..survey.facade import Facade
from ..survey.placing import placed
from ..survey.walls import survey_wall_set
from ..util.arrays import Bools
from ..util.progress import Progress, sub_progress


class WindowSource(Protocol):
    """Where a city's windows come from: the networks, or a scene in which the user has corrected them."""

    def prepare(self, obj: CityObject, mesh: Building) -> Building:
        """Returns an object's mesh, with `searched` set for the triangles that this source knows about."""

    def windows(
        self, objects: Sequence[CityObject], wall_set: WallSet, progress: Progress
    ) -> list[list[ReportedWindow]]:
        """Returns each object's windows in the frame's metres. The wall set holds their prepared meshes."""


@dataclass(frozen=True)
class Wanted:
    """What to make of a city besides its windows."""

    facades: bool = False
    #: An LoD3 has the survey's figures as attributes, so it needs the facades too.
    lod3: bool = False
    #: How the facades are surveyed.
    settings: Settings = field(default_factory=Settings)
    folders: Folders = field(default_factory=Folders)
    #: The user's marks, by the id of their building.
    notes: Mapping[str, BuildingNotes] = field(default_factory=dict)


def enrich_city(city: City, source: WindowSource, wanted: Wanted, progress: Progress) -> CityResults:
    """Returns the results for every building and part that has a shape."""
    progress(0, "Reading the city")
    return enrich_groups(city, in_groups(city), source, wanted, progress)


def enrich_groups(
    city: City, groups: Iterable[Group], source: WindowSource, wanted: Wanted, progress: Progress
) -> CityResults:
    """Returns the results for some of a city's groups."""
    results = CityResults(city)
    opening_ids = UniqueIds()
    for group in groups:
        objects = list(group.meshes)
        meshes = [source.prepare(obj, mesh.building) for obj, mesh in group.meshes.items()]
        wall_set = WallSet(meshes, [group.neighbours], is_pose_known=city.frame.crs is not None)
        found = source.windows(objects, wall_set, sub_progress(progress, group.start, group.end))
        searched = [_searched_triangles(mesh, wall_set) for mesh in meshes]

        polygons = _polygons_for_lod3(group, searched, found)
        cutter = OpeningCutter(polygons)
        for index, obj in enumerate(objects):
            if obj.id in polygons:
                planned = _planned(found[index], obj, cutter, opening_ids)
                pairs = zip(found[index], planned, strict=True)
                results.stray_windows += [window.name for window, trimmed in pairs if trimmed is None]
                found[index] = [trimmed for trimmed in planned if trimmed is not None]
        cut_polygons = cutter.cut() if wanted.lod3 else {}

        facades = _facades(group, wall_set, found, wanted, city.frame)
        for index, obj in enumerate(objects):
            result = ObjectResult(windows=found[index], is_searched=bool(searched[index].any()))
            lod3 = lod3_from(cut_polygons[obj.id], facades[index]) if obj.id in cut_polygons else None
            results.add(obj, result, facades[index], lod3)
    return results


def _searched_triangles(mesh: Building, wall_set: WallSet) -> Bools:
    """Returns whether each triangle was searched: its source says so, and it shows an image that is sharp enough."""
    if mesh in wall_set.unsearchable:
        return np.zeros(len(mesh.triangles), bool)
    searched = mesh.searched & ~np.isin(mesh.texture_of, [-1, *wall_set.unreadable_textures(mesh)])
    legible = wall_set.legible(mesh)
    for surface in wall_set.textured_surfaces(mesh):
        if surface not in legible:
            searched[surface.triangles] = False
    return searched


def _marked_polygons(obj: CityObject, mesh: Triangulation, searched: Bools) -> list[Polygon]:
    """Returns an object's polygons, each marked as searched if all its triangles were."""
    polygons = obj.geometry_to_search.polygons
    is_searched = np.ones(len(polygons), bool)
    is_searched[mesh.polygon_of[~searched]] = False
    return [replace(polygon, is_searched=flag) for polygon, flag in zip(polygons, is_searched.tolist(), strict=True)]


def _polygons_for_lod3(
    group: Group, searched: list[Bools], found: list[list[ReportedWindow]]
) -> dict[str, list[Polygon]]:
    """Returns, by id, the polygons of the objects that get an LoD3: those of whose windows something is known."""
    polygons = {}
    for (obj, mesh), own_searched, windows in zip(group.meshes.items(), searched, found, strict=True):
        if obj.can_take_lod3 and (windows or own_searched.any()):
            polygons[obj.id] = _marked_polygons(obj, mesh, own_searched)
    return polygons


def _planned(
    windows: Sequence[ReportedWindow], obj: CityObject, cutter: OpeningCutter, opening_ids: UniqueIds
) -> list[ReportedWindow | None]:
    """Plans the windows' holes, and returns each window as it was trimmed to fit, or None if it lies on no wall."""
    # A balcony is no opening.
    openings = {
        index: opening_for(window, opening_ids.take(f"{window.kind}_{window.id}"))
        for index, window in enumerate(windows)
        if window.kind != "balcony"
    }
    outlines = cutter.plan_all(obj.id, [np.array(windows[index].outline) for index in openings], [*openings.values()])
    on_walls = {index: outline for index, outline in zip(openings, outlines, strict=True) if outline is not None}
    trimmed = with_outlines([windows[index] for index in on_walls], [*on_walls.values()])

    planned = [None if index in openings else window for index, window in enumerate(windows)]
    for index, window in zip(on_walls, trimmed, strict=True):
        planned[index] = window
        # Only now is its size known.
        openings[index].attributes.update(width=window.width, height=window.height)
    return planned


def _facades(
    group: Group, wall_set: WallSet, found: list[list[ReportedWindow]], wanted: Wanted, frame: Frame
) -> list[list[Facade]]:
    """Returns each building's facades, or none if they are not wanted."""
    if not (wanted.facades or wanted.lod3):
        return [[] for _ in found]
    notes = [
        replace(
            wanted.notes.get(obj.id, BuildingNotes()), surface_ids=mesh.surface_ids(obj.geometry_to_search.polygons)
        )
        for obj, mesh in group.meshes.items()
    ]
    surveyed = survey_wall_set(wall_set, found, wanted.settings, wanted.folders, notes)
    return [placed([wall.facade for wall in walls], frame) for walls in surveyed]
