"""Works through many inputs, here or on a cluster, so that one that fails costs only itself."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import TypeVar, cast

from ...core.util.progress import Progress
from ..console import fetch_models
from .cluster_options import NO_CLUSTER, ClusterOptions
from .display import BatchDisplay
from .performing import FinishedTask, Runner, run_in_this_process
from .tasks import BatchTask, TaskFailure, TaskResult

AnyTask = TypeVar("AnyTask", bound=BatchTask)


def run_tasks(
    tasks: Sequence[AnyTask],
    *,
    cluster: ClusterOptions = NO_CLUSTER,
    up_to_date_count: int = 0,
    on_result: Callable[[AnyTask, TaskResult], None] | None = None,
) -> int:
    """Downloads the models if need be, runs the tasks, and shows how they go. Returns the exit status.

    Args:
        tasks: One for each input that is not up to date.
        cluster: Where to run them; by default in this process.
        up_to_date_count: How many inputs were skipped, for the summary.
        on_result: Called in this process for each task that succeeded, once its files are in place.
    """
    # The workers of the user's own cluster each download their own.
    if cluster.scheduler is None and any(task.needs_models for task in tasks):
        fetch_models(tasks[0].settings.sam_size, tasks[0].folders.models)
    subtasks = [] if cluster == NO_CLUSTER else _subtasks_of(tasks)
    with _open_runner(cluster, [*tasks, *subtasks]) as runner, closing(BatchDisplay(tasks)) as display:
        # One that fails is tried again by its own task, which then says why.
        for count, finished in enumerate(runner(subtasks, display.progress_of), 1):
            display.progress_of(finished.task)(count / len(subtasks), f"{count:,} of {len(subtasks):,} parts")
        for finished in _run_with_one_origin(tasks, runner, display.progress_of):
            if isinstance(finished.outcome, TaskFailure):
                display.show_failure(finished.task, finished.outcome)
                continue
            if on_result is not None:
                on_result(cast("AnyTask", finished.task), finished.outcome)
            shutil.rmtree(finished.task.working_folder, ignore_errors=True)
            display.show_result(finished.task, finished.outcome)
    if len(tasks) > 1 or up_to_date_count:
        display.print_summary(up_to_date_count)
    return 1 if display.failed_inputs else 0


def _subtasks_of(tasks: Sequence[BatchTask]) -> list[BatchTask]:
    """Returns the pieces of the tasks' work that can be spread over workers."""
    subtasks = []
    for task in tasks:
        # One bad file must not cost the others. Its own task meets the same error, and reports it.
        with suppress(Exception):
            subtasks += task.subtasks()
    return subtasks


def _open_runner(cluster: ClusterOptions, tasks: Sequence[BatchTask]) -> AbstractContextManager[Runner]:
    """Returns the runner that the options ask for, as a context that stops what it started."""
    if not tasks or cluster == NO_CLUSTER:
        return nullcontext(run_in_this_process)
    from .dask_runner import open_dask_runner

    return open_dask_runner(cluster, tasks)


def _run_with_one_origin(
    tasks: Sequence[BatchTask], runner: Runner, progress_of: Callable[[BatchTask], Progress]
) -> Iterator[FinishedTask]:
    """Runs the tasks. Until one model has set the origin they go one at a time, so that every run picks the same."""
    waiting = list(tasks)
    while waiting and waiting[0].needs_origin:
        [finished] = runner([waiting.pop(0)], progress_of)
        yield finished
        if isinstance(finished.outcome, TaskResult) and finished.outcome.origin is not None:
            waiting = [task.with_shared_origin(finished.outcome.origin) for task in waiting]
    yield from runner(waiting, progress_of)
