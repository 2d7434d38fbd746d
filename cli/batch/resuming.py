"""Tells which inputs, and which pieces of a large input, a run can skip."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ...core.util.output_records import OutputRecord, read_record
from ...core.util.outputs import follow_moved_input
from .tasks import BatchTask

Result = TypeVar("Result")


def up_to_date_record(task: BatchTask) -> OutputRecord | None:
    """Returns the record of a task's earlier outputs if they are up to date, and else None.

    They are up to date if nothing that they were made from has changed, and all of them are still there. One that the
    user has corrected since counts as there.
    """
    destination = task.destination
    record = read_record(destination.record_path)
    if record is None:
        return None
    if not all((destination.folder / path).is_file() for path in record.latest):
        return None
    if not task.is_unchanged_since(record.fingerprint):
        return None
    follow_moved_input(destination, record)
    return record


def kept_or_made(path: Path, make: Callable[[], Result]) -> Result:
    """Returns the result that a run has left in a JSON file, or else makes it and leaves it there."""
    # It brings NumPy along, which `--help` should not wait for.
    from ...core.formats import serialiser

    if path.is_file():
        return serialiser.load(path)
    result = make()
    path.parent.mkdir(parents=True, exist_ok=True)
    serialiser.save(result, path)
    return result
