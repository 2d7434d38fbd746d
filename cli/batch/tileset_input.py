"""A 3D tileset, or a lone tile.

Its windows are found part by part, which needs no Blender and little memory. An export that holds the buildings too
only takes over those results, so the report is the same whatever is exported.
"""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...core.errors import InputError
from ...core.formats.kinds import EXPORTS
from ...core.shapes.outlines import transformed
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from .blender_model import BlenderExports, needs_window_objects, opened_model, settings_for_crops, write_blender_exports
from .enrich_task import EnrichTask
from .enriched import Enriched
from .mesh_input import write_city_exports

if TYPE_CHECKING:
    from ...core.pipelines.tileset_results import TilesetResults


def enrich_tileset(task: EnrichTask, outputs: StagedOutputs, progress: Progress) -> Enriched:
    """Finds a tileset's windows, and writes its exports."""
    from .tileset_parts import search_tileset

    if task.boxes or task.points:
        raise InputError("A tileset's images have no names for --roi and --point; import it into Blender and click.")
    results = search_tileset(task, progress)
    results.require_success()

    progress(1, "Exporting")
    start = time.perf_counter()
    exports = BlenderExports(origin=[0.0, 0.0, 0.0], warnings=[])
    if EXPORTS.keys() & task.exports:
        exports = _export_through_blender(task, results, outputs, progress)
    return Enriched(
        buildings=results.reported_buildings(),
        building_count=results.building_count,
        device=results.device,
        origin=exports.origin,
        seconds={**results.seconds, "export": time.perf_counter() - start},
        warnings=results.warnings() + exports.warnings,
        sources=results.plan.sources,
    )


def _export_through_blender(
    task: EnrichTask, results: "TilesetResults", outputs: StagedOutputs, progress: Progress
) -> BlenderExports:
    """Imports the tileset, gives it the windows that were found, and writes the exports."""
    from ...scene.read.coordinates import full_name, metres_to_model, to_metres
    from ...scene.windows.from_outlines import design_windows_from_outlines, make_windows_from_outlines

    with opened_model(task, progress, task.origin or task.shared_origin) as model:
        found = {}
        for building in model.meshes:
            searched = results.buildings.get(full_name(building))
            if searched is None or searched.unsearchable:
                continue
            to_own = np.linalg.inv(metres_to_model(np.eye(3)) @ to_metres(building))
            found[building] = [
                replace(window, outline=transformed(to_own, np.array(window.outline)).tolist())
                for window in searched.windows
            ]
        settings = settings_for_crops(task, model.settings)
        if not needs_window_objects(task.exports):
            unmade = run_blocking(design_windows_from_outlines(found, settings), progress)
            return write_blender_exports(task, model.meshes, outputs, unmade)
        run_blocking(make_windows_from_outlines(found, settings), progress)
        city_warnings = write_city_exports(task, model.meshes, settings, outputs)
        exports = write_blender_exports(task, model.meshes, outputs)
    return replace(exports, warnings=city_warnings + exports.warnings)
