"""Searches a tileset part by part. Each result waits in a hidden folder, so that a stopped run goes on from there."""

from dataclasses import dataclass

from ...core.errors import InputError
from ...core.formats import serialiser
from ...core.pipelines.search_tileset import SearchedPart, search_part
from ...core.pipelines.tileset_results import TilesetResults
from ...core.tiles.plan import Part, Plan, plan_tileset
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress, no_progress, sub_progress
from ...core.util.wording import counted
from .tasks import BatchTask, TaskResult


@dataclass(frozen=True, kw_only=True)
class PartTask(BatchTask):
    """Searches one part of the tileset that is its input."""

    part: Part
    #: Whether its facades are wanted.
    survey: bool

    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Leaves its result for the task that puts the tileset together."""
        return TaskResult(summary=counted(len(self.result(progress).buildings), "building"))

    def result(self, progress: Progress) -> SearchedPart:
        """Returns what an earlier run or a worker has left for the same files and settings, or else searches."""
        fingerprint = self.fingerprint(path for path in self.part.files(self.input) if path.is_file())
        if fingerprint is None:
            raise InputError("Its files changed while they were read; try again.")
        saved = self.working_folder / f"{fingerprint.digest}.json"
        if saved.is_file():
            return serialiser.load(saved)
        searched = search_part(self.part, self.input, self.settings, self.folders, progress, survey=self.survey)
        saved.parent.mkdir(parents=True, exist_ok=True)
        serialiser.save(searched, saved)
        return searched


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


def search_tileset(task: BatchTask, progress: Progress, *, survey: bool = False) -> TilesetResults:
    """Finds the windows of a tileset. One whose walls are all unreadable is not refused: a survey can say so."""
    plan = _plan_for(task, progress)
    results = TilesetResults(plan)
    for number, part in enumerate(plan.parts):
        part_progress = sub_progress(progress, number / len(plan.parts), (number + 1) / len(plan.parts))
        results.add(_part_task(task, part, survey=survey).result(part_progress))
    return results
