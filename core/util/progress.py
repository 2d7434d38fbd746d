"""How long work reports on itself."""

from collections.abc import Callable
from typing import TypeAlias

#: Takes the share that is done (0 to 1) and a few words on the current step. It may raise to stop the work.
Progress: TypeAlias = Callable[[float, str], None]


def no_progress(done: float, step: str) -> None:
    """Ignores a report, for callers that show no progress."""


def sub_progress(progress: Progress, start: float, end: float, name: str = "") -> Progress:
    """Maps a step's own 0 to 1 on to `start` to `end` of the whole. `name` fills in for an empty step."""

    def report(done: float, step: str) -> None:
        progress(start + done * (end - start), step or name)

    return report


def never_backwards(progress: Progress) -> Progress:
    """Holds the bar still while work that had to start again, such as a download, catches up."""
    highest = 0.0

    def report(done: float, step: str) -> None:
        nonlocal highest
        highest = max(highest, done)
        progress(highest, step)

    return report
