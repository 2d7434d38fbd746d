"""Writes buildings with their windows, as they now stand, as CityGML or CityJSON."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.city import Target, WriteImportedCity, WriteMeshesAsCity, WrittenCity
from ...core.errors import InputError
from ...core.formats.city_link import CityLink, LinkedBuilding
from ...core.formats.report import ReportedWindow
from ...core.geometry.pose import TURNS
from ...core.geometry.pose_unit import UNITS
from ...core.settings import Settings
from ...core.shapes.outlines import transformed, translation
from ...core.survey.building_notes import BuildingNotes
from ...core.util.steps import Steps
from .. import engine
from ..custom_properties import properties_of
from ..edit.checked import is_checked
from ..mesh_arrays import evaluated_mesh
from ..read.buildings import read_buildings
from ..read.coordinates import (
    origin_in_metres,
    reference_system,
    stored_pose,
    unit_scale,
)
from ..read.shown_images import name_outside_images
from ..unreadable import unreadable_triangles
from ..windows.nearest import triangles_of
from ..windows.objects import buildings_among, windows_by_building
from ..windows.origins import CITY_LINK, windows_by_source
from ..windows.repair import repair_scene
from ..windows.reporting import describe_windows
from ..windows.searched import searched_triangles

#: A building whose matrix differs from its imported one by less has not been turned or scaled.
_MATRIX_TOLERANCE = 1e-4


def source_of(objects: Sequence[Object]) -> Path | None:
    """Returns the city model that some of the objects were imported from, or None if none was."""
    return _one_file([CityLink.from_text(obj[CITY_LINK]) for obj in filter(_is_imported, objects)])


def _is_imported(obj: Object) -> bool:
    """Returns whether an object has a link to a city model."""
    return CITY_LINK in properties_of(obj)


def _one_file(links: Sequence[CityLink]) -> Path | None:
    """Returns the file that all the links lead to, or refuses if there are several."""
    files = {link.file for link in links}
    if len(files) > 1:
        raise InputError("These buildings come from several files; select those of one, and export each in turn.")
    return next(iter(files), None)


def export_city_model(
    objects: Sequence[Object], settings: Settings, folder: Path, name: str, kinds: Sequence[str]
) -> Steps[WrittenCity]:
    """Writes NAME.gml, NAME.city.json or both into a folder.

    If some of the objects were imported from a city model, it writes that model with their windows, wherever they now
    stand in the scene, and leaves the other objects out. Otherwise it makes a new city model of the meshes.
    """
    repair_scene()
    buildings = buildings_among(objects)
    target = Target(folder=folder, name=name, kinds=list(kinds), settings=settings)
    source = source_of(buildings)
    if source is None:
        return (yield from _export_meshes(buildings, settings, target))
    if not source.is_file():
        raise InputError(f"{source} is gone; put the imported file back there, since the export adds to it.")
    linked, warnings = _linked_buildings(buildings)
    _one_file([building.link for building in linked])
    first = next(filter(_is_imported, buildings))
    up, unit = _pose_of_file(first)
    theme = CityLink.from_text(first[CITY_LINK]).theme
    task = WriteImportedCity(source=source, up=up, unit=unit, theme=theme, buildings=linked, target=target)
    written = yield from engine.run(task)
    return replace(written, warnings=warnings + written.warnings)


def _linked_buildings(buildings: Sequence[Object]) -> tuple[list[LinkedBuilding], list[str]]:
    """Returns the imported buildings among some objects, and warnings about the windows that cannot be exported."""
    windows_of = windows_by_building()
    linked: dict[tuple[str, str], LinkedBuilding] = {}
    faces_taken: dict[tuple[str, str], frozenset[int]] = {}
    warnings = []
    # Blender numbers a copy's name, so by name the original comes first.
    for obj in sorted(buildings, key=lambda obj: obj.name):
        with evaluated_mesh(obj) as mesh:
            middles = triangles_of(mesh).mean(axis=1)
            searched = searched_triangles(obj, mesh)
        for source in windows_by_source(obj, windows_of[obj]):
            key = source.name, source.link
            earlier = linked.get(key)
            is_piece = earlier is not None and faces_taken[key].isdisjoint(source.face_numbers)
            is_copy = earlier is not None and not is_piece and (bool(earlier.windows) or not source.windows)
            if is_copy or not source.link:
                if source.windows:
                    reason = "is a copy of another building" if is_copy else "is not from the imported city model"
                    warnings.append(f'"{obj.name}" {reason}, so it and its windows were left out.')
                continue
            # An import of an earlier release may have been taken for a tile, whose windows are listed by part.
            by_part = describe_windows(source.name, source.windows, source.to_imported)
            building = LinkedBuilding(
                id=source.name,
                link=CityLink.from_text(source.link),
                windows=list(itertools.chain.from_iterable(by_part.values())),
                middles=transformed(source.to_imported, middles),
                searched=searched,
                checked=is_checked(obj),
                unreadable=transformed(source.to_imported, unreadable_triangles(obj)),
            )
            linked[key] = _with_piece(linked[key], building) if is_piece else building
            faces_taken[key] = faces_taken[key] | source.face_numbers if is_piece else source.face_numbers
    return list(linked.values()), warnings


def _with_piece(building: LinkedBuilding, piece: LinkedBuilding) -> LinkedBuilding:
    """Returns an imported building together with faces that the user has separated from it."""
    return replace(
        building,
        windows=[*building.windows, *piece.windows],
        middles=np.concatenate([building.middles, piece.middles]),
        searched=np.concatenate([building.searched, piece.searched]),
        checked=building.checked and piece.checked,
        unreadable=np.concatenate([building.unreadable, piece.unreadable]),
    )


def _pose_of_file(building: Object) -> tuple[str, str]:
    """Returns the Up and the Unit of an imported building's file.

    Find Windows may have learnt since the import that the file lies on its side, or is not in metres. That is the
    file's doing only if the user has not turned or scaled the building.
    """
    link = CityLink.from_text(building[CITY_LINK])
    matrix = np.array(building.matrix_world)[:3, :3] * unit_scale()
    to_imported = windows_by_source(building, [])[0].to_imported[:3, :3]
    pose = stored_pose(building)
    if np.allclose(matrix, to_imported, atol=_MATRIX_TOLERANCE) and not np.allclose(pose, np.eye(3)):
        for up, unit in itertools.product(TURNS, UNITS):
            if np.allclose(pose, TURNS[up] * UNITS[unit]):
                return up, "auto" if unit == "m" else unit
    return link.up, link.unit


def _export_meshes(buildings: Sequence[Object], settings: Settings, target: Target) -> Steps[WrittenCity]:
    """Writes meshes as a new city model, upright, in metres, and at their model's own place on the map."""
    crs = reference_system(buildings, settings.crs)
    snapshots, _ = yield from read_buildings(buildings, settings)
    windows_by_uid = {obj.session_uid: windows for obj, windows in windows_by_building().items()}
    objects = {obj.session_uid: obj for obj in buildings}
    meshes = []
    notes = {}
    windows: dict[str, list[ReportedWindow]] = {}
    for snapshot in snapshots:
        shift = origin_in_metres(snapshot.pose)
        building = snapshot.building
        meshes.append(replace(building, vertices=building.vertices + shift))
        own_windows = windows_by_uid.get(snapshot.session_uid, [])
        to_map = translation(shift) @ snapshot.to_metres
        windows.update(describe_windows(building.name, own_windows, to_map))
        obj = objects[snapshot.session_uid]
        unreadable = transformed(to_map, unreadable_triangles(obj))
        notes[building.name] = BuildingNotes(checked=is_checked(obj), unreadable=unreadable)
    written = yield from engine.run(
        WriteMeshesAsCity(meshes=meshes, windows=windows, target=target, crs=crs, notes=notes)
    )
    return replace(written, warnings=[*written.warnings, *name_outside_images(buildings)])
