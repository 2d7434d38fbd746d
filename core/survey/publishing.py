"""Writes the files that are made from the database: facades.csv, facades.html and unmatched.csv."""

import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..util.locks import locked
from ..util.outputs import Destination, staged_outputs
from .database import Database, Unmatched, open_database
from .page import write_page

TABLE_FILE = "facades.csv"
PAGE_FILE = "facades.html"
UNMATCHED_FILE = "unmatched.csv"
#: Held while the files are made, so that of two surveys into one folder the later one's files stay.
LOCK_FILE = ".windowsmith-survey.lock"
#: A spreadsheet runs text that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
#: A message names this many unmatched ids, which fit a line.
MOST_IDS_NAMED = 10


@dataclass(frozen=True)
class Published:
    """What came of writing the survey's files."""

    #: facades.csv, or the name that it took beside a file of the user's.
    table: Path
    #: A sentence about each file that did not get its usual name.
    notes: list[str]
    #: A line about each kind of id that did not match the register.
    unmatched_lines: list[str]


@contextmanager
def open_survey(folder: Path) -> Iterator[Database]:
    """Opens a folder's database in order to add to it and `publish` it."""
    with open_database(folder) as database:
        if database.was_migrated:
            # The earlier release kept no record of its files. While the rows are still its rows, a file that nobody
            # has changed equals the one made now, and so becomes ours to replace.
            publish(database)
        yield database


def publish(database: Database) -> Published:
    """Writes the files beside the database. A file that the user has changed is kept, and ours takes another name."""
    destination = Destination(folder=database.folder, name="facades", writer="survey-tables")
    with locked(database.folder / LOCK_FILE), staged_outputs(destination) as outputs:
        rows = (facade.cells.values() for facade in database.facades())
        _write_csv(outputs.folder / TABLE_FILE, database.columns(), rows)
        write_page(database, outputs.folder / PAGE_FILE)
        unmatched = database.unmatched()
        if unmatched is not None:
            _write_unmatched(outputs.folder / UNMATCHED_FILE, unmatched)

    lines = []
    if unmatched is not None:
        unmatched_file = outputs.final_paths[outputs.folder / UNMATCHED_FILE].name
        for place, ids in _by_place(unmatched).items():
            if ids:
                lines.append(f"Only in the {place}: {_first_ids(ids, unmatched_file)}")
    return Published(table=outputs.final_paths[outputs.folder / TABLE_FILE], notes=outputs.notes, unmatched_lines=lines)


def _by_place(unmatched: Unmatched) -> dict[str, list[str]]:
    return {"register": unmatched.only_in_register, "survey": unmatched.only_in_survey}


def _first_ids(ids: Sequence[str], file_name: str) -> str:
    """Returns a phrase that names the first few ids, and says in which file the others are."""
    phrase = ", ".join(ids[:MOST_IDS_NAMED])
    if len(ids) > MOST_IDS_NAMED:
        phrase += f" and {len(ids) - MOST_IDS_NAMED:,} more in {file_name}"
    return phrase


def _write_unmatched(path: Path, unmatched: Unmatched) -> None:
    """Writes each unmatched id with the one place that has it."""
    rows = []
    for place, ids in _by_place(unmatched).items():
        rows += [(building, place) for building in ids]
    _write_csv(path, ["id", "only_in"], rows)


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Writes a table in UTF-8, with no cell that a spreadsheet would run."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for row in itertools.chain([header], rows):
            writer.writerow([_without_formula(cell) for cell in row])


def _without_formula(cell: object) -> object:
    """Returns the cell, with an apostrophe in front if it is text that starts as a formula does."""
    if isinstance(cell, str) and cell.startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell
