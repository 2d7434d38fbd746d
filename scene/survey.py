"""Surveys buildings with their windows as they stand, and writes views and training data of them.

None of this searches for windows or changes a building. A wall that was never searched is said to be so.
"""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ..core.engine.tasks.survey import (
    BuildingsAsTheyStand,
    CaptureViews,
    ExportTrainingData,
    SurveyFacades,
    SurveyTarget,
    WrittenPictures,
)
from ..core.formats.report import ReportedWindow
from ..core.settings import Settings, ViewSettings
from ..core.shapes.outlines import transformed
from ..core.survey.building_notes import BuildingNotes
from ..core.survey.source import UNSAVED_NAME, SurveySource
from ..core.util.steps import Steps
from . import engine
from .context import current_scene
from .custom_properties import properties_of
from .edit.checked import is_checked
from .read.buildings import read_buildings
from .read.coordinates import full_name, origin_in_metres, reference_system
from .read.mesh import MeshSnapshot
from .status import SurveyedFacade
from .surface_ids import read_surface_ids
from .unreadable import unreadable_triangles
from .windows import searched
from .windows.objects import buildings_among, windows_by_building
from .windows.reporting import describe_windows

#: The scene's property that holds the id under which it was surveyed before its file had a path.
UNSAVED_ID_PROPERTY = "_windowsmith_unsaved_id"
#: Tells this Blender's scenes from those of any other, whose session UIDs are the same numbers.
_SESSION_ID = uuid.uuid4().hex


@dataclass(frozen=True)
class Survey:
    """The facades of some buildings."""

    #: By the building's session UID: each facade, with its triangles in the building's own coordinates.
    facades: dict[int, list[SurveyedFacade]]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """Buildings as they were read from the scene, and as the engine takes them."""

    snapshots: list[MeshSnapshot]
    model: BuildingsAsTheyStand
    warnings: list[str]


def has_unsearched_walls(building: Object) -> bool:
    """Returns whether Find Windows has yet to go over a textured wall of the building."""
    if searched.is_searched(building):
        return not searched.is_wholly_searched(building)
    # Which way is up is known only after a search, so any textured face may be a wall.
    with searched.mesh_as_searched(building) as mesh:
        return bool(searched.textured_faces(building, mesh).any())


def survey(objects: Sequence[Object], settings: Settings, folder: Path | None = None) -> Steps[Survey]:
    """Works out the figures of the buildings' facades. With a `folder`, it also stores them in the survey there."""
    crs = reference_system(buildings_among(objects), settings.crs)
    reading = yield from read_as_they_stand(objects, settings)
    target = None
    if folder is not None:
        names = list(_distinct_building_names().values())
        target = SurveyTarget(folder=folder, source=_open_file_as_source(), building_names=names)
    task = SurveyFacades(
        model=reading.model,
        settings=settings,
        target=target,
        crs=crs,
        shift=origin_in_metres(reading.snapshots[0].pose).tolist(),
    )
    surveyed = yield from engine.run(task)
    facades = {}
    for snapshot, placed_facades in zip(reading.snapshots, surveyed.facades, strict=True):
        to_local = np.linalg.inv(snapshot.to_metres)
        facades[snapshot.session_uid] = [
            (placed.facade, transformed(to_local, placed.triangles)) for placed in placed_facades
        ]
    return Survey(facades=facades, warnings=(*reading.warnings, *surveyed.warnings))


def capture_views(
    objects: Sequence[Object], settings: Settings, views: ViewSettings, staging_folder: Path
) -> Steps[WrittenPictures]:
    """Renders each main facade of the buildings into an empty folder."""
    reading = yield from read_as_they_stand(objects, settings)
    written = yield from engine.run(CaptureViews(model=reading.model, views=views, folder=staging_folder))
    return replace(written, warnings=reading.warnings + written.warnings)


def export_training_data(objects: Sequence[Object], settings: Settings, staging_folder: Path) -> Steps[WrittenPictures]:
    """Writes the buildings' searched walls, with their windows as labels, into an empty folder."""
    reading = yield from read_as_they_stand(objects, settings)
    written = yield from engine.run(ExportTrainingData(model=reading.model, folder=staging_folder))
    return replace(written, warnings=reading.warnings + written.warnings)


def stored_unsaved_id() -> str | None:
    """Returns the id under which the open file was surveyed before it was first saved, or None if it was not."""
    unsaved_id = properties_of(current_scene()).get(UNSAVED_ID_PROPERTY)
    return unsaved_id if isinstance(unsaved_id, str) else None


def _open_file_as_source() -> SurveySource:
    """Describes the open .blend file as an input of the survey. An unsaved one gets an id, which is saved with it."""
    if bpy.data.filepath:
        path = Path(bpy.data.filepath)
        return SurveySource(path=path, name=path.name, unsaved_id=stored_unsaved_id())
    scene = current_scene()
    # Derived, not drawn at random, so that it is the same again after Undo has taken the property away.
    unsaved_id = f"{_SESSION_ID}-{scene.session_uid}"
    scene[UNSAVED_ID_PROPERTY] = unsaved_id
    return SurveySource(path=None, name=UNSAVED_NAME, unsaved_id=unsaved_id)


def read_as_they_stand(objects: Sequence[Object], settings: Settings) -> Steps[Reading]:
    """Reads the buildings among some objects, with their windows."""
    snapshots, warnings = yield from read_buildings(objects, settings)
    windows_by_uid = {building.session_uid: windows for building, windows in windows_by_building().items()}
    by_uid = {obj.session_uid: obj for obj in current_scene().objects}
    names = _distinct_building_names()
    buildings = []
    for snapshot in snapshots:
        name = names.get(snapshot.session_uid, snapshot.building.name)
        buildings.append(replace(snapshot.building, name=name))
    model = BuildingsAsTheyStand(
        buildings=buildings,
        openings=[_openings(windows_by_uid.get(snapshot.session_uid, []), snapshot) for snapshot in snapshots],
        notes=[_notes(by_uid[snapshot.session_uid], snapshot) for snapshot in snapshots],
    )
    return Reading(snapshots=snapshots, model=model, warnings=warnings)


def _distinct_building_names() -> dict[int, str]:
    """Returns the name of each of the scene's buildings, by its session UID. It does not depend on the selection.

    A copy has the full name of its original, so it goes by its object's name.
    """
    names = {}
    taken = set()
    for building in sorted(buildings_among(list(current_scene().objects)), key=lambda obj: obj.name):
        name = building.name if full_name(building) in taken else full_name(building)
        names[building.session_uid] = name
        taken.add(name)
    return names


def _notes(building: Object, snapshot: MeshSnapshot) -> BuildingNotes:
    return BuildingNotes(
        checked=is_checked(building),
        unreadable=transformed(snapshot.to_metres, unreadable_triangles(building)),
        surface_ids=read_surface_ids(building),
    )


def _openings(objects: Sequence[Object], building: MeshSnapshot) -> list[ReportedWindow]:
    """Describes a building's windows, doors and balconies in upright metres."""
    by_part = describe_windows("", objects, building.to_metres)
    return [opening for openings in by_part.values() for opening in openings]
