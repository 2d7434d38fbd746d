"""What a batch is made of: one task for each input, and its result."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self

from ...core.settings import Folders, Settings
from ...core.util.fingerprints import Fingerprint
from ...core.util.output_records import Destination
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress


@dataclass(frozen=True, kw_only=True)
class TaskResult:
    """What came of a task that succeeded."""

    #: What was found, such as "129 windows on 1 building (cpu)".
    summary: str
    building_count: int = 0
    warnings: Sequence[str] = ()
    #: The point of the model that became its exports' origin.
    origin: list[float] | None = None
    #: From `Task.fingerprint`. With None, the input is done again on every run.
    fingerprint: Fingerprint | None = None
    #: The runner fills in the rest: how long it took, what was written, and what did not get its usual name.
    seconds: float = 0
    files: Sequence[Path] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class TaskFailure:
    """A task that failed. It wrote nothing, and costs the other tasks nothing."""

    #: One sentence for the user.
    reason: str


@dataclass(frozen=True, kw_only=True)
class BatchTask(ABC):
    """The work on one input. Each command has a subclass, whose further fields are that command's options.

    Dask pickles a task to send it to a worker, so its fields hold plain values. Their `repr` goes into the fingerprint.
    """

    input: Path
    destination: Destination
    settings: Settings
    folders: Folders

    @abstractmethod
    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Does the work, and writes files called `outputs.name` into `outputs.folder`.

        It imports its heavy modules itself, so that the command starts quickly.
        """

    def subtasks(self) -> list["BatchTask"]:
        """Returns pieces of its work that workers can do side by side before it runs. It does not need them to."""
        return []

    @property
    def working_folder(self) -> Path:
        """A hidden folder for results that outlast a stopped run. It is deleted once the task has succeeded."""
        destination = self.destination
        return destination.folder / f".{destination.numbered_name}.{destination.writer}-parts"

    @property
    def needs_models(self) -> bool:
        """Whether SAM2 and the backbones must be downloaded before it runs."""
        return True

    @property
    def needs_origin(self) -> bool:
        """Whether it writes exports that should share their origin with the batch's others, and has none yet."""
        return False

    def with_shared_origin(self, origin: list[float]) -> Self:
        """Returns the task with the origin that the batch's first model set."""
        return self

    def with_absolute_paths(self) -> Self:
        """Returns the task as a worker needs it, whose working folder is another. `folders` stay as they are."""
        paths = {name: path.absolute() for name, path in self._path_fields().items()}
        destination = replace(self.destination, folder=self.destination.folder.absolute(), input=paths["input"])
        return replace(self, destination=destination, **paths)  # type: ignore[arg-type]  # mypy cannot match the names

    def fingerprint(self, sources: Iterable[Path]) -> Fingerprint | None:
        """Digests all that the result depends on. `sources` are the files that the input refers to."""
        path_fields = self._path_fields()
        # Files count by their content, so that the result stays up to date when they are moved.
        options = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.compare and field.name not in ("destination", "folders", *path_fields)
        }
        # A picture's building is called after its file, and so is a mesh that has no name.
        request = repr((version("windowsmith"), self.input.name, options))
        option_files = [path for name, path in path_fields.items() if name != "input"]
        weights = sorted(self.folders.weights.glob("*.safetensors"))
        return Fingerprint.take(self.input, sources, request, weights + option_files)

    def is_unchanged_since(self, earlier: Fingerprint | None) -> bool:
        """Tells whether the input, its sources, the options and the weights are those of an earlier result."""
        return earlier is not None and self.fingerprint(earlier.sources(self.input)) == earlier

    def _path_fields(self) -> dict[str, Path]:
        """Returns the fields that name a file: the input, and options such as a file of labels."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Path)}
