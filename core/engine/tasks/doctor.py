"""The engine's check of itself."""

from dataclasses import dataclass

from ...settings import Settings
from ...util.check import Check
from ..task import Task, TaskContext


@dataclass(frozen=True)
class CheckEngine(Task[list[Check]]):
    """Reports on the engine's packages, models and device."""

    settings: Settings

    def run(self, context: TaskContext) -> list[Check]:
        """Returns a line for each part, whether it is in order or not."""
        context.progress(0, "Checking the engine")
        from ...pipelines.doctor import examine

        return examine(self.settings, context.folders)
