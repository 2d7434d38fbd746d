"""The building database: SQLite, and facades.csv from it."""

import base64
import csv
import itertools
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..util.files import atomic_write
from .facade import Facade, building_figures

FORMAT = 1
FIGURES = [field.name for field in fields(Facade) if field.name not in ("building", "parent", "windows", "picture")]
_SCHEMA = f"""
CREATE TABLE inputs (input TEXT PRIMARY KEY, made_from TEXT);
CREATE TABLE buildings (
    id INTEGER PRIMARY KEY, input TEXT NOT NULL, source TEXT NOT NULL, building TEXT NOT NULL, parent TEXT NOT NULL,
    window_count INTEGER, window_ratio REAL,
    window_ratio_north REAL, window_ratio_east REAL, window_ratio_south REAL, window_ratio_west REAL,
    facade_type TEXT, wall_colour TEXT, storeys INTEGER, wall_area_m2 REAL, UNIQUE (input, building));
CREATE TABLE facades (
    id INTEGER PRIMARY KEY, building_id INTEGER NOT NULL REFERENCES buildings ON DELETE CASCADE, facade INTEGER,
    has_windows INTEGER, window_count INTEGER, window_ratio REAL, ratio_class INTEGER, facade_type TEXT,
    wall_colour TEXT, wall_rgb TEXT, area_m2 REAL, azimuth REAL, storeys INTEGER, picture BLOB);
CREATE TABLE windows (
    facade_id INTEGER NOT NULL REFERENCES facades ON DELETE CASCADE, x REAL, y REAL, width REAL, height REAL);
CREATE TABLE register (
    building TEXT NOT NULL, position INTEGER, name TEXT, value TEXT, PRIMARY KEY (building, position));
CREATE INDEX facades_by_building ON facades (building_id);
CREATE INDEX windows_by_facade ON windows (facade_id);
PRAGMA user_version = {FORMAT};
"""


def as_text(value: object) -> object:
    """For a CSV cell. Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def _insert(self, table: str, values: Mapping[str, Any]) -> int | None:
        marks = ", ".join("?" * len(values))
        return self._db.execute(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()]
        ).lastrowid

    def store(self, key: str, source: str, facades: Iterable[Facade], made_from: str | None = None) -> None:
        """In one transaction. With `made_from` they are all of that input; else only their buildings are replaced."""
        with self._db:
            if made_from is not None:
                self._db.execute("DELETE FROM buildings WHERE input = ?", [key])
            self._db.execute("REPLACE INTO inputs VALUES (?, ?)", [key, made_from])
            for name, group in itertools.groupby(facades, lambda facade: facade.building):
                own = list(group)
                self._db.execute("DELETE FROM buildings WHERE input = ? AND building = ?", [key, name])
                names = {"input": key, "source": source, "building": name, "parent": own[0].parent}
                building = self._insert("buildings", names | building_figures(own))
                for facade in own:
                    extra = {"building_id": building, "picture": base64.b64decode(facade.picture)}
                    row = self._insert("facades", {name: getattr(facade, name) for name in FIGURES} | extra)
                    self._db.executemany(
                        "INSERT INTO windows VALUES (?, ?, ?, ?, ?)", [(row, *w) for w in facade.windows]
                    )

    def made_from(self, key: str) -> str | None:
        return next((row[0] for row in self._db.execute("SELECT made_from FROM inputs WHERE input = ?", [key])), None)

    def join(self, register: Mapping[str, Mapping[str, str]]) -> tuple[list[str], list[str]]:
        """Replaces the register. Returns the ids that are only in it, and the buildings that are not."""
        cells = ((key, n, *cell) for key, row in register.items() for n, cell in enumerate(row.items()))
        with self._db:
            self._db.execute("DELETE FROM register")
            self._db.executemany("INSERT INTO register VALUES (?, ?, ?, ?)", cells)
        surveyed = self._db.execute("SELECT DISTINCT building, parent FROM buildings ORDER BY 1").fetchall()
        known = {name for names in surveyed for name in names}
        lacking = [row[0] for row in surveyed if row[0] not in register and row[1] not in register]
        return [key for key in register if key not in known], lacking

    def count(self) -> int:
        return self._db.execute("SELECT count(*) FROM facades").fetchone()[0]

    def facades(self) -> Iterator[dict[str, Any]]:
        """Each with its picture, and its building's columns from the register."""
        query = f"""SELECT source, building, {", ".join(f"f.{name}" for name in FIGURES)}, parent, input, picture
            FROM buildings b JOIN facades f ON building_id = b.id ORDER BY input, building, facade"""
        columns = [row[0] for row in self._db.execute("SELECT name FROM register GROUP BY position ORDER BY position")]
        for row in map(dict, self._db.execute(query)):
            lookup = "SELECT name, value FROM register WHERE building = ?"
            cells = next(filter(None, (dict(self._db.execute(lookup, [row[k]])) for k in ("building", "parent"))), {})
            row["has_windows"] = {None: None, 0: "false", 1: "true"}[row["has_windows"]]
            yield row | {f"register_{name}": cells.get(name) for name in columns}

    def write_facades(self, path: Path) -> None:
        rows = ({name: value for name, value in row.items() if name != "picture"} for row in self.facades())
        first = list(itertools.islice(rows, 1))
        header = first[0] if first else ["source", "building", *FIGURES, "parent", "input"]
        write_csv(path, itertools.chain([header], (row.values() for row in itertools.chain(first, rows))))


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "facades.sqlite"
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            [version] = connection.execute("PRAGMA user_version").fetchone()
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
            elif version != FORMAT:
                maker = (
                    "a newer Windowsmith; update it" if version > FORMAT else "another program; choose another folder"
                )
                raise InputError(f"{path} was made by {maker}.")
            yield Database(connection)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be used ({error}); close other programs, or choose another folder.") from error
