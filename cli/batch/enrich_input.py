"""One model, from its file to its report. It runs in the command's own process or on a worker."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ...core.formats.archives import model_file
from ...core.formats.kinds import TILES_EXPORT, is_city_model, is_tileset
from ...core.formats.report import Report, ReportedBuilding
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.unpacked import lasting_files
from ...core.util.wording import counted, counted_by_kind
from .city_input import enrich_city_model
from .enrich_task import EnrichTask
from .enriched import Enriched
from .mesh_input import enrich_mesh_model
from .tasks import TaskResult
from .tileset_input import enrich_tileset


def enrich_model(task: EnrichTask, outputs: StagedOutputs, progress: Progress) -> TaskResult:
    """Finds a model's windows, and writes its exports and its report."""
    with model_file(task.input) as file:
        model = _enrich_by_format(replace(task, input=file), outputs, progress)
        sources = lasting_files(model.sources)
    buildings = model.buildings
    if TILES_EXPORT in task.exports:
        buildings = _also_written_as_tiles(model, outputs.folder / f"{outputs.name}_tiles")
    warnings = list(dict.fromkeys(model.warnings))
    fingerprint = task.fingerprint(sources)
    counts: Counter[str] = Counter()
    report = Report(
        source=task.input.name,
        origin=model.origin,
        preset=task.settings.preset,
        device=model.device,
        seconds=model.seconds,
        warnings=warnings,
        made_from=fingerprint,
        buildings=_also_counted(buildings, counts),
    )
    report.write(outputs.folder / f"{outputs.name}.windows.json")

    summary = f"{counted_by_kind(counts)} on {counted(model.building_count, 'building')}"
    if model.device:
        summary += f" ({model.device})"
    return TaskResult(
        summary=summary,
        building_count=model.building_count,
        warnings=warnings,
        origin=model.origin,
        fingerprint=fingerprint,
    )


def _enrich_by_format(task: EnrichTask, outputs: StagedOutputs, progress: Progress) -> Enriched:
    """Enriches a model that is in no archive."""
    if is_tileset(task.input):
        return enrich_tileset(task, outputs, progress)
    if is_city_model(task.input):
        return enrich_city_model(task, outputs, progress)
    return enrich_mesh_model(task, outputs, progress)


def _also_counted(buildings: Iterable[ReportedBuilding], counts: Counter[str]) -> Iterator[ReportedBuilding]:
    """Yields buildings, which can be read only once, and adds their windows to `counts` by kind on the way."""
    for building in buildings:
        counts.update(window.kind for window in building.windows)
        yield building


def _also_written_as_tiles(model: Enriched, folder: Path) -> Iterator[ReportedBuilding]:
    """Yields a model's buildings, which can be read only once, and writes their windows as a tileset on the way."""
    from ...core.tiles.writing import TilesetWriter

    writer = TilesetWriter(folder, model.to_tileset)
    for building in model.buildings:
        writer.add(building)
        yield building
    writer.finish()
