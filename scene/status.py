"""What the panels show about the running job and the last one. None of it is saved in the .blend file.

Other modules read the attributes of `status`, and change them only through its methods.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from ..core.survey.facade import Facade
from ..core.util.arrays import Floats
from ..core.util.steps import Steps

#: A facade's figures, and its (n, 3, 3) triangles in the building's own coordinates.
SurveyedFacade: TypeAlias = tuple[Facade, Floats]


class Message(NamedTuple):
    """One paragraph in the panel. Blender's CANCEL icon marks a failure, and its ERROR icon a warning."""

    icon: Literal["CHECKMARK", "ERROR", "CANCEL"]
    text: str


@dataclass
class RunningJob:
    """The long job that a modal operator is driving. There is at most one."""

    steps: Steps[object]
    #: From 0 to 1.
    share_done: float = 0
    step_name: str = ""
    #: Whether it only waits for the engine, so that the user may safely change the scene meanwhile.
    is_waiting: bool = False
    stop_requested: bool = False

    def advance(self) -> None:
        """Does one step. Raises `StopIteration`, which carries the result, when the job is complete."""
        self.share_done, self.step_name, self.is_waiting = next(self.steps)


class Status:
    """The add-on's state in this Blender session."""

    def __init__(self) -> None:
        self.job: RunningJob | None = None
        self.messages: tuple[Message, ...] = ()
        #: True while an export fills the scene with temporary copies, which the handlers must ignore.
        self.is_exporting = False
        #: The facades of each surveyed building, by its session UID.
        self.surveyed: dict[int, Sequence[SurveyedFacade]] = {}

    @property
    def running(self) -> bool:
        """Whether a long job is under way."""
        return self.job is not None

    def start_job(self, steps: Steps[object]) -> RunningJob:
        """Makes the panels show a progress bar, and the other operators wait."""
        self.job = RunningJob(steps)
        return self.job

    def request_stop(self) -> None:
        """Asks the operator that drives the job to end it at its next event."""
        if self.job is not None:
            self.job.stop_requested = True

    def end_job(self) -> None:
        """Ends the job, if there is one. Closing unfinished steps stops the worker and removes what they made."""
        job = self.job
        self.job = None
        if job is not None:
            job.steps.close()

    def show_success(self, summary: str, warnings: Sequence[str] = ()) -> None:
        """Replaces the panel's messages with what a job did, and its warnings."""
        shown_warnings = [Message("ERROR", warning) for warning in warnings]
        self.messages = (Message("CHECKMARK", summary), *shown_warnings)

    def show_warning(self, text: str) -> None:
        """Replaces the panel's messages with one about a problem that did not stop the user's work."""
        self.messages = (Message("ERROR", text),)

    def show_failure(self, text: str) -> None:
        """Replaces the panel's messages with the reason why something could not be done."""
        self.messages = (Message("CANCEL", text),)

    def show_survey(self, facades: Mapping[int, Sequence[SurveyedFacade]]) -> None:
        """Gives the Survey panel and the overlay the facades of some buildings, by their session UIDs."""
        self.surveyed.update(facades)

    @contextmanager
    def exporting(self) -> Iterator[None]:
        """Sets `is_exporting` for the length of a `with` block."""
        self.is_exporting = True
        try:
            yield
        finally:
            self.is_exporting = False

    def clear(self) -> None:
        """Forgets the messages and the survey, which describe a file that is no longer open."""
        self.messages = ()
        self.surveyed = {}


status = Status()
