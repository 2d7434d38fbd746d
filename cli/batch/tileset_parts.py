"""Searches a tileset part by part. Each result waits in a hidden folder, so that a stopped run goes on from there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...core.errors import InputError
from ...core.pipelines.search_tileset import SearchedPart, search_part
from ...core.pipelines.tileset_results import TilesetResults
from ...core.survey.facade import Facade
from ...core.tiles.plan import Part, Plan, plan_tileset
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress, no_progress, sub_progress
from ...core.util.wording import counted
from .handover import hand_over_early
from .resuming import kept_or_made
from .tasks import BatchTask, TaskResult


@dataclass(frozen=True, kw_only=True)
class PartTask(BatchTask):
    """Searches one part of the tileset that is its input."""

    part: Part
    #: Whether its facades are wanted.
    survey: bool

    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Leaves its result for the task that puts the tileset together."""
        searched = self.result(progress)
        if self.survey:
            hand_over_early(self.working_folder, _facades_of(searched))
        return TaskResult(summary=counted(len(searched.buildings), "building"))

    def result(self, progress: Progress) -> SearchedPart:
        """Returns what an earlier run or a worker has left for the same files and settings, or else searches."""
        fingerprint = self.fingerprint(path for path in self.part.files(self.input) if path.is_file())
        if fingerprint is None:
            raise InputError("Its files changed while they were read; try again.")
        search = partial(search_part, self.part, self.input, self.settings, self.folders, progress, survey=self.survey)
        return kept_or_made(self.working_folder / f"{fingerprint.digest}.json", search)


def _facades_of(part: SearchedPart) -> list[Facade]:
    return [facade for building in part.buildings for facade in building.facades]


def _part_task(task: BatchTask, part: Part, *, survey: bool) -> PartTask:
    return PartTask(
        input=task.input,
        destination=task.destination,
        settings=task.settings,
        folders=task.folders,
        part=part,
        survey=survey,
    )


def _plan_for(task: BatchTask, progress: Progress) -> Plan:
    return plan_tileset(task.input, task.settings.up, task.settings.unit, progress)


def part_tasks(task: BatchTask, *, survey: bool) -> list[BatchTask]:
    """Returns a task for each part of a tileset."""
    plan = _plan_for(task, no_progress)
    return [_part_task(task, part, survey=survey) for part in plan.parts]


def search_tileset(
    task: BatchTask, progress: Progress, *, on_surveyed: Callable[[list[Facade]], None] | None = None
) -> TilesetResults:
    """Finds the windows of a tileset. One whose walls are all unreadable is not refused: a survey can say so.

    Args:
        on_surveyed: With it, the facades are surveyed too. It gets those of each part but the last.
    """
    plan = _plan_for(task, progress)
    results = TilesetResults(plan)
    for number, part in enumerate(plan.parts):
        part_progress = sub_progress(progress, number / len(plan.parts), (number + 1) / len(plan.parts))
        searched = _part_task(task, part, survey=on_surveyed is not None).result(part_progress)
        results.add(searched)
        if on_surveyed is not None and part is not plan.parts[-1]:
            on_surveyed(_facades_of(searched))
    return results
