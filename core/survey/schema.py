"""The tables of facades.sqlite, and how an earlier version of them is brought up to date."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from ..errors import InputError
from .building_figures import sum_up_building
from .facade import MEASURED, UNREADABLE, Facade

#: Kept in `PRAGMA user_version`. Release 0.2.0 wrote version 1.
VERSION = 2
#: The fields of a `Facade` that are columns of the `facades` table and of facades.csv.
FACADE_COLUMNS = (
    "facade",
    "has_windows",
    "window_count",
    "window_ratio",
    "ratio_class",
    "facade_type",
    "wall_colour",
    "wall_rgb",
    "area_m2",
    "azimuth",
    "storeys",
)
#: Two more, which facades.csv has only if some facade has a place on the map.
PLACE_COLUMNS = ("longitude", "latitude")

_TABLES = """
CREATE TABLE inputs (input TEXT PRIMARY KEY, made_from TEXT, identity TEXT, unsaved_id TEXT);
CREATE TABLE buildings (
    id INTEGER PRIMARY KEY, input TEXT NOT NULL, source TEXT NOT NULL, building TEXT NOT NULL, parent TEXT NOT NULL,
    window_count INTEGER, window_ratio REAL,
    window_ratio_north REAL, window_ratio_east REAL, window_ratio_south REAL, window_ratio_west REAL,
    facade_type TEXT, wall_colour TEXT, storeys INTEGER, wall_area_m2 REAL, measured_area_m2 REAL, measured_share REAL,
    UNIQUE (input, building));
CREATE TABLE facades (
    id INTEGER PRIMARY KEY, building_id INTEGER NOT NULL REFERENCES buildings ON DELETE CASCADE, facade INTEGER,
    has_windows INTEGER, window_count INTEGER, window_ratio REAL, ratio_class INTEGER, facade_type TEXT,
    wall_colour TEXT, wall_rgb TEXT, area_m2 REAL, azimuth REAL, storeys INTEGER, picture BLOB, status TEXT,
    longitude REAL, latitude REAL);
CREATE TABLE windows (
    facade_id INTEGER NOT NULL REFERENCES facades ON DELETE CASCADE, x REAL, y REAL, width REAL, height REAL);
CREATE TABLE register (
    building TEXT NOT NULL, position INTEGER, name TEXT, value TEXT, PRIMARY KEY (building, position));
CREATE INDEX facades_by_building ON facades (building_id);
CREATE INDEX windows_by_facade ON windows (facade_id);
CREATE INDEX inputs_by_identity ON inputs (identity);
"""

_FROM_VERSION_1 = f"""
ALTER TABLE inputs ADD COLUMN identity TEXT;
ALTER TABLE inputs ADD COLUMN unsaved_id TEXT;
ALTER TABLE buildings ADD COLUMN measured_area_m2 REAL;
ALTER TABLE buildings ADD COLUMN measured_share REAL;
ALTER TABLE facades ADD COLUMN status TEXT;
ALTER TABLE facades ADD COLUMN longitude REAL;
ALTER TABLE facades ADD COLUMN latitude REAL;
UPDATE facades SET status = CASE WHEN has_windows IS NULL THEN '{UNREADABLE}' ELSE '{MEASURED}' END;
CREATE INDEX inputs_by_identity ON inputs (identity);
"""


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Commits the block as a whole or not at all. Other writers wait, so what the block reads stays true."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


def prepare_tables(connection: sqlite3.Connection, path: Path) -> bool:
    """Creates the tables in a new database, or migrates those of an old one. Returns whether it migrated."""
    with transaction(connection):
        [version] = connection.execute("PRAGMA user_version").fetchone()
        tables = {row["name"] for row in connection.execute("SELECT name FROM sqlite_master")}
        if tables and not (version > 0 and {"inputs", "buildings", "facades"} <= tables):
            raise InputError(f"{path} was made by another program; choose another folder.")
        if version > VERSION:
            raise InputError(f"{path} was made by a newer Windowsmith; update it.")
        if tables and version == VERSION:
            return False
        if tables:
            _run_statements(connection, _FROM_VERSION_1)
            _sum_up_buildings_again(connection)
        else:
            _run_statements(connection, _TABLES)
        connection.execute(f"PRAGMA user_version = {VERSION}")
    return bool(tables)


def _run_statements(connection: sqlite3.Connection, script: str) -> None:
    """Runs a script within the open transaction, which `executescript` would end."""
    for statement in script.split(";"):
        connection.execute(statement)


def _sum_up_buildings_again(connection: sqlite3.Connection) -> None:
    """Works out each building's figures from its facades. Version 1 gave an unreadable building 0 windows."""
    facades_query = f"SELECT {', '.join(FACADE_COLUMNS)} FROM facades WHERE building_id = ? ORDER BY id"
    for building_id, name in connection.execute("SELECT id, building FROM buildings").fetchall():
        facades = [Facade(building=name, **row) for row in connection.execute(facades_query, [building_id])]
        figures = asdict(sum_up_building(facades))
        assignments = ", ".join(f"{column} = ?" for column in figures)
        connection.execute(f"UPDATE buildings SET {assignments} WHERE id = ?", [*figures.values(), building_id])


def insert_row(connection: sqlite3.Connection, table: str, values: Mapping[str, object]) -> int | None:
    """Adds a row, given by its columns' names, and returns its id."""
    columns = ", ".join(values)
    placeholders = ", ".join("?" for _ in values)
    return connection.execute(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", [*values.values()]).lastrowid
