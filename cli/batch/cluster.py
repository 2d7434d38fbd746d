"""Runs tasks on Dask: on local workers, or on the user's own cluster."""

import logging
import os
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...core.errors import EngineError
from ...core.settings import Folders
from ...core.util.process import tune_process
from ...core.util.progress import Progress
from ..console import fetch_models
from ..options import UsageError, at_least
from .runner import Done, Runner, Task, in_this_process, perform

#: How often a file may take a worker down with it before it counts as failed.
RETRIES = 1


def add_cluster_options(parser: ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=at_least(1), metavar="N", help="work on N files at once, on this machine")
    where.add_argument("--scheduler", metavar="ADDRESS", help="work on the Dask cluster at this address")
    parser.add_argument("--again", action="store_true", help="also do the inputs whose results are up to date")


@cache
def _one_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, initializer=tune_process)


def _on_a_worker(task: Task, named_folders: dict[str, Path]) -> Done:
    """Blender works only on the thread that loaded it, and has one scene, so a worker's tasks queue for it."""
    task = replace(task, folders=Folders(**named_folders))
    fetch_models(task.settings.sam_size, task.folders.models)
    return _one_thread().submit(perform, task).result()


def _gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in visible.split(",") if name]
    program = shutil.which("nvidia-smi")
    query = program and subprocess.run(
        [program, "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True
    )
    return query.stdout.split() if query and not query.returncode else []


def worker_environments(count: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """One worker to a GPU, since two would only share its memory; else the cores divided among them."""
    count = min(count, len(gpus) or count)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(max(cores // count, 1)))
    return [threads | ({"CUDA_VISIBLE_DEVICES": gpus[number]} if gpus else {}) for number in range(count)]


def _local_cluster(count: int, device: str) -> Any:
    from distributed import Nanny, Scheduler, SpecCluster

    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = private | {"nthreads": 1, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    environments = worker_environments(count, [] if device == "cpu" else _gpus())
    workers = {number: {"cls": Nanny, "options": options | {"env": env}} for number, env in enumerate(environments)}
    scheduler = {"cls": Scheduler, "options": private | {"port": 0, "allowed_failures": RETRIES}}
    return SpecCluster(workers, scheduler, silence_logs=logging.CRITICAL)


def _for_a_worker(task: Task) -> tuple[Task, dict[str, Path]]:
    """Workers have another working folder, and their own models and shipped weights."""
    usual = Folders()
    named = {name: path.absolute() for name, path in vars(task.folders).items() if path != getattr(usual, name)}
    paths = {name: path.absolute() for name in ("input", "stem", "labels") if (path := getattr(task, name))}
    return replace(task, **paths), named


def _on_dask(client: Any, tasks: Sequence[Task], _: Callable[[Task], Progress]) -> Iterator[tuple[Task, Done]]:
    from distributed import KilledWorker, as_completed

    # Few are handed over at a time: a killed worker takes the blame for all that it holds.
    waiting, running, finishing = iter(tasks), dict[Any, Task](), as_completed()

    def hand_over() -> None:
        while len(running) < max(len(client.nthreads()), 1) and (task := next(waiting, None)):
            running[future := client.submit(_on_a_worker, *_for_a_worker(task), pure=False)] = task
            finishing.add(future)

    hand_over()
    for future in finishing:
        task = running.pop(future)
        try:
            done = future.result()
        except KilledWorker:
            done = Done("Its workers kept dying, perhaps for lack of memory; try it alone.", failed=True)
        except CancelledError as error:
            raise EngineError("The scheduler went away; start it again, and run the same command to go on.") from error
        hand_over()
        yield task, done


@contextmanager
def runner_for(arguments: Namespace, tasks: Sequence[Task], *, needs_models: bool = True) -> Iterator[Runner]:
    if tasks and needs_models and not arguments.scheduler:
        fetch_models(tasks[0].settings.sam_size, tasks[0].folders.models)
    if not tasks or not (arguments.workers or arguments.scheduler):
        yield in_this_process
        return
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise UsageError("--workers and --scheduler need Dask; install windowsmith[cluster]") from error
    with ExitStack() as stack:
        # Dask would put every worker on one thread.
        stack.enter_context(dask.config.set({"distributed.nanny.pre-spawn-environ": {"MALLOC_TRIM_THRESHOLD_": 65536}}))
        where = arguments.scheduler or stack.enter_context(
            _local_cluster(min(arguments.workers, len(tasks)), arguments.device)
        )
        try:
            client = stack.enter_context(Client(where, timeout=15))
        except (OSError, ValueError) as error:
            raise EngineError(f"No Dask scheduler answers at {where}; check the address.") from error
        yield partial(_on_dask, client)
