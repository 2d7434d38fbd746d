"""One model, from its file to its report. It runs in the command's own process or on a worker."""

from ...core.formats.kinds import is_city_model
from ...core.formats.report import Report
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.wording import counted
from .city_input import enrich_city_model
from .enrich_task import EnrichTask
from .mesh_input import enrich_mesh_model
from .tasks import TaskResult


def enrich_model(task: EnrichTask, outputs: StagedOutputs, progress: Progress) -> TaskResult:
    """Finds a model's windows, and writes its exports and its report."""
    enrich = enrich_city_model if is_city_model(task.input) else enrich_mesh_model
    model = enrich(task, outputs, progress)
    warnings = list(dict.fromkeys(model.warnings))
    fingerprint = task.fingerprint(model.sources)
    report = Report(
        source=task.input.name,
        origin=model.origin,
        preset=task.settings.preset,
        device=model.device,
        seconds=model.seconds,
        warnings=warnings,
        made_from=fingerprint,
        buildings=model.buildings,
    )
    report.write(outputs.folder / f"{outputs.name}.windows.json")

    summary = f"{counted(model.window_count, 'window')} on {counted(model.building_count, 'building')}"
    if model.device:
        summary += f" ({model.device})"
    return TaskResult(
        summary=summary,
        building_count=model.building_count,
        warnings=warnings,
        origin=model.origin,
        fingerprint=fingerprint,
    )
