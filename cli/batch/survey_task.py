"""The tasks of `windowsmith survey` and `windowsmith capture`."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ...core.formats.kinds import PICTURE_SUFFIXES, is_tileset, suffix_of
from ...core.settings import ViewSettings
from ...core.survey.facade import Facade
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.wording import counted
from .handover import hand_over_early, write_handover
from .tasks import BatchTask, TaskResult


def _unique_handover_name() -> str:
    return f".facades-{uuid.uuid4().hex}"


@dataclass(frozen=True, kw_only=True)
class SurveyTask(BatchTask):
    """Surveys one model or picture, and leaves its facades in a hand-over file for the command to store."""

    #: A file of labels from which to take a picture's facades and windows.
    labels: Path | None = None
    #: Whether to write a picture again with what was found drawn in.
    marked: bool = False
    #: No other task has this name, even in another run into the same folder.
    handover_name: str = field(default_factory=_unique_handover_name, compare=False)
    #: Stores what the task has handed over early. A worker cannot, so there it waits until the run is stopped.
    store_done: Callable[[], None] | None = field(default=None, compare=False)

    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Surveys the input."""
        from .survey_input import survey_input

        surveyed = survey_input(self, outputs, progress)
        facade_count = write_handover(outputs.folder / self.handover_name, surveyed.facades, surveyed.unsaved_id)
        summary = f"{counted(facade_count, 'facade')} on {counted(surveyed.building_count, 'building')}"
        if surveyed.device:
            summary += f" ({surveyed.device})"
        return TaskResult(
            summary=summary,
            building_count=surveyed.building_count,
            warnings=list(dict.fromkeys(surveyed.warnings)),
            fingerprint=self.fingerprint(surveyed.sources),
        )

    def keep(self, facades: Iterable[Facade], unsaved_id: str | None = None) -> None:
        """Hands over the buildings that are done, while others are still to come."""
        hand_over_early(self.working_folder, facades, unsaved_id)
        if self.store_done is not None:
            self.store_done()

    def subtasks(self) -> list[BatchTask]:
        """Returns a task for each part of a tileset."""
        if not is_tileset(self.input):
            return []
        from .tileset_parts import part_tasks

        return part_tasks(self, survey=True)

    @property
    def is_picture(self) -> bool:
        """Whether its input is a picture, and not a model."""
        return suffix_of(self.input) in PICTURE_SUFFIXES

    @property
    def needs_models(self) -> bool:
        """Labelled pictures need no network, and the paper's preset needs only the shipped Faster R-CNN for them."""
        return not self.is_picture or (self.labels is None and self.settings.preset != "paper")


@dataclass(frozen=True, kw_only=True)
class CaptureTask(BatchTask):
    """Renders the main facades of one model into a folder that is named after it."""

    views: ViewSettings

    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Captures the views."""
        from .survey_input import capture_model

        return capture_model(self, outputs.folder / outputs.name, progress)

    @property
    def needs_models(self) -> bool:
        """Only the labels need a search for windows."""
        return self.views.labels
