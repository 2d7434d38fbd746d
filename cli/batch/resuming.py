"""Tells which inputs a run can skip."""

from ...core.util.output_records import OutputRecord, read_record
from ...core.util.outputs import follow_moved_input
from .tasks import BatchTask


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
