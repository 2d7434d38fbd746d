"""The tables of facades.sqlite, and how an earlier version of them is brought up to date."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path

from ..errors import InputError
from .building_figures import BuildingFigures, sum_up_building
from .facade import MEASURED, UNREADABLE, Facade

#: Kept in `PRAGMA user_version`. Release 0.2.0 wrote version 1.
VERSION = 2
#: The fields of a `Facade` that were columns in version 1.
_FIRST_FIGURES = (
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
#: The further ones, with their types.
_FURTHER_FIGURES = {
    "status": "TEXT",
    "visible_share": "REAL",
    "glass_area_m2": "REAL",
    "estimated_glass_m2": "REAL",
    "colour_name": "TEXT",
    "material": "TEXT",
    "door_count": "INTEGER",
    "balcony_count": "INTEGER",
    "floor_ratios": "TEXT",
    "surface_id": "TEXT",
    "checked": "INTEGER",
}
#: The fields of a `Facade` that are columns of the `facades` table and of facades.csv.
FACADE_COLUMNS = (*_FIRST_FIGURES, *_FURTHER_FIGURES)
#: The columns of release 0.2.0's facades.csv. They still come first, for programs that count columns.
VERSION_1_COLUMNS = ("source", "building", *_FIRST_FIGURES, "parent", "input")
#: Two more, which the CSV files have only if something has a place on the map.
PLACE_COLUMNS = ("longitude", "latitude")
#: The fields of a `Facade` that the table holds as JSON, and those that it holds as JPEG files.
JSON_COLUMNS = ("outline", "hidden", "picture_box")
PICTURE_COLUMNS = ("picture", "large_picture")
#: The figures in the `buildings` table.
BUILDING_COLUMNS = tuple(field.name for field in fields(BuildingFigures))

#: A new database is made as version 1 and brought up to date like any other, so that the two cannot differ.
_VERSION_1 = """
CREATE TABLE inputs (input TEXT PRIMARY KEY, made_from TEXT);
CREATE TABLE buildings (
    id INTEGER PRIMARY KEY, input TEXT NOT NULL, source TEXT NOT NULL, building TEXT NOT NULL, parent TEXT NOT NULL,
    window_count INTEGER, window_ratio REAL,
    window_ratio_north REAL, window_ratio_east REAL, window_ratio_south REAL, window_ratio_west REAL,
    facade_type TEXT, wall_colour TEXT, storeys INTEGER, wall_area_m2 REAL,
    UNIQUE (input, building));
CREATE TABLE facades (
    id INTEGER PRIMARY KEY, building_id INTEGER NOT NULL REFERENCES buildings ON DELETE CASCADE, facade INTEGER,
    has_windows INTEGER, window_count INTEGER, window_ratio REAL, ratio_class INTEGER, facade_type TEXT,
    wall_colour TEXT, wall_rgb TEXT, area_m2 REAL, azimuth REAL, storeys INTEGER, picture BLOB);
CREATE TABLE windows (
    facade_id INTEGER NOT NULL REFERENCES facades ON DELETE CASCADE, x REAL, y REAL, width REAL, height REAL);
CREATE TABLE register (
    building TEXT NOT NULL, position INTEGER, name TEXT, value TEXT, PRIMARY KEY (building, position));
CREATE INDEX facades_by_building ON facades (building_id);
"""

#: By table, the columns that version 2 adds.
_ADDED_COLUMNS = {
    "inputs": {"identity": "TEXT", "unsaved_id": "TEXT"},
    "buildings": {
        "measured_area_m2": "REAL",
        "visible_share": "REAL",
        "glass_area_m2": "REAL",
        "estimated_glass_m2": "REAL",
        "floor_ratios": "TEXT",
        "door_count": "INTEGER",
        "balcony_count": "INTEGER",
        "colour_name": "TEXT",
        "wall_rgb": "TEXT",
        "material": "TEXT",
        "checked": "INTEGER",
        "longitude": "REAL",
        "latitude": "REAL",
        "shape": "TEXT",
    },
    "facades": {
        **_FURTHER_FIGURES,
        **dict.fromkeys(PLACE_COLUMNS, "REAL"),
        **dict.fromkeys(JSON_COLUMNS, "TEXT DEFAULT '[]'"),
        "large_picture": "BLOB DEFAULT x''",
    },
}

#: Version 1 took every readable wall to be wholly visible, and kept no doors or balconies.
_TO_VERSION_2 = f"""
UPDATE facades SET status = '{UNREADABLE}', visible_share = 0, checked = 0;
UPDATE facades SET status = '{MEASURED}', visible_share = 1, glass_area_m2 = round(window_ratio * area_m2, 2)
    WHERE has_windows IS NOT NULL;
UPDATE facades SET estimated_glass_m2 = 0 WHERE glass_area_m2 IS NOT NULL;
CREATE TABLE openings (
    facade_id INTEGER NOT NULL REFERENCES facades ON DELETE CASCADE, kind TEXT, x REAL, y REAL, width REAL, height REAL,
    floor INTEGER, glazing INTEGER, inferred INTEGER, corners TEXT);
INSERT INTO openings SELECT facade_id, 'window', x, y, width, height, NULL, 0, 0, '[]' FROM windows ORDER BY rowid;
DROP TABLE windows;
CREATE VIEW windows AS SELECT facade_id, x, y, width, height FROM openings WHERE kind = 'window' AND NOT inferred;
CREATE INDEX openings_by_facade ON openings (facade_id);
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
        if not tables:
            _run_statements(connection, _VERSION_1)
        _migrate_version_1(connection)
        connection.execute(f"PRAGMA user_version = {VERSION}")
    return bool(tables)


def _migrate_version_1(connection: sqlite3.Connection) -> None:
    for table, columns in _ADDED_COLUMNS.items():
        for column, declaration in columns.items():
            connection.execute(f"ALTER TABLE {table} ADD COLUMN {column} {declaration}")
    _run_statements(connection, _TO_VERSION_2)
    _sum_up_buildings_again(connection)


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
