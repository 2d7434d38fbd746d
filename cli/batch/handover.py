"""Carries an input's facades from the process that surveyed it to the command, which alone writes to the database.

A city's facades need not fit in memory, so they go through a file with one line of JSON for each. A large input
also hands over its buildings early, as they are done, so that the database has them if the run is stopped.
"""

import json
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.survey.facade import Facade
from ...core.util.atomic import atomic_write

#: Within a task's working folder.
_EARLY_FOLDER = "done"


@dataclass(frozen=True)
class Handover:
    """What a hand-over file holds."""

    #: As in `SurveySource`.
    unsaved_id: str | None
    facades: Iterator[Facade]


def write_handover(path: Path, facades: Iterable[Facade], unsaved_id: str | None) -> int:
    """Writes the file, and returns the number of facades."""
    count = 0
    with path.open("w", encoding="utf-8") as file:
        print(json.dumps(unsaved_id), file=file)
        for facade in facades:
            print(facade.to_json(), file=file)
            count += 1
    return count


@contextmanager
def take_handover(path: Path) -> Iterator[Handover]:
    """Opens the file for the block, and then deletes it."""
    try:
        with _opened(path) as handover:
            yield handover
    finally:
        path.unlink(missing_ok=True)


def hand_over_early(working_folder: Path, facades: Iterable[Facade], unsaved_id: str | None = None) -> None:
    """Leaves the facades of some of an input's buildings for `take_early_handovers`."""
    folder = working_folder / _EARLY_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_write(folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.jsonl") as partial:
        write_handover(partial, facades, unsaved_id)


def take_early_handovers(working_folder: Path) -> Iterator[Handover]:
    """Yields what a task has handed over early, oldest first, and deletes each after its turn."""
    for path in sorted((working_folder / _EARLY_FOLDER).glob("[0-9]*.jsonl")):
        with ExitStack() as stack:
            try:
                handover = stack.enter_context(_opened(path))
            except FileNotFoundError:
                # Another run into the same folder has taken it.
                continue
            yield handover
        path.unlink(missing_ok=True)


@contextmanager
def _opened(path: Path) -> Iterator[Handover]:
    with path.open(encoding="utf-8") as file:
        unsaved_id = json.loads(file.readline())
        yield Handover(unsaved_id=unsaved_id, facades=(Facade.from_json(line) for line in file))
