"""Keeps the results of a large input's batches in its working folder, so that a stopped survey goes on from there."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from ...core.errors import InputError
from .resuming import kept_or_made
from .tasks import BatchTask

Result = TypeVar("Result")


class KeptBatches:
    """The batches of a task that were done with the same files, options and weights as it has now.

    Args:
        sources: The files besides the input that all the batches depend on.
    """

    def __init__(self, task: BatchTask, sources: Iterable[Path] = ()) -> None:
        fingerprint = task.fingerprint(path for path in sources if path.is_file())
        if fingerprint is None:
            raise InputError("Its files changed while they were read; try again.")
        self._digest = fingerprint.digest
        self._folder = task.working_folder

    def result(self, number: int, work: Callable[[], Result], images: Iterable[Path] = ()) -> Result:
        """Returns the result of a batch, and does its `work` only if it has none. `images` are its own sources."""
        states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in images if path.is_file()]
        name = hashlib.sha256(ascii((self._digest, number, sorted(states))).encode()).hexdigest()
        # Windows allows a whole path only 260 characters.
        return kept_or_made(self._folder / f"{name[: len(self._digest)]}.json", work)
