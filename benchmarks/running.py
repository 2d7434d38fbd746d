"""Runs the command as a user would, and measures it."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measured(*arguments: object) -> tuple[float, float]:
    """Its seconds, and the peak gigabytes of its largest process."""
    command = [str(Path(sys.executable).with_name("windowsmith")), *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if process.wait(0.1):
                sys.exit(f"{' '.join(command)} failed")
            return time.perf_counter() - start, peak / 2**30
        with suppress(psutil.Error):
            peak = max(peak, *(one.memory_info().rss for one in (process, *process.children(recursive=True))))
