"""Runs tasks on Dask: on local workers, or on the user's own cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import EngineError
from ...core.settings import Folders
from ...core.util.process import tune_process
from ...core.util.progress import Progress
from ...core.util.staging import clear_abandoned_staging
from ..console import fetch_models
from ..options import UsageError
from .cluster_options import ClusterOptions
from .local_cluster import start_local_cluster
from .performing import FinishedTask, Runner, perform
from .tasks import BatchTask, TaskFailure, TaskResult

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_TIMEOUT_SECONDS = 15
#: Dask's default environment for workers, without the variables that would put each on one thread.
_DASK_SETTINGS = {"distributed.nanny.pre-spawn-environ": {"MALLOC_TRIM_THRESHOLD_": 65536}}


@contextmanager
def open_dask_runner(options: ClusterOptions, tasks: Sequence[BatchTask]) -> Iterator[Runner]:
    """Connects to the user's scheduler, or starts local workers for the block, and yields a runner that uses them."""
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise UsageError("--workers and --scheduler need Dask; install windowsmith[cluster]") from error
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_DASK_SETTINGS))
        address = options.scheduler
        if options.workers is not None:
            cluster = start_local_cluster(min(options.workers, len(tasks)), tasks[0].settings.device)
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_TIMEOUT_SECONDS))
        except (OSError, ValueError) as error:
            raise EngineError(f"No Dask scheduler answers at {address}; check the address.") from error
        yield partial(_run_on_dask, client)


def _run_on_dask(
    client: "Client", tasks: Sequence[BatchTask], progress_of: Callable[[BatchTask], Progress]
) -> Iterator[FinishedTask]:
    """Hands the tasks to the workers, and yields them as they end. Workers report no progress within a task."""
    from distributed import as_completed

    waiting = deque(tasks)
    running: dict[Future[TaskResult | TaskFailure], BatchTask] = {}
    ending = as_completed()

    def fill_idle_workers() -> None:
        # One task to a worker, since a killed worker takes the blame for all that it holds.
        while waiting and len(running) < max(len(client.nthreads()), 1):
            task = waiting.popleft()
            chosen_folders = _chosen_folders(task.folders)
            future = client.submit(_perform_on_worker, task.with_absolute_paths(), chosen_folders, pure=False)
            running[future] = task
            ending.add(future)

    fill_idle_workers()
    for future in ending:
        task = running.pop(future)
        outcome = _outcome_of(future, task)
        fill_idle_workers()
        yield FinishedTask(task=task, outcome=outcome)


def _outcome_of(future: "Future[TaskResult | TaskFailure]", task: BatchTask) -> TaskResult | TaskFailure:
    """Fetches what came of a task, and puts Dask's own failures into words."""
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        clear_abandoned_staging(task.destination.folder)
        return TaskFailure("Its workers kept dying, perhaps for lack of memory; try it alone.")
    except CancelledError as error:
        raise EngineError("The scheduler went away; start it again, and run the same command to go on.") from error


def _chosen_folders(folders: Folders) -> dict[str, Path]:
    """Returns the folders that the user named. For the others, each worker has defaults of its own."""
    defaults = Folders()
    return {name: path.absolute() for name, path in vars(folders).items() if path != getattr(defaults, name)}


def _perform_on_worker(task: BatchTask, chosen_folders: dict[str, Path]) -> TaskResult | TaskFailure:
    """Performs a task in a worker's process, with that machine's models."""
    task = replace(task, folders=Folders(**chosen_folders))
    if task.needs_models:
        fetch_models(task.settings.sam_size, task.folders.models)
    return _blender_thread().submit(perform, task).result()


@cache
def _blender_thread() -> ThreadPoolExecutor:
    """Returns the thread that all of a worker's tasks queue for: Blender works only on the one that loaded it."""
    return ThreadPoolExecutor(1, initializer=tune_process)
