"""A CityGML or CityJSON input.

Its windows are always found by streaming the file, which needs no Blender and little memory. An export that Blender
writes only takes over those results, so the report is the same whatever is exported.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...core.formats.image_files import outside_image_warnings
from ...core.formats.kinds import BLENDER_EXPORTS, CITY_EXPORTS
from ...core.model import Region, regions_from
from ...core.settings import Settings
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from .blender_model import BlenderExports, needs_window_objects, opened_model, settings_for_crops, write_blender_exports
from .enrich_task import EnrichTask
from .enriched import Enriched
from .tasks import BatchTask

# A mesh input must not have to load lxml and pyproj, nor a city input Blender.
if TYPE_CHECKING:
    from bpy.types import Object

    from ...core.city.results import CityResults
    from ...core.formats.report import ReportedWindow
    from ...core.pipelines.search_city import CityFinder


@dataclass(frozen=True)
class CitySearch:
    """A city model that has been searched."""

    results: "CityResults"
    finder: "CityFinder"
    warnings: list[str]

    @property
    def images(self) -> set[Path]:
        """The image files that the search depended on."""
        return self.finder.images


def search_city(task: BatchTask, progress: Progress, *, lod3: bool, regions: Sequence[Region]) -> CitySearch:
    """Finds the windows of a city model.

    Args:
        lod3: Whether it is going to be written as CityGML or CityJSON.
    """
    from ...core.city.sources import open_city
    from ...core.pipelines.city import Wanted, enrich_city
    from ...core.pipelines.search_city import CityFinder

    settings = task.settings
    city = open_city(task.input, settings.up, settings.unit, settings.theme)
    finder = CityFinder(settings, task.folders, regions)
    wanted = Wanted(lod3=lod3, settings=settings, folders=task.folders)
    results = enrich_city(city, finder, wanted, progress)
    warnings = [*city.warnings, *finder.warnings(is_written=lod3), *ignored_option_warnings(settings)]
    return CitySearch(results=results, finder=finder, warnings=warnings)


def ignored_option_warnings(settings: Settings) -> list[str]:
    """Returns a sentence if options were given that do not apply to a city model."""
    if settings.crs or settings.scale:
        return ["--crs and --scale are for meshes; this city model was read in its own reference system."]
    return []


def enrich_city_model(task: EnrichTask, outputs: StagedOutputs, progress: Progress) -> Enriched:
    """Finds a city model's windows, and writes its exports."""
    from ...core.tiles.placement import tileset_coordinates

    city_kinds = CITY_EXPORTS.intersection(task.exports)
    search = search_city(task, progress, lod3=bool(city_kinds), regions=regions_from(task.boxes, task.points))
    search.finder.require_success()

    progress(1, "Exporting")
    start = time.perf_counter()
    written = search.results.write(outputs.folder, outputs.name, city_kinds)
    exports = BlenderExports(origin=[0.0, 0.0, 0.0], warnings=[])
    if BLENDER_EXPORTS.intersection(task.exports):
        exports = _export_through_blender(task, search.results, outputs, progress)
    outside = outside_image_warnings(task.input.parent, search.finder.tally.readable_images | written.copied)
    return Enriched(
        buildings=search.results.reported_buildings(),
        building_count=search.results.building_count,
        device=search.finder.device,
        origin=exports.origin,
        seconds={**search.finder.seconds, "export": time.perf_counter() - start},
        warnings=[*search.warnings, *outside, *written.left_out_warnings(), *exports.warnings],
        sources=search.images | written.copied,
        to_tileset=partial(tileset_coordinates, search.results.city.frame),
    )


def _export_through_blender(
    task: EnrichTask, results: "CityResults", outputs: StagedOutputs, progress: Progress
) -> BlenderExports:
    """Imports the city, gives it the windows that were found, and writes what Blender can."""
    from ...scene.read.coordinates import full_name
    from ...scene.windows.from_outlines import design_windows_from_outlines, make_windows_from_outlines

    with opened_model(task, progress, task.origin or task.shared_origin) as model:
        searched: dict[Object, list[ReportedWindow]] = {}
        only_prompted: dict[Object, list[ReportedWindow]] = {}
        for building in model.meshes:
            result = results.objects.get(full_name(building))
            if result and result.is_searched:
                searched[building] = _in_own_coordinates(result.windows, building)
            elif result and result.windows:
                only_prompted[building] = _in_own_coordinates(result.windows, building)
        settings = settings_for_crops(task, model.settings)
        if not needs_window_objects(BLENDER_EXPORTS.intersection(task.exports)):
            unmade = run_blocking(design_windows_from_outlines(searched | only_prompted, settings), progress)
            return write_blender_exports(task, model.meshes, outputs, unmade)
        for found, is_searched in ((searched, True), (only_prompted, False)):
            if found:
                run_blocking(make_windows_from_outlines(found, settings, searched=is_searched), progress)
        return write_blender_exports(task, model.meshes, outputs)


def _in_own_coordinates(windows: Sequence["ReportedWindow"], building: "Object") -> list["ReportedWindow"]:
    """Moves windows from the frame's metres to the coordinates of a building that has just been imported."""
    from ...core.formats.city_link import CityLink
    from ...scene.windows.origins import CITY_LINK

    origin = CityLink.from_text(building[CITY_LINK]).origin
    return [replace(window, outline=(np.array(window.outline) - origin).tolist()) for window in windows]
