"""A mesh or .blend input, which Blender reads."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...core.formats.kinds import CITY_EXPORTS, EXPORTS, TILES_EXPORT
from ...core.formats.report import ReportedBuilding
from ...core.model import regions_from
from ...core.settings import Settings
from ...core.util.arrays import Floats
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from .blender_model import needs_window_objects, opened_model, settings_for_crops, write_blender_exports
from .enrich_task import EnrichTask
from .enriched import Enriched

if TYPE_CHECKING:
    from bpy.types import Object

    from ...core.formats.report import ReportedWindow
    from ...scene.find_windows import Outcome


def enrich_mesh_model(task: EnrichTask, outputs: StagedOutputs, progress: Progress) -> Enriched:
    """Finds the windows of a model's meshes, and writes its exports."""
    from ...scene.find_windows import enrich, list_windows
    from ...scene.read.coordinates import reference_system

    with opened_model(task, progress, task.origin or task.shared_origin) as model:
        settings = settings_for_crops(task, model.settings)
        regions = regions_from(task.boxes, task.points)
        crs = reference_system(model.meshes, settings.crs)
        places_tiles = bool(crs) and TILES_EXPORT in task.exports
        if needs_window_objects(task.exports):
            outcome = run_blocking(enrich(model.meshes, settings, regions), progress)
            described, unmade = _describe_objects(outcome), None
        else:
            for_export = not EXPORTS.keys().isdisjoint(task.exports)
            listing = run_blocking(list_windows(model.meshes, settings, regions, for_export=for_export), progress)
            described, unmade, outcome = listing.described, listing.unmade, listing.outcome
        to_tileset = _conversion_to_earth_centred(model.meshes[0], crs) if places_tiles else None

        progress(1, "Exporting")
        start = time.perf_counter()
        warnings = [*outcome.warnings, *write_city_exports(task, model.meshes, settings, outputs)]
        exports = write_blender_exports(task, model.meshes, outputs, unmade)

    buildings = [ReportedBuilding(name=name, windows=windows) for name, windows in described]
    return Enriched(
        buildings=buildings,
        building_count=len(buildings),
        device=outcome.device,
        origin=exports.origin,
        seconds=outcome.seconds | {"export": time.perf_counter() - start},
        warnings=warnings + exports.warnings,
        sources=model.sources,
        to_tileset=to_tileset,
    )


def _conversion_to_earth_centred(building: "Object", crs: str) -> Callable[[Floats], Floats]:
    """Returns the way to the globe from the coordinates of a searched building's model."""
    from ...core.city.mesh_frame import mesh_frame
    from ...scene.read.coordinates import scene_to_metres, stored_pose

    frame = mesh_frame(crs)
    to_metres = scene_to_metres(stored_pose(building))[:3, :3]
    return lambda points: frame.to_earth_centred(points @ to_metres.T)


def write_city_exports(
    task: EnrichTask, meshes: Sequence["Object"], settings: Settings, outputs: StagedOutputs
) -> list[str]:
    """Writes those of a task's exports that are CityGML or CityJSON, from the scene. Returns the warnings."""
    kinds = sorted(CITY_EXPORTS.intersection(task.exports))
    if not kinds:
        return []
    from ...scene.export.city import export_city_model

    return run_blocking(export_city_model(meshes, settings, outputs.folder, outputs.name, kinds)).warnings


def _describe_objects(outcome: "Outcome") -> list[tuple[str, list["ReportedWindow"]]]:
    """Returns each building's name and its window objects, in the model's own coordinates."""
    from ...scene.read.coordinates import full_name, metres_to_model, stored_pose, to_metres
    from ...scene.windows.reporting import describe_windows, transform_report

    described: list[tuple[str, list[ReportedWindow]]] = []
    for building, windows in outcome.windows.items():
        in_metres = describe_windows(full_name(building), windows, to_metres(building))
        described += transform_report(in_metres, metres_to_model(stored_pose(building)))
    return described
