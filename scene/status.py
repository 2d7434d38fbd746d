"""What the panel shows of the running job and of the last one. None of it is saved."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Status:
    running: bool = False
    done: float = 0
    step: str = ""
    stop_requested: bool = False
    #: (icon, text) for each line about the last job.
    messages: tuple[tuple[str, str], ...] = ()
    last_building: str = ""
    is_exporting: bool = False
    #: The last survey's facades, by their building's session UID.
    surveyed: dict[int, list[Any]] = field(default_factory=dict)
    #: Outlines in the scene's coordinates that a drag is drawing.
    preview: list[Any] = field(default_factory=list)
    #: The running job's steps.
    steps: Any = None

    def stop(self) -> None:
        """Closing the steps stops the worker, and removes whatever they have made."""
        steps, self.steps, self.running = self.steps, None, False
        if steps:
            steps.close()


status = Status()
