"""What the console shows of a batch: a progress bar, a line for each input, and a summary."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ...core.util.progress import Progress
from ..console import ProgressBar
from .tasks import BatchTask, TaskFailure, TaskResult

_LAYOUT = "{percentage:3.0f}% |{bar}| {elapsed}, {remaining} left{postfix}"


class BatchDisplay:
    """Follows a batch on the console. Close it to take the bar away."""

    def __init__(self, tasks: Sequence[BatchTask]) -> None:
        self._sizes = {task.input: _size_of(task.input) for task in tasks}
        self._total_size = sum(self._sizes.values())
        self._finished_size = 0
        self._done_count = 0
        self._building_count = 0
        self._started = time.perf_counter()
        self._bar = ProgressBar(_LAYOUT)
        self.failed_inputs: list[Path] = []

    def progress_of(self, task: BatchTask) -> Progress:
        """Returns the callback through which a task moves its share of the bar."""

        def show_task_progress(done: float, step: str) -> None:
            self._move_bar(done * self._sizes[task.input], f"{task.input.name}: {step}")

        return show_task_progress

    def show_result(self, task: BatchTask, result: TaskResult) -> None:
        """Prints what a task found, its warnings, and any file that was kept."""
        self._done_count += 1
        self._building_count += result.building_count
        self._count_as_finished(task)
        for warning in result.warnings:
            self._bar.print(f"windowsmith: {task.input}: warning: {warning}", sys.stderr)
        for note in result.notes:
            self._bar.print(f"windowsmith: {task.input}: {note}", sys.stderr)
        self._bar.print(f"{task.input}: {result.summary} in {result.seconds:.1f} s", sys.stdout)

    def show_failure(self, task: BatchTask, failure: TaskFailure) -> None:
        """Prints why a task failed."""
        self.failed_inputs.append(task.input)
        self._count_as_finished(task)
        self._bar.print(f"windowsmith: {task.input}: {failure.reason}", sys.stderr)

    def close(self) -> None:
        """Takes the bar off the console."""
        self._bar.close()

    def print_summary(self, up_to_date_count: int) -> None:
        """Prints how many inputs were done, skipped and failed, and names the failed ones again."""
        done = f"{self._done_count:,} done"
        if self._building_count:
            done += f", {self._building_count:,} buildings at {self._buildings_per_second():.2g} a second"
        print(f"{done}; {up_to_date_count:,} up to date; {len(self.failed_inputs):,} failed")
        for path in self.failed_inputs:
            print(f"Failed: {path}")

    def _count_as_finished(self, task: BatchTask) -> None:
        self._finished_size += self._sizes[task.input]
        self._move_bar(0, task.input.name)

    def _move_bar(self, size_under_way: float, step: str) -> None:
        """Shows the finished inputs and `size_under_way` bytes of the current one as done."""
        if self._building_count:
            step = f"{self._buildings_per_second():.1f} buildings/s, {step}"
        self._bar.show((self._finished_size + size_under_way) / self._total_size, step)

    def _buildings_per_second(self) -> float:
        return self._building_count / (time.perf_counter() - self._started)


def _size_of(path: Path) -> int:
    """Returns a file's size, which stands for its work in the estimate of the time left. It is at least 1."""
    return max(path.stat().st_size, 1) if path.is_file() else 1
