"""Writes windows that come from a scene into their city model, or into one that is made of the scene's meshes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from ..city.file_windows import are_same_windows, windows_in_file, with_outlines
from ..city.frame import Frame
from ..city.mesh_city import MeshCity
from ..city.meshing import triangulate
from ..city.model import City, CityObject, objects_of
from ..city.planes import FlatPolygon
from ..city.polygon_index import PolygonIndex
from ..errors import InputError
from ..formats.city_link import LinkedBuilding
from ..formats.report import ReportedWindow
from ..geometry.wall_set import WallSet
from ..model import Building
from ..shapes.outlines import normal_of
from ..survey.building_notes import BuildingNotes
from ..util.arrays import Bools, Floats
from ..util.progress import Progress

#: Metres by which a point may move on its way through a projection and back.
_PROJECTION_ERROR = 1e-5


@dataclass(frozen=True)
class _Given:
    """What the scene knows of one building, in the frame's metres."""

    windows: list[ReportedWindow]
    #: (t, 3): the middles of its triangles in the scene, and whether each was searched. None takes the mesh's word.
    middles: Floats | None = None
    searched: Bools | None = None
    notes: BuildingNotes = field(default_factory=BuildingNotes)


class GivenWindows:
    """A `WindowSource` for windows that are known already, by the id of their building."""

    def __init__(self, given: Mapping[str, _Given]) -> None:
        self._given = given
        self._unused_ids = [object_id for object_id, own in given.items() if own.windows]
        self._seen_ids: set[str] = set()
        #: The user's marks, by the id of their building.
        self.notes = {object_id: own.notes for object_id, own in given.items()}

    def prepare(self, obj: CityObject, mesh: Building) -> Building:
        """Returns the mesh, in which a triangle counts as searched if the nearest one in the scene does."""
        given = self._given.get(obj.id)
        if given is None:
            return replace(mesh, searched=np.zeros(len(mesh.triangles), bool))
        if given.middles is None or given.searched is None:
            return mesh
        _, nearest = KDTree(given.middles).query(mesh.corners().mean(axis=1))
        return replace(mesh, searched=given.searched[nearest])

    def windows(
        self, objects: Sequence[CityObject], wall_set: WallSet, progress: Progress
    ) -> list[list[ReportedWindow]]:
        """Returns each object's windows, or refuses those that cannot be written."""
        progress(0, "Cutting the openings")
        found = []
        for obj, mesh in zip(objects, wall_set.buildings, strict=True):
            self._seen_ids.add(obj.id)
            windows = self._given[obj.id].windows if obj.id in self._given else []
            if not obj.can_take_lod3 and (windows or mesh.searched.any()):
                _refuse_corrections(obj, windows)
            found.append(list(windows))
        return found

    def require_all_used(self) -> None:
        """Refuses a finished export if the file no longer has a building that has windows in the scene."""
        for object_id in self._unused_ids:
            if object_id not in self._seen_ids:
                raise InputError(f'"{object_id}" is no longer in the city model; import the file again.')


def _refuse_corrections(obj: CityObject, windows: Sequence[ReportedWindow]) -> None:
    """Refuses windows for a building whose LoD3 is in the file, unless they are the ones that it has there."""
    openings = [window for window in windows if window.kind != "balcony"]
    if not are_same_windows(openings, windows_in_file(obj)):
        raise InputError(
            f'"{obj.id}" has an LoD3 already, which Windowsmith does not change, so its windows cannot be written; '
            "import the model without its LoD3, or export only the other buildings."
        )


def windows_of_linked_buildings(city: City, buildings: Sequence[LinkedBuilding]) -> GivenWindows:
    """Returns the windows of imported buildings, moved from the metres that they were imported in to the city's."""

    @cache
    def frame_at_import(version: int, up: str, unit: str) -> Frame:
        return city.frame.as_in_link_version_1() if version == 1 else city.frame.with_pose(up, unit)

    ids = _present_ids(city, buildings)
    given = {}
    for building, object_id in zip(buildings, ids, strict=True):
        link = building.link
        given[object_id] = _in_frame(building, frame_at_import(link.format, link.up, link.unit), city.frame)
    return GivenWindows(given)


def _in_frame(building: LinkedBuilding, imported_in: Frame, frame: Frame) -> _Given:
    """Returns what the scene knows of a building in the metres of `frame`."""

    def convert(points: Floats) -> Floats:
        return frame.to_metres(imported_in.to_file(points + building.link.origin))

    # A mirrored frame turns an outline round. A metre's three edges tell whether this one is.
    origin, east, north, up = convert(np.vstack([np.zeros(3), np.eye(3)]))
    is_mirrored = normal_of(np.array([origin, east, north])) @ (up - origin) < 0
    outlines = [convert(np.array(window.outline)) for window in building.windows]
    windows = with_outlines(building.windows, [outline[::-1] if is_mirrored else outline for outline in outlines])
    unreadable = convert(building.unreadable.reshape(-1, 3)).reshape(-1, 3, 3)
    notes = BuildingNotes(checked=building.checked, unreadable=unreadable)
    return _Given(windows=windows, middles=convert(building.middles), searched=building.searched, notes=notes)


def _present_ids(city: City, buildings: Sequence[LinkedBuilding]) -> list[str]:
    """Returns the id that each imported building has in its city.

    An import with a link of version 1 did not number a repeated id, so there the building's place tells which it is.
    """
    old_buildings = [building for building in buildings if building.link.format == 1]
    if not old_buildings:
        return [building.id for building in buildings]
    old_ids = {building.id for building in old_buildings}
    old_frame = city.frame.as_in_link_version_1()
    namesakes: dict[str, dict[str, Floats]] = {}
    for obj in objects_of(city):
        stem, _, number = obj.id.rpartition("_")
        if stem in old_ids and number.isdigit():
            vertices = triangulate(obj.id, obj.geometry_to_search.polygons).building.vertices
            if len(vertices):
                lowest_corner = old_frame.to_metres(city.frame.to_file(vertices)).min(axis=0)
                namesakes.setdefault(stem, {})[obj.id] = lowest_corner
    return [
        _id_at_origin(building, namesakes.get(building.id, {})) if building.link.format == 1 else building.id
        for building in buildings
    ]


def _id_at_origin(building: LinkedBuilding, lowest_corners: Mapping[str, Floats]) -> str:
    """Returns the last id whose corner rounds down to the building's origin, or else the building's own."""
    for object_id, corner in reversed(list(lowest_corners.items())):
        offset = corner - building.link.origin
        if offset.min() > -_PROJECTION_ERROR and offset.max() < 1 + _PROJECTION_ERROR:
            return object_id
    return building.id


def windows_of_meshes(city: MeshCity, windows: Mapping[str, Sequence[ReportedWindow]]) -> GivenWindows:
    """Returns windows that are listed by their building's name.

    A name that is no building's is that of a tile which has been split. Its windows go to the nearest building.
    """
    given = {obj.id: _Given(windows=list(windows.get(obj.id, ()))) for obj in objects_of(city)}
    homeless = [window for name, listed in windows.items() if name not in given for window in listed]
    if homeless:
        owners = [(obj.id, polygon) for obj in objects_of(city) for polygon in obj.geometry_to_search.polygons]
        index = PolygonIndex([FlatPolygon(polygon) for _, polygon in owners])
        for window in homeless:
            object_id, _ = owners[index.distances_to(np.array(window.outline)).argmin()]
            given[object_id].windows.append(window)
    return GivenWindows(given)
