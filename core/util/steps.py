"""Long work as a generator of steps, which a modal timer or a plain loop can drive."""

import time
from collections.abc import Generator
from typing import TypeAlias, TypeVar

from .progress import Progress, no_progress

Result = TypeVar("Result")
#: Work that is done a little at each `next`. It yields the share done, the current step, and whether it is idle.
#: Closing it stops the work and leaves nothing behind.
Steps: TypeAlias = Generator[tuple[float, str, bool], None, Result]


def run_blocking(steps: Steps[Result], progress: Progress = no_progress) -> Result:
    """Blocks until the steps are done."""
    start = time.perf_counter()
    try:
        while True:
            done, step, idle = next(steps)
            progress(done, step)
            if idle:
                # An edit is answered in milliseconds; a long job should not lose a core to being asked.
                time.sleep(min(0.002 + (time.perf_counter() - start) / 50, 0.05))
    except StopIteration as finished:
        return finished.value
    finally:
        steps.close()
