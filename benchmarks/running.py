"""Runs the `windowsmith` command in a new process, as a user would, and measures its time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..core.util.paths import PACKAGE_FOLDER

#: What the installed `windowsmith` script does, in every release.
_LAUNCHER = "import sys; from windowsmith.cli.main import main; sys.exit(main())"
#: Seconds between two readings of the memory. More readings would take time from the command.
_SAMPLING_INTERVAL = 0.1
_GIGABYTE = 2**30


class CommandFailedError(Exception):
    """The command ended with an error. The message holds what it printed."""


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What one run of the command took."""

    seconds: float
    #: The peak resident memory of its largest process.
    peak_gigabytes: float


def measure_command(
    arguments: Sequence[str | Path], *, checkout: Path = PACKAGE_FOLDER, variables: Mapping[str, str] | None = None
) -> Cost:
    """Runs the command to its end, with this Python and its libraries.

    Args:
        checkout: The code to run. Its folder must be called `windowsmith`, since it is imported by that name.
        variables: Added to the environment.

    Raises:
        CommandFailedError: Its exit status was not 0.
    """
    environment = dict(os.environ)
    environment.update(variables or {})
    search_path = [str(checkout.absolute().parent), os.environ.get("PYTHONPATH", "")]
    environment["PYTHONPATH"] = os.pathsep.join(folder for folder in search_path if folder)
    # Without -P, a checkout in the current folder would be found first.
    command = [sys.executable, "-P", "-c", _LAUNCHER, *map(str, arguments)]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
            peak_bytes = _watch_memory(process)
        seconds = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise CommandFailedError(f"Exit status {process.returncode}: {log.read().strip()}")
    return Cost(seconds=seconds, peak_gigabytes=peak_bytes / _GIGABYTE)


def _watch_memory(process: subprocess.Popen[bytes]) -> int:
    """Waits for a process to end. Returns the most bytes that it, or any one that it started, was seen to hold."""
    peak_bytes = 0
    while process.poll() is None:
        # A process may end between being listed and being read.
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            for member in [parent, *parent.children(recursive=True)]:
                peak_bytes = max(peak_bytes, member.memory_info().rss)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SAMPLING_INTERVAL)
    return peak_bytes
