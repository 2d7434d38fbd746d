"""The worker process. It takes one job folder a line on standard input, and exits when that closes.

A job folder holds `request.json`. The worker keeps `progress.json` current and ends with `answer.json`.
"""

import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from ..errors import InputError, explain
from ..util.files import write_json
from ..util.process import tune_process
from ..util.progress import Progress
from .tasks.dispatch import perform

#: Programs that a task has started, which must end with the worker.
children: set[subprocess.Popen[str]] = set()


def _reporter(folder: Path) -> Progress:
    last, last_step = 0.0, ""

    def report(done: float, step: str) -> None:
        nonlocal last, last_step
        if step != last_step or time.monotonic() - last > 0.1:
            last, last_step = time.monotonic(), step
            # Windows refuses the rename while Blender reads the file; the next report will do.
            with suppress(PermissionError):
                write_json(folder / "progress.json", [done, step])

    return report


def _listen(jobs: "queue.Queue[Path]") -> None:
    folder = None
    # A blocking read of standard input can stall the loading of DLLs on Windows, so this reads a copy of it.
    with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as lines, Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())
        for line in lines:
            jobs.put(folder := Path(json.loads(line)))
    for child in list(children):
        child.kill()
    # If Blender has crashed, nobody else is left to tidy up.
    if folder:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def serve() -> None:
    tune_process()
    jobs: queue.Queue[Path] = queue.Queue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while folder := jobs.get():
        try:
            request = json.loads((folder / "request.json").read_bytes())
            answer = {"result": perform(request, folder, _reporter(folder))}
        except Exception as error:
            traceback.print_exc()
            answer = {"error": explain(error), "is_refusal": isinstance(error, InputError)}
        try:
            write_json(folder / "answer.json", answer)
        except OSError as error:
            # With the disk full, only the exit status can say so.
            os._exit(error.errno or 1)
