"""Temporary tables on disk, so that memory does not grow with the city."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..util.arrays import Floats


class DiskTable:
    """JSON values by key, in the order in which they came. SQLite deletes the file when the shelf goes."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE shelf (key TEXT PRIMARY KEY, value TEXT)")

    def add(self, key: str, value: object) -> None:
        """The first value for a key stays."""
        self._db.execute("INSERT OR IGNORE INTO shelf VALUES (?, ?)", (key, json.dumps(value)))

    def get(self, key: str | None) -> Any:
        row = self._db.execute("SELECT value FROM shelf WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((key, json.loads(value)) for key, value in self._db.execute("SELECT * FROM shelf ORDER BY rowid"))

    def __del__(self) -> None:
        self._db.close()


class Neighbourhood:
    """Every building's triangles, by their place on the map."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE VIRTUAL TABLE plans USING rtree(number, west, east, south, north, +corners)")

    def add(self, number: int, corners: Floats) -> None:
        bounds = np.column_stack([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])[:2].ravel().tolist()
        self._db.execute("INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?)", (number, *bounds, corners.tobytes()))

    def around(self, points: Floats, reach: float) -> dict[int, Floats]:
        query = "SELECT number, corners FROM plans WHERE east > ? AND north > ? AND west < ? AND south < ?"
        bounds = [*(points.min(axis=0)[:2] - reach), *(points.max(axis=0)[:2] + reach)]
        return {number: np.frombuffer(data).reshape(-1, 3, 3) for number, data in self._db.execute(query, bounds)}

    def __del__(self) -> None:
        self._db.close()
