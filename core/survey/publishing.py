"""Writes the files that are made from the database: the CSV tables, facades.gpkg and facades.html."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..util.locks import locked
from ..util.outputs import Destination, staged_outputs
from . import version_1_files
from .csv_tables import CsvTable
from .database import Database, Unmatched, open_database

TABLE_FILE = "facades.csv"
BUILDINGS_FILE = "buildings.csv"
MAP_FILE = "facades.gpkg"
PAGE_FILE = "facades.html"
UNMATCHED_FILE = "unmatched.csv"
#: Held while the files are made, so that of two surveys into one folder the later one's files stay.
LOCK_FILE = ".windowsmith-survey.lock"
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
            # Only the rows as they are now can show which files are still the earlier release's, and ours to replace.
            for path in version_1_files.unchanged_files(database):
                path.unlink()
            publish(database)
        yield database


def publish(database: Database) -> Published:
    """Writes the files beside the database. A file that the user has changed is kept, and ours takes another name."""
    destination = Destination(folder=database.folder, name="facades", writer="survey-tables")
    with locked(database.folder / LOCK_FILE), staged_outputs(destination) as outputs:
        _write_buildings(database, outputs.folder)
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


def _write_buildings(database: Database, folder: Path) -> None:
    """Writes the files that list the buildings and their facades, in one pass over a database of any size."""
    # These bring GDAL and OpenCV along, which `--help` should not wait for.
    from .geopackage import open_geopackage
    from .page.writing import open_page

    with (
        _csv_table(folder / TABLE_FILE, database.columns()) as facade_table,
        _csv_table(folder / BUILDINGS_FILE, database.building_columns()) as building_table,
        open_geopackage(folder / MAP_FILE, database) as layers,
        open_page(folder / PAGE_FILE, database) as page,
    ):
        for building in database.buildings():
            building_table.add(building.cells.values())
            for facade in building.facades:
                facade_table.add(facade.cells.values())
            layers.add(building)
            page.add(building)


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
    with _csv_table(path, ["id", "only_in"]) as table:
        for place, ids in _by_place(unmatched).items():
            for building in ids:
                table.add([building, place])


@contextmanager
def _csv_table(path: Path, header: Sequence[str]) -> Iterator[CsvTable]:
    with path.open("w", encoding="utf-8", newline="") as file:
        yield CsvTable(file, header)
