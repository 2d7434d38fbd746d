"""Blender's side of a worker. A job is a series of steps, so a modal timer can drive it."""

import errno
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ..errors import EngineError, InputError, WindowsmithError, classify
from ..formats import serialiser
from ..settings import Folders
from ..util.paths import worker_log
from ..util.process import NO_CONSOLE
from ..util.steps import Step, Steps
from .protocol import ANSWER_FILE, PROGRESS_FILE, REQUEST_FILE, Request
from .task import Answer, Task

_LAUNCHER = Path(__file__).with_name("launch.py")
#: Seconds that a worker gets to end its own child processes before it is killed.
_GRACE_PERIOD = 0.5


class Worker:
    """A process that starts with its first job and stays warm."""

    def __init__(self, python: Path | str = sys.executable) -> None:
        self.python = Path(python)
        self.process: subprocess.Popen[bytes] | None = None

    def run(
        self, task: Task[Answer], folders: Folders, job_folder: Path, start: float = 0, end: float = 1
    ) -> Steps[Answer]:
        """Has the worker run a task, and returns its answer or raises its error. Closing the steps stops the worker.

        Args:
            job_folder: A private folder, through which the request and the answer travel.
            start, end: The part of the caller's progress that the task takes up.
        """
        (job_folder / ANSWER_FILE).unlink(missing_ok=True)
        (job_folder / PROGRESS_FILE).unlink(missing_ok=True)
        serialiser.save(Request(task=task, folders=folders), job_folder / REQUEST_FILE)
        process = self._running_process()
        try:
            _submit(process, job_folder)
            yield from _wait_for_answer(process, job_folder, start, end)
        except BaseException:
            self.stop()
            raise
        answer = serialiser.load(job_folder / ANSWER_FILE)
        if not isinstance(answer, WindowsmithError):
            return answer
        if not isinstance(answer, InputError):
            # After a failed import or a CUDA fault the process is no longer sound.
            self.stop()
        raise answer

    def stop(self) -> None:
        """Ends the process, if there is one. The next job starts another."""
        process = self.process
        self.process = None
        if process is None or process.stdin is None:
            return
        with suppress(OSError):
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_PERIOD)
        process.kill()
        process.wait()

    def _running_process(self) -> subprocess.Popen[bytes]:
        """Returns the warm process, or starts one."""
        if self.process is not None and self.process.poll() is None:
            return self.process
        self.stop()
        worker_log().parent.mkdir(parents=True, exist_ok=True)
        # -I keeps Blender's environment variables and the user's own packages out of the worker.
        command = [str(self.python), "-I", "-u", "-X", "utf8", str(_LAUNCHER)]
        with worker_log().open("wb") as log:
            try:
                self.process = subprocess.Popen(
                    command, bufsize=0, stdin=subprocess.PIPE, stdout=log, stderr=log, creationflags=NO_CONSOLE
                )
            except OSError as error:
                raise EngineError(
                    f"{self.python} cannot be run; install the engine, or choose another Python."
                ) from error
        return self.process


def _submit(process: subprocess.Popen[bytes], job_folder: Path) -> None:
    """Tells the worker where the request lies."""
    assert process.stdin
    # A worker that has died already is reported while waiting for its answer.
    with suppress(OSError):
        process.stdin.write(json.dumps(str(job_folder)).encode() + b"\n")


def _wait_for_answer(process: subprocess.Popen[bytes], job_folder: Path, start: float, end: float) -> Steps[None]:
    """Yields the worker's progress until its answer is there. Raises if the worker dies first."""
    done = 0.0
    label = "Starting the engine"
    while not (job_folder / ANSWER_FILE).exists():
        exit_status = process.poll()
        if exit_status == errno.ENOSPC:
            raise classify(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        if exit_status is not None:
            raise EngineError(
                f"The engine stopped unexpectedly, perhaps for lack of memory; try again, or see {worker_log()}."
            )
        with suppress(OSError):
            done, label = json.loads((job_folder / PROGRESS_FILE).read_bytes())
        yield Step(start + done * (end - start), label, is_waiting=True)
