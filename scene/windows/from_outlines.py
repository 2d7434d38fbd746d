"""Makes objects, or only blueprints, of windows that were found outside Blender, as those of a city model are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.edit import BuildingOutlines, PlacedWindows, PlaceOnBuildings
from ...core.formats.report import ReportedWindow
from ...core.model import Window
from ...core.settings import Settings
from ...core.shapes.rings import Rings
from ...core.util.steps import Step, Steps
from .. import engine
from .factory import Blueprint, Site, WindowFactory, link_windows, window_factory
from .history import History, read_history, write_history
from .index import index
from .make import MAKING
from .measuring import transform_outlines
from .names import name_order
from .neighbourhood import Neighbourhood
from .properties import KINDS
from .repair import repair_scene
from .searched import mesh_as_searched, textured_faces, with_every_part, with_searched_faces
from .unmade import UnmadeWindows

#: The engine holds the walls of so many buildings at once, and their crops share pages.
_BUILDINGS_AT_ONCE = 100


@dataclass(frozen=True)
class _Job:
    """One building that is to get windows."""

    site: Site
    reported: Sequence[ReportedWindow]
    request: BuildingOutlines


def make_windows_from_outlines(
    found: Mapping[Object, Sequence[ReportedWindow]], settings: Settings, *, searched: bool = True
) -> Steps[list[Object]]:
    """Makes an object with a crop for each window, as Find Windows would have, and returns the objects.

    Each keeps its name, id, kind, score, wall number and layout. One that lies on no texture gets no material.

    Args:
        found: By building, with outlines on the wall in the building's own coordinates.
        searched: Whether these are all the windows of those buildings, so that their textured faces count as searched.
    """
    repair_scene()
    # Every mesh is read before any window is linked, since each reading would otherwise update the whole scene.
    jobs = _jobs_for(found, settings)
    histories = {building: _starting_history(building, searched=searched) for building in found}

    with engine.job_folder() as folder:
        placed = yield from _place(jobs, folder, settings)
        with window_factory(placed.pages) as factory:
            blueprints_at = _design_all(jobs, placed, factory)
            made = dict(factory.make([blueprint for own in blueprints_at.values() for blueprint in own]))
            link_windows({site: [made[blueprint] for blueprint in own] for site, own in blueprints_at.items()})

    entries_of = {site.building: {each.id: each.entry for each in own} for site, own in blueprints_at.items()}
    for building, history in histories.items():
        write_history(building, history.with_found(entries_of.get(building, {}), factory.fingerprinter.materials))
    index.catch_up_with_own_work(list(found))
    return [made[blueprint] for own in blueprints_at.values() for blueprint in own]


def design_windows_from_outlines(
    found: Mapping[Object, Sequence[ReportedWindow]], settings: Settings
) -> Steps[UnmadeWindows]:
    """Returns what an export takes in place of those objects. It is for a scene that has had no windows."""
    jobs = _jobs_for(found, settings)
    with engine.job_folder() as folder:
        placed = yield from _place(jobs, folder, settings)
        blueprints_at = _design_all(jobs, placed, WindowFactory(placed.pages))
    return {
        site.building: sorted(blueprints, key=lambda blueprint: name_order(blueprint.name))
        for site, blueprints in blueprints_at.items()
    }


def _jobs_for(found: Mapping[Object, Sequence[ReportedWindow]], settings: Settings) -> list[_Job]:
    """Reads each building that is to get windows."""
    neighbourhood = Neighbourhood()
    return [_job_for(building, windows, neighbourhood, settings) for building, windows in found.items() if windows]


def _job_for(
    building: Object, reported: Sequence[ReportedWindow], neighbourhood: Neighbourhood, settings: Settings
) -> _Job:
    """Reads a building and the meshes that adjoin its windows."""
    snapshot = neighbourhood.snapshot_of(building)
    outlines = transform_outlines(snapshot.to_metres, [np.array(window.outline) for window in reported])
    adjoining = neighbourhood.adjoining(building, np.concatenate(outlines))
    return _Job(
        site=Site(building, snapshot, settings.offset),
        reported=reported,
        request=BuildingOutlines(building=snapshot.building, outlines=outlines, adjoining=adjoining),
    )


def _starting_history(building: Object, *, searched: bool) -> History:
    """Anchors a building, and returns its history with its textured faces marked if they were searched."""
    history = with_every_part(building, read_history(building))
    if not searched:
        return history
    with mesh_as_searched(building) as mesh:
        return with_searched_faces(history, building, mesh, textured_faces(building, mesh))


def _place(jobs: Sequence[_Job], folder: Path, settings: Settings) -> Steps[PlacedWindows]:
    """Has the engine lay all the outlines on their walls, and write their crops below a folder."""
    share_pages = settings.shares_pages(sum(len(job.reported) for job in jobs))
    placed = PlacedWindows(windows=[], pages=[])
    for first in range(0, len(jobs), _BUILDINGS_AT_ONCE):
        batch = jobs[first : first + _BUILDINGS_AT_ONCE]
        batch_folder = folder / str(first)
        batch_folder.mkdir()
        task = PlaceOnBuildings(buildings=[job.request for job in batch], share_pages=share_pages)
        answer = yield from engine.run(task, first / len(jobs), (first + len(batch)) / len(jobs), folder=batch_folder)
        for window in answer.windows:
            placed.windows.append(window and replace(window, page=window.page + len(placed.pages)))
        placed.pages.extend(answer.pages)
        yield Step((first + len(batch)) / len(jobs), MAKING)
    return placed


def _design_all(jobs: Sequence[_Job], placed: PlacedWindows, factory: WindowFactory) -> dict[Site, list[Blueprint]]:
    """Works out the windows of each building."""
    laid = iter(placed.windows)
    return {job.site: _design(job, laid, factory) for job in jobs}


def _design(job: _Job, laid: Iterator[Window | None], factory: WindowFactory) -> list[Blueprint]:
    """Works out one building's windows, taking as many from `laid` as it has outlines."""
    outlines = job.request.outlines
    blueprints = []
    for given, outline, axes in zip(job.reported, outlines, Rings(outlines).axes(), strict=True):
        window = replace(
            next(laid) or Window(kind="window", score=1, wall=-1, outline=outline, axes=axes, texture=-1),
            kind=given.kind if given.kind in KINDS else "window",
            score=given.score,
            wall=given.wall,
            layout=given.layout,
            building="",
        )
        blueprints.append(factory.design(job.site, window, given.name, given.id))
    return blueprints
