"""What the panel shows of the running job and of the last one. None of it is saved."""

from dataclasses import dataclass


@dataclass
class Status:
    running: bool = False
    done: float = 0
    step: str = ""
    stop_requested: bool = False
    #: (icon, text) for each line about the last job.
    messages: tuple[tuple[str, str], ...] = ()


status = Status()
