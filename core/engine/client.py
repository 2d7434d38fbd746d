"""Blender's side of a worker. A job is a series of steps, so a modal timer can drive it."""

import errno
import json
import subprocess
import sys
import time
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ..errors import EngineError, InputError
from ..files import write_json
from ..progress import Progress, silent
from .places import home_folder

Result = TypeVar("Result")
#: Work that is done a little at each `next`. It yields the share done, the current step, and whether it is idle.
#: Closing it stops the work and leaves nothing behind.
Steps: TypeAlias = Generator[tuple[float, str, bool], None, Result]
#: Keeps a console window from opening on Windows.
NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def log_path() -> Path:
    return home_folder() / "worker.log"


def to_the_end(steps: Steps[Result], progress: Progress = silent) -> Result:
    """Blocks until the steps are done."""
    start = time.perf_counter()
    try:
        while True:
            done, step, idle = next(steps)
            progress(done, step)
            if idle:
                # An edit is answered in milliseconds; a long job should not lose a core to being asked.
                time.sleep(min(0.002 + (time.perf_counter() - start) / 50, 0.05))
    except StopIteration as finished:
        return finished.value
    finally:
        steps.close()


class Worker:
    """A process that starts with its first job and stays warm."""

    def __init__(self, python: Path | str = sys.executable) -> None:
        self.python = Path(python)
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, request: Mapping[str, Any], folder: Path, start: float = 0, end: float = 1) -> Steps[Any]:
        """Does one job in a private `folder`; its progress runs from `start` to `end`."""
        write_json(folder / "request.json", request)
        answer_file = folder / "answer.json"
        done, step = 0.0, "Starting the engine"
        process = self._started()
        assert process.stdin
        try:
            # A worker that has died already is reported below.
            with suppress(OSError):
                process.stdin.write(json.dumps(str(folder)).encode() + b"\n")
            while not answer_file.exists():
                if process.poll() == errno.ENOSPC:
                    raise OSError(errno.ENOSPC, "")
                if process.poll() is not None:
                    raise EngineError(
                        f"The engine stopped unexpectedly, perhaps for lack of memory; try again, or see {log_path()}."
                    )
                with suppress(OSError):
                    done, step = json.loads((folder / "progress.json").read_bytes())
                yield start + done * (end - start), step, True
        except BaseException:
            self.stop()
            raise
        answer = json.loads(answer_file.read_bytes())
        if answer.get("is_refusal"):
            raise InputError(answer["error"])
        if "error" in answer:
            # After a failed import or a CUDA fault the process is no longer sound.
            self.stop()
            raise EngineError(answer["error"])
        return answer["result"]

    def stop(self) -> None:
        process, self.process = self.process, None
        if process and process.stdin:
            with suppress(OSError):
                process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.kill()
            process.wait()

    def _started(self) -> subprocess.Popen[bytes]:
        if self.process is None or self.process.poll() is not None:
            self.stop()
            home_folder().mkdir(parents=True, exist_ok=True)
            command = [str(self.python), "-I", "-u", "-X", "utf8", str(Path(__file__).with_name("launch.py"))]
            with log_path().open("wb") as log:
                try:
                    self.process = subprocess.Popen(
                        command, bufsize=0, stdin=subprocess.PIPE, stdout=log, stderr=log, creationflags=NO_CONSOLE
                    )
                except OSError as error:
                    raise EngineError(
                        f"{self.python} cannot be run; install the engine, or choose another Python."
                    ) from error
        return self.process
