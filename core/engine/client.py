"""Blender's side of a worker. A job is a series of steps, so a modal timer can drive it."""

import errno
import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import EngineError, InputError
from ..util.files import write_json
from ..util.paths import home_folder
from ..util.steps import Steps

#: Keeps a console window from opening on Windows.
NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def log_path() -> Path:
    return home_folder() / "worker.log"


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
