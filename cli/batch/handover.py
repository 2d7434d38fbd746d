"""Carries an input's facades from the process that surveyed it to the command, which alone writes to the database.

A city's facades need not fit in memory, so they go through a file with one line of JSON for each.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.survey.facade import Facade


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
        with path.open(encoding="utf-8") as file:
            unsaved_id = json.loads(file.readline())
            yield Handover(unsaved_id=unsaved_id, facades=(Facade.from_json(line) for line in file))
    finally:
        path.unlink(missing_ok=True)
