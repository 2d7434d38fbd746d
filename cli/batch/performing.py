"""Performs tasks in the process at hand, which is the command's own or a Dask worker."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from ...core.errors import EngineError, FileAccessError, OutOfMemoryError, UnexpectedError, explain
from ...core.util.outputs import staged_outputs
from ...core.util.progress import Progress, no_progress
from ..interrupts import honour_ctrl_c
from .tasks import BatchTask, TaskFailure, TaskResult


@dataclass(frozen=True, kw_only=True)
class FinishedTask:
    """A task, as it was handed to a runner, with what came of it."""

    task: BatchTask
    outcome: TaskResult | TaskFailure


#: Takes tasks and a function that gives each one's progress callback. Yields the tasks in the order that they end.
Runner: TypeAlias = Callable[[Sequence[BatchTask], Callable[[BatchTask], Progress]], Iterator[FinishedTask]]


def run_in_this_process(
    tasks: Sequence[BatchTask], progress_of: Callable[[BatchTask], Progress]
) -> Iterator[FinishedTask]:
    """Performs the tasks one after the other. It is the `Runner` without Dask."""
    for task in tasks:
        yield FinishedTask(task=task, outcome=perform(task, progress_of(task)))


def perform(task: BatchTask, progress: Progress = no_progress) -> TaskResult | TaskFailure:
    """Runs a task. Its outputs appear together when all are complete, or not at all.

    Raises:
        EngineError: The networks cannot run, so every other task would fail too.
    """
    started = time.time()
    try:
        with staged_outputs(task.destination) as outputs, honour_ctrl_c():
            result = task.run(outputs, progress)
            if _was_edited_meanwhile(task, result, started):
                result = replace(result, fingerprint=None)
            outputs.fingerprint = result.fingerprint
            outputs.origin = result.origin
    except (OutOfMemoryError, FileAccessError, UnexpectedError) as error:
        # Unlike the other engine errors, these may well be due to this one input.
        return TaskFailure(explain(error))
    except EngineError:
        raise
    except Exception as error:  # One bad file must not cost the others.
        return TaskFailure(explain(error))
    files = list(outputs.final_paths.values())
    return replace(result, seconds=time.time() - started, files=files, notes=outputs.notes)


def _was_edited_meanwhile(task: BatchTask, result: TaskResult, started: float) -> bool:
    """Tells whether a file was saved while the task ran. The fingerprint would then be of what it never read."""
    if result.fingerprint is None:
        return False
    files: list[Path] = [task.input, *result.fingerprint.sources(task.input)]
    now = time.time()
    return any(started < path.stat().st_mtime <= now for path in files)
