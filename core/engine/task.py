"""What every request to the engine has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from ..networks.catalogue import ModelFile
from ..settings import Folders
from ..util.progress import Progress

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class TaskContext:
    """What a task is given by the process that runs it."""

    #: The job's private folder, for files that the answer names.
    job_folder: Path
    #: Where the networks' files lie.
    folders: Folders
    progress: Progress


class Task(ABC, Generic[Answer]):
    """A request to the engine: a frozen dataclass whose fields are the question, and whose `run` gives the answer.

    Blender's process imports the task's module to make the request, and the modules of the answer's records to read
    it. So those load nothing heavier than NumPy, and `run` imports the rest when it is called.
    """

    @abstractmethod
    def run(self, context: TaskContext) -> Answer:
        """Does the work. This is called in the worker, or in the command's own process."""

    def models_needed(self) -> tuple[ModelFile, ...]:
        """Returns the models that must have been downloaded before the task starts."""
        return ()
