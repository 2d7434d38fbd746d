"""Starts Dask workers on this machine, for `--workers`."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distributed import SpecCluster

#: How often a file is tried again after it took a worker down with it.
RETRIES = 1


def start_local_cluster(worker_count: int, device: str) -> "SpecCluster":
    """Starts a scheduler and up to `worker_count` workers, which listen on the loopback address only."""
    from distributed import Nanny, Scheduler, SpecCluster

    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": Scheduler, "options": private | {"port": 0, "allowed_failures": RETRIES}}
    # Without a memory limit, since Dask would restart a worker for holding the networks and one large model.
    worker_options = private | {"nthreads": 1, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    gpus = [] if device == "cpu" else _visible_gpus()
    workers = {}
    for number, environment in enumerate(worker_environments(worker_count, gpus)):
        workers[number] = {"cls": Nanny, "options": worker_options | {"env": environment}}
    return SpecCluster(workers, scheduler, silence_logs=logging.CRITICAL)


def worker_environments(worker_count: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """Returns the environment variables of each worker, which give it a share of the cores and a GPU of its own.

    With GPUs there is at most one worker to each, since two would only share its memory.
    """
    if gpus:
        worker_count = min(worker_count, len(gpus))
    threads = str(max(_usable_cores() // worker_count, 1))
    environments = []
    for number in range(worker_count):
        environment = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
        if gpus:
            environment["CUDA_VISIBLE_DEVICES"] = gpus[number]
        environments.append(environment)
    return environments


def _usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _visible_gpus() -> list[str]:
    """Returns the GPUs as CUDA_VISIBLE_DEVICES names them. It asks the driver, since PyTorch is slow to load."""
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is not None:
        return [name for name in chosen.split(",") if name]
    program = shutil.which("nvidia-smi")
    if program is None:
        return []
    query = subprocess.run([program, "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return query.stdout.split() if query.returncode == 0 else []
