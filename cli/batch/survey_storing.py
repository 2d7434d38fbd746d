"""Moves what the survey's tasks hand over into the database."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...core.formats.kinds import TILESET_NAME, suffix_of
from ...core.survey.database import Database
from ...core.survey.source import SurveySource
from ...core.util.names import valid_text
from .handover import Handover, take_early_handovers, take_handover
from .planning import folder_name_of
from .survey_task import SurveyTask
from .tasks import TaskResult


@dataclass(frozen=True)
class SurveyStore:
    """The database of a run of the command."""

    database: Database
    #: Tells the user a sentence.
    warn: Callable[[str], None]

    def store_finished(self, task: SurveyTask, result: TaskResult) -> None:
        """Replaces the rows of a finished task's input."""
        with take_handover(task.destination.folder / task.handover_name) as handover:
            store = partial(self.database.store_input, facades=handover.facades, fingerprint=result.fingerprint)
            self._store(task, handover, store)

    def store_done(self, task: SurveyTask) -> None:
        """Stores the buildings that an unfinished task has done since the last call."""
        for handover in take_early_handovers(task.working_folder):
            self._store(task, handover, partial(self.database.store_unfinished, facades=handover.facades))

    def _store(self, task: SurveyTask, handover: Handover, store: Callable[[SurveySource], str]) -> None:
        """Stores facades under their input's path within the run, and says so if it has to take another name."""
        folder = task.destination.folder.relative_to(self.database.folder)
        if suffix_of(task.input) == TILESET_NAME:
            folder /= folder_name_of(task.input)
        name = (folder / task.input.name).as_posix()
        is_known = self.database.inputs.name_of(task.input) is not None
        stored_name = store(SurveySource(path=task.input, name=name, unsaved_id=handover.unsaved_id))
        if not is_known and stored_name != valid_text(name):
            self.warn(f'The survey has another input called {name}, so the rows of {task.input} have "{stored_name}".')
