"""The worker process. It takes one job folder a line on standard input, and exits when that closes."""

import json
import os
import queue
import shutil
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from ..errors import classify
from ..formats import serialiser
from ..util.atomic import write_json
from ..util.child_processes import child_processes
from .protocol import ANSWER_FILE, PROGRESS_FILE, REQUEST_FILE, Request
from .task import TaskContext

#: The shortest time in seconds between two reports on the same step. Nobody reads a progress bar faster.
_REPORT_INTERVAL = 0.1


class _ProgressFile:
    """A progress callback that keeps a job's progress file current."""

    def __init__(self, job_folder: Path) -> None:
        self._path = job_folder / PROGRESS_FILE
        self._last_time = 0.0
        self._last_label = ""

    def __call__(self, done: float, label: str) -> None:
        now = time.monotonic()
        if label == self._last_label and now - self._last_time < _REPORT_INTERVAL:
            return
        self._last_time = now
        self._last_label = label
        # A report that Windows goes on refusing is not worth the job.
        with suppress(PermissionError):
            write_json(self._path, [float(done), label])


def _listen(jobs: "queue.Queue[Path]") -> None:
    """Queues the job folders that arrive on standard input, and ends the process when that closes."""
    job_folder = None
    # A blocking read of standard input can stall the loading of DLLs on Windows, so this reads a copy of it.
    with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as lines, Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
        for line in lines:
            job_folder = Path(json.loads(line))
            jobs.put(job_folder)
    child_processes.end_for_good()
    # If Blender has crashed, nobody else is left to tidy up.
    if job_folder:
        shutil.rmtree(job_folder, ignore_errors=True)
    os._exit(0)


def _run_job(job_folder: Path) -> None:
    """Runs the folder's request, and writes the answer or the error there."""
    try:
        request: Request = serialiser.load(job_folder / REQUEST_FILE)
        context = TaskContext(job_folder=job_folder, folders=request.folders, progress=_ProgressFile(job_folder))
        serialiser.save(request.task.run(context), job_folder / ANSWER_FILE)
    except Exception as error:
        traceback.print_exc()
        serialiser.save(classify(error), job_folder / ANSWER_FILE)


def _release_gpu_memory() -> None:
    """Gives a GPU's memory back while the worker waits, if any job has loaded PyTorch."""
    if "torch" in sys.modules:
        from ..networks.device import release_memory

        release_memory()


def serve() -> None:
    """Runs jobs, one after another, for as long as the process lives."""
    jobs: queue.Queue[Path] = queue.Queue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        try:
            _run_job(jobs.get())
            _release_gpu_memory()
        except OSError as error:
            # With the disk full, only the exit status can say so.
            os._exit(error.errno or 1)
