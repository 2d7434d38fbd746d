"""Records of what was written into an output folder, and from which input.

Each is a small file, `.windowsmith/WRITER/NAME/NUMBER.json`, so that a folder with thousands of results costs no more
for each than a folder with one.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from .atomic import write_json
from .fingerprints import Fingerprint
from .identity import InputIdentity, InputIndex
from .names import file_name

FORMAT = 1
RECORDS_FOLDER = ".windowsmith"


@dataclass(frozen=True, kw_only=True)
class Destination:
    """Where the outputs of one input go."""

    folder: Path
    #: What their names start with: "house" for house.fbx and house.windows.json.
    name: str
    #: The command or operator that writes them, such as "enrich". Each replaces only its own files.
    writer: str
    #: The file or folder that they are made from. None if they have no single input, as a survey's table has not.
    input: Path | None = None
    #: Tells apart inputs of one name: the outputs of the second are called NAME-2.
    number: int = 1

    @property
    def numbered_name(self) -> str:
        """The name with its number, which the first input does without."""
        return self.name if self.number == 1 else f"{self.name}-{self.number}"

    @property
    def record_path(self) -> Path:
        """The file of its record. Letter case does not count, as on Windows and macOS."""
        return self.folder / RECORDS_FOLDER / self.writer / file_name(self.name.casefold()) / f"{self.number}.json"

    def with_next_number(self) -> "Destination":
        """Returns the destination to try when this one is another input's."""
        return replace(self, number=self.number + 1)


@dataclass(frozen=True, kw_only=True)
class OutputRecord:
    """What has been written for one input. All paths are relative to the output folder."""

    input: InputIdentity | None
    #: Every file written so far -> its SHA-256. While a file is being replaced, it has the old and the new one.
    digests: dict[str, list[str]]
    #: The files of the last run.
    latest: list[str]
    #: What the last run's files were made from. None if that is not known, or if they are incomplete.
    fingerprint: Fingerprint | None = None
    #: The origin of the last run's exports, which later models of the batch share.
    origin: list[float] | None = None

    def belongs_to(self, destination: Destination) -> bool:
        """Tells whether it records the same input as the destination's."""
        if self.input is None or destination.input is None:
            return self.input is None and destination.input is None
        return self.input.matches(destination.input, destination.folder)


def read_record(path: Path) -> OutputRecord | None:
    """Reads a record. None stands for one that is missing, damaged or of a later format: its files are then kept."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            return None
        return OutputRecord(
            input=InputIdentity(**stored["input"]) if stored["input"] else None,
            digests=dict(stored["digests"]),
            latest=list(stored["latest"]),
            fingerprint=Fingerprint(**stored["fingerprint"]) if stored["fingerprint"] else None,
            origin=stored["origin"],
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_record(path: Path, record: OutputRecord) -> None:
    """Stores a record with its format's version."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, {"format": FORMAT, **asdict(record)})


def recorded_files(folder: Path, writer: str) -> set[Path]:
    """Returns every file that `writer` has written into `folder`, whether or not it was changed since."""
    files: set[Path] = set()
    for path in (folder / RECORDS_FOLDER / writer).glob("*/*.json"):
        record = read_record(path)
        if record is not None:
            files.update(folder / name for name in record.digests)
    return files


def assign_numbers(destinations: Sequence[Destination]) -> list[Destination]:
    """Gives each input the number that it had in earlier runs, or else the first that no other input has."""
    earlier_numbers = _earlier_numbers(destinations)
    taken: set[tuple[Path, str]] = set()
    numbered: dict[int, Destination] = {}
    for position, number in earlier_numbers.items():
        numbered[position] = replace(destinations[position], number=number)
        taken.add(_name_key(numbered[position]))
    for position, destination in enumerate(destinations):
        if position in numbered:
            continue
        while _name_key(destination) in taken or read_record(destination.record_path) is not None:
            destination = destination.with_next_number()
        numbered[position] = destination
        taken.add(_name_key(destination))
    return [numbered[position] for position in range(len(destinations))]


def _name_key(destination: Destination) -> tuple[Path, str]:
    return destination.folder, destination.numbered_name.casefold()


def _earlier_numbers(destinations: Sequence[Destination]) -> dict[int, int]:
    """Maps the position of each destination whose input has a record to that record's number."""
    indexes: dict[Path, InputIndex[int]] = {}
    numbers: dict[int, int] = {}
    for position, destination in enumerate(destinations):
        records_of_name = destination.record_path.parent
        if records_of_name not in indexes:
            indexes[records_of_name] = InputIndex(_inputs_by_number(records_of_name), destination.folder)
        number = 1 if destination.input is None else indexes[records_of_name].find(destination.input)
        if number is not None:
            numbers[position] = number
    return numbers


def _inputs_by_number(records_of_name: Path) -> dict[int, InputIdentity]:
    """Reads which input each number of one name was given to."""
    inputs: dict[int, InputIdentity] = {}
    for path in sorted(records_of_name.glob("*.json")):
        record = read_record(path)
        if path.stem.isdecimal() and record is not None and record.input is not None:
            inputs[int(path.stem)] = record.input
    return inputs
