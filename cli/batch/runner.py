"""Works through many inputs, here or on a cluster, so that one that fails costs only itself."""

import importlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from ...core.errors import EngineError, explain
from ...core.settings import ExportSettings, Folders, Settings, ViewSettings
from ...core.util.files import staging_folder
from ...core.util.progress import Progress, no_progress


@dataclass(frozen=True)
class Task:
    #: The module and the function that take the task, a folder to write in, and a progress callback.
    work: tuple[str, str]
    input: Path
    #: Its outputs' path, without an extension.
    stem: Path
    settings: Settings
    folders: Folders
    exports: Sequence[str] = ()
    export_settings: ExportSettings = field(default_factory=ExportSettings)
    view_settings: ViewSettings = field(default_factory=ViewSettings)
    #: The origin that the user fixed, and else the one that the run's first model set.
    origin: list[float] | None = None
    shared_origin: list[float] | None = None
    #: Each with its image's name.
    boxes: Sequence[tuple[str, Any]] = ()
    points: Sequence[tuple[str, Any]] = ()
    labels: Path | None = None
    marked: bool = False


@dataclass(frozen=True)
class Done:
    summary: str
    buildings: int = 0
    warnings: Sequence[str] = ()
    origin: list[float] | None = None
    made_from: dict[str, Any] | None = None
    failed: bool = False
    seconds: float = 0


#: Takes tasks and each one's progress callback, and yields them as they end.
Runner: TypeAlias = Callable[[Sequence[Task], Callable[[Task], Progress]], Iterator[tuple[Task, Done]]]


def perform(task: Task, progress: Progress = no_progress) -> Done:
    """The outputs appear together when all are complete, or not at all."""
    work, start = getattr(importlib.import_module(f".{task.work[0]}", __package__), task.work[1]), time.perf_counter()
    try:
        with staging_folder(task.stem.parent, task.stem.name) as folder:
            done = work(task, folder, progress)
    except EngineError:
        raise
    except Exception as error:  # One bad file must not cost the others.
        return Done(explain(error), failed=True)
    return replace(done, seconds=time.perf_counter() - start)


def in_this_process(tasks: Sequence[Task], progress_of: Callable[[Task], Progress]) -> Iterator[tuple[Task, Done]]:
    return ((task, perform(task, progress_of(task))) for task in tasks)


def _sharing_an_origin(
    tasks: Sequence[Task], run: Callable[[Sequence[Task]], Iterator[tuple[Task, Done]]], origin: list[float] | None
) -> Iterator[tuple[Task, Done]]:
    """Until one model has set the origin, they go one at a time, so that every run picks the same."""
    waiting = list(tasks)
    while (
        waiting
        and origin is None
        and waiting[0].origin is None
        and {"blend", "fbx", "glb", "obj"} & {*waiting[0].exports}
    ):
        for task, done in run([waiting.pop(0)]):
            origin = done.origin
            yield task, done
    yield from run([replace(task, shared_origin=origin) for task in waiting])


def run_batch(
    tasks: Sequence[Task],
    runner: Runner,
    skipped: int = 0,
    origin: list[float] | None = None,
    on_done: Callable[[Task, Done], None] | None = None,
) -> int:
    """Shows progress, and returns the exit status."""
    from tqdm import tqdm

    # A file's size stands for its work, in the estimate of the time left.
    sizes = {task.stem: max(task.input.stat().st_size, 1) if task.input.is_file() else 1 for task in tasks}
    layout = "{percentage:3.0f}% |{bar}| {elapsed}, {remaining} left{postfix}"
    interval, start, failed, finished, buildings = 0.2 if sys.stderr.isatty() else 5, time.perf_counter(), [], 0, 0
    with tqdm(
        total=sum(sizes.values()), bar_format=layout, leave=False, mininterval=interval, miniters=0, smoothing=0
    ) as bar:

        def show(done: float, step: str) -> None:
            rate = f"{buildings / (time.perf_counter() - start):.1f} buildings/s, " if buildings else ""
            bar.set_postfix_str(rate + step, refresh=False)
            bar.update(max(min(finished + done, bar.total * 0.999) - bar.n, 0))

        def progress_of(task: Task) -> Progress:
            return lambda done, step: show(done * sizes[task.stem], f"{task.input.name}: {step}")

        for task, done in _sharing_an_origin(tasks, lambda some: runner(some, progress_of), origin):
            finished, buildings = finished + sizes[task.stem], buildings + done.buildings
            show(0, task.input.name)
            for line in [done.summary] if done.failed else (f"warning: {warning}" for warning in done.warnings):
                bar.write(f"windowsmith: {task.input}: {line}", sys.stderr)
            if done.failed:
                failed.append(task.input)
                continue
            if on_done:
                on_done(task, done)
            bar.write(f"{task.input}: {done.summary} in {done.seconds:.1f} s", sys.stdout)
            sys.stdout.flush()
    if len(tasks) > 1 or skipped:
        seconds = time.perf_counter() - start
        rate = f", {buildings:,} buildings at {buildings / seconds:.2g} a second" if buildings else ""
        print(f"{len(tasks) - len(failed):,} done{rate}; {skipped:,} up to date; {len(failed):,} failed")
        print(*(f"Failed: {path}\n" for path in failed), sep="", end="")
    return int(bool(failed))
