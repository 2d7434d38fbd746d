"""Makes window objects of windows that were found outside Blender, as those of a city model are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.edit import PlacedWindows, PlaceOutlines
from ...core.formats.report import ReportedWindow
from ...core.model import Building, Window
from ...core.settings import Settings
from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.util.steps import Step, Steps
from .. import engine
from .factory import Site, window_factory
from .history import History, read_history, write_history
from .index import index
from .make import MAKING
from .measuring import transform_outlines
from .neighbourhood import Neighbourhood
from .properties import KINDS
from .repair import repair_scene
from .searched import mesh_as_searched, textured_faces, with_every_part, with_searched_faces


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
    neighbourhood = Neighbourhood()
    sites = {}
    adjoining = {}
    for building, windows in found.items():
        if windows:
            sites[building] = Site(building, neighbourhood.snapshot_of(building), settings.offset)
            corners = np.concatenate([window.outline for window in windows])
            adjoining[building] = neighbourhood.adjoining(
                building, transformed(sites[building].snapshot.to_metres, corners)
            )
    histories = {building: _starting_history(building, searched=searched) for building in found}

    share_pages = settings.shares_pages(sum(len(windows) for windows in found.values()))
    objects = []
    for number, (building, reported) in enumerate(found.items()):
        history = histories[building]
        if reported:
            made, history = yield from _make(sites[building], reported, adjoining[building], history, share_pages)
            objects += made
        write_history(building, history)
        yield Step((number + 1) / len(found), MAKING)
    index.catch_up_with_own_work()
    return objects


def _starting_history(building: Object, *, searched: bool) -> History:
    """Anchors a building, and returns its history with its textured faces marked if they were searched."""
    history = with_every_part(building, read_history(building))
    if not searched:
        return history
    with mesh_as_searched(building) as mesh:
        return with_searched_faces(history, building, mesh, textured_faces(building, mesh))


def _make(
    site: Site, reported: Sequence[ReportedWindow], adjoining: Sequence[Building], history: History, share_pages: bool
) -> Steps[tuple[list[Object], History]]:
    """Makes one building's windows, and returns them with the history that holds them."""
    outlines = transform_outlines(site.snapshot.to_metres, [np.array(window.outline) for window in reported])
    all_axes = Rings(outlines).axes()
    with engine.job_folder() as folder:
        placed = PlacedWindows(windows=[None] * len(outlines), pages=[])
        if site.snapshot.building.textures:
            task = PlaceOutlines(
                building=site.snapshot.building,
                outlines=outlines,
                trim=True,
                share_pages=share_pages,
                adjoining=adjoining,
            )
            placed = yield from engine.run(task, folder=folder)

        with window_factory(placed.pages, sum(window is not None for window in placed.windows)) as factory:
            made = []
            for given, laid, outline, axes in zip(reported, placed.windows, outlines, all_axes, strict=True):
                bare = Window(kind="window", score=1, wall=-1, outline=outline, axes=axes, texture=-1)
                window = replace(
                    laid or bare,
                    kind=given.kind if given.kind in KINDS else "window",
                    score=given.score,
                    wall=given.wall,
                    layout=given.layout,
                    building="",
                )
                made.append(factory.make(site, window, given.name, given.id))
            site.link([window.obj for window in made])

    entries = {window.id: window.entry for window in made}
    materials = {**history.materials, **factory.fingerprinter.materials}
    return [window.obj for window in made], replace(history, found={**history.found, **entries}, materials=materials)
