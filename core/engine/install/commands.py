"""Runs `venv` and pip for Install Engine, and turns their output into progress and errors."""

import errno
import os
import re
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...errors import DiskFullError, InstallCommandError
from ...util.child_processes import child_processes
from ...util.paths import worker_log
from ...util.process import NO_CONSOLE
from ...util.progress import Progress

#: What pip prints with `--progress-bar raw`: the bytes so far of the file that it is downloading.
_BYTE_COUNT = re.compile(r"Progress (\d+) of")
#: The part of a pip run's progress bar that its downloads take. Unpacking takes the rest.
_DOWNLOAD_SHARE = 0.8
#: The megabytes shown are rounded down to a multiple of this, so that the panel is not redrawn for each chunk.
_SHOWN_MEGABYTES = 10


class PipOutput:
    """Reads pip's output line by line, reports its progress, and passes the other lines on to the worker's log.

    Args:
        label: What is being installed, in words for the user.
        expected_megabytes: An estimate of all that pip will download.
    """

    def __init__(self, label: str, expected_megabytes: int, progress: Progress) -> None:
        self._label = label
        self._expected_megabytes = expected_megabytes
        self._progress = progress
        self._bytes_of_earlier_files = 0
        self._bytes_of_this_file = 0
        self.is_disk_full = False

    def read(self, line: str) -> None:
        """Takes in one line."""
        if byte_count := _BYTE_COUNT.match(line):
            self._count(int(byte_count[1]))
            return
        print(line, end="")
        if line.startswith("Installing collected"):
            self._progress(_DOWNLOAD_SHARE, f"{self._label}: unpacking")
        # pip exits with the same status for every failure, so only its output holds the error's number.
        if f"[Errno {errno.ENOSPC}]" in line:
            self.is_disk_full = True

    def _count(self, bytes_of_this_file: int) -> None:
        """Reports the bytes of all files so far. A count that falls belongs to the next file."""
        if bytes_of_this_file < self._bytes_of_this_file:
            self._bytes_of_earlier_files += self._bytes_of_this_file
        self._bytes_of_this_file = bytes_of_this_file
        megabytes = (self._bytes_of_earlier_files + bytes_of_this_file) / 1e6
        downloaded = min(megabytes / self._expected_megabytes, 1)
        shown = int(megabytes / _SHOWN_MEGABYTES) * _SHOWN_MEGABYTES
        self._progress(_DOWNLOAD_SHARE * downloaded, f"{self._label}: {shown:,} MB")


def run_command(
    command: Sequence[str], scratch_folder: Path, label: str, progress: Progress, expected_megabytes: int = 1
) -> None:
    """Runs pip or `venv` to its end, and raises if it fails. It is ended if the worker is.

    Args:
        scratch_folder: For its temporary files. The system's folder is often too small for PyTorch, and a pip that
            is stopped would leave gigabytes in it.
        label: What it does, in words for the user.
    """
    progress(0, label)
    output = PipOutput(label, expected_megabytes, progress)
    start = partial(
        subprocess.Popen,
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"TMPDIR": str(scratch_folder)},
        encoding="utf-8",
        errors="replace",
        creationflags=NO_CONSOLE,
    )
    with child_processes.running(start) as child:
        assert child.stdout
        for line in child.stdout:
            output.read(line)
    if child.returncode == 0:
        return
    if output.is_disk_full:
        raise DiskFullError(f"The disk that holds {scratch_folder.parent} is full; free some space and try again.")
    raise InstallCommandError(
        f"{label} failed; check the connection and click Install Engine to resume, or see {worker_log()}."
    )
