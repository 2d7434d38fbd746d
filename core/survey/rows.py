"""Turns a building's facades into rows of the database, and back."""

import base64
import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

from ..util.names import valid_text
from .building_figures import sum_up_building
from .building_shape import DEGREE_DECIMALS, BuildingShape
from .facade import Facade, Opening
from .schema import FACADE_COLUMNS, JSON_COLUMNS, PICTURE_COLUMNS, PLACE_COLUMNS, insert_row

#: SQLite holds these as 0 and 1.
BOOLEAN_COLUMNS = ("has_windows", "checked", "glazing", "inferred")
_OPENING_COLUMNS = tuple(field.name for field in fields(Opening))


def insert_building(connection: sqlite3.Connection, names: Mapping[str, str], facades: Sequence[Facade]) -> None:
    """Adds one building with its facades and openings. `names` are its input, source, building and parent."""
    row = {**names, **asdict(sum_up_building(facades))}
    shape = facades[0].shape
    if shape is not None:
        row["shape"] = json.dumps(shape, default=vars)
    if shape is not None and shape.placement is not None:
        row["longitude"] = round(shape.placement.longitude, DEGREE_DECIMALS)
        row["latitude"] = round(shape.placement.latitude, DEGREE_DECIMALS)
    building_id = insert_row(connection, "buildings", row)
    for facade in facades:
        _insert_facade(connection, building_id, facade)


def _insert_facade(connection: sqlite3.Connection, building_id: int | None, facade: Facade) -> None:
    row = {column: getattr(facade, column) for column in FACADE_COLUMNS + PLACE_COLUMNS}
    row |= {column: json.dumps(getattr(facade, column)) for column in JSON_COLUMNS}
    row |= {column: base64.b64decode(getattr(facade, column)) for column in PICTURE_COLUMNS}
    row["surface_id"] = facade.surface_id and valid_text(facade.surface_id)
    facade_id = insert_row(connection, "facades", row | {"building_id": building_id})
    for opening in facade.openings:
        values = vars(opening) | {"facade_id": facade_id, "corners": json.dumps(opening.corners)}
        insert_row(connection, "openings", values)


def read_shape(building: sqlite3.Row) -> BuildingShape | None:
    """Returns the shape in a row of `buildings`. Pictures and release 0.2.0 gave none."""
    return building["shape"] and BuildingShape.from_values(json.loads(building["shape"]))


def read_facades(connection: sqlite3.Connection, building: sqlite3.Row) -> list[Facade]:
    """Returns, by their numbers, the facades of a row of `buildings`. None carries the building's shape."""
    facades = []
    for row in connection.execute("SELECT * FROM facades WHERE building_id = ? ORDER BY facade", [building["id"]]):
        values = _values(row, FACADE_COLUMNS + PLACE_COLUMNS)
        values |= {column: json.loads(row[column]) for column in JSON_COLUMNS}
        values |= {column: base64.b64encode(row[column]).decode() for column in PICTURE_COLUMNS}
        openings = _read_openings(connection, row["id"])
        facades.append(Facade(building=building["building"], parent=building["parent"], openings=openings, **values))
    return facades


def _read_openings(connection: sqlite3.Connection, facade_id: int) -> list[Opening]:
    openings = []
    for row in connection.execute("SELECT * FROM openings WHERE facade_id = ? ORDER BY rowid", [facade_id]):
        values = _values(row, _OPENING_COLUMNS)
        values["corners"] = json.loads(row["corners"])
        openings.append(Opening(**values))
    return openings


def _values(row: sqlite3.Row, columns: Sequence[str]) -> dict[str, Any]:
    """Returns some of a row's values, with booleans as such."""
    values = {column: row[column] for column in columns}
    for column in BOOLEAN_COLUMNS:
        if values.get(column) is not None:
            values[column] = bool(values[column])
    return values
