"""Long work as a generator of steps, which a modal timer or a plain loop can drive."""

import time
from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

from .progress import Progress, no_progress

#: Seconds to sleep while the worker is busy. An edit is answered in milliseconds, so the first pauses are short.
#: They grow with the time waited, so that a long job does not lose a core to being asked.
_SHORTEST_PAUSE = 0.002
_LONGEST_PAUSE = 0.05
_PAUSE_PER_SECOND_WAITED = 0.02

Result = TypeVar("Result")


class Step(NamedTuple):
    """How far long work has come."""

    #: The share that is done, from 0 to 1.
    done: float
    #: A few words for the user, such as "Making windows".
    label: str
    #: Whether the work only waits for the worker. It then holds no Blender data, so the user may go on editing.
    is_waiting: bool = False


#: Work that is done a little at each `next`. Closing it stops the work and leaves nothing behind.
Steps: TypeAlias = Generator[Step, None, Result]


def run_blocking(steps: Steps[Result], progress: Progress = no_progress) -> Result:
    """Drives the steps to their end, and returns their result."""
    start = time.perf_counter()
    try:
        while True:
            step = next(steps)
            progress(step.done, step.label)
            if step.is_waiting:
                waited = time.perf_counter() - start
                time.sleep(min(_SHORTEST_PAUSE + waited * _PAUSE_PER_SECOND_WAITED, _LONGEST_PAUSE))
    except StopIteration as finished:
        return finished.value
    finally:
        steps.close()
