"""The files in a job's folder, through which Blender and the worker talk."""

from dataclasses import dataclass
from typing import Any

from ..settings import Folders
from .task import Task

#: Blender writes a `Request` here, and then sends the folder's path to the worker's standard input.
REQUEST_FILE = "request.json"
#: The worker keeps the share that is done and the current step's label here, as a JSON list.
PROGRESS_FILE = "progress.json"
#: The worker ends the job with the task's answer here, or with a `WindowsmithError`.
ANSWER_FILE = "answer.json"


@dataclass(frozen=True)
class Request:
    """A task, with the folders that the add-on's preferences name."""

    task: Task[Any]
    folders: Folders
