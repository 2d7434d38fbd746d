"""A temporary table on disk, so that memory does not grow with the city."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Generic, TypeVar

Value = TypeVar("Value")


def temporary_database() -> sqlite3.Connection:
    """Returns an empty database on disk. The garbage collector may close it from any thread."""
    return sqlite3.connect("", check_same_thread=False)


class DiskTable(Generic[Value]):
    """Values by key, in the order in which they came. A key may have several.

    The file is private to this process, and SQLite deletes it when the table goes.
    """

    def __init__(self) -> None:
        self._database = temporary_database()
        self._database.execute("CREATE TABLE entries (key TEXT, value BLOB)")
        self._database.execute("CREATE INDEX by_key ON entries (key)")
        self.is_empty = True

    def add(self, key: str, value: Value) -> None:
        """Stores a value after any that the key has."""
        self._database.execute("INSERT INTO entries VALUES (?, ?)", (key, pickle.dumps(value)))
        self.is_empty = False

    def get_all(self, key: str) -> list[Value]:
        """Returns a key's values, oldest first."""
        if self.is_empty:
            return []
        rows = self._database.execute("SELECT value FROM entries WHERE key = ? ORDER BY rowid", [key])
        return [pickle.loads(value) for (value,) in rows]

    def get(self, key: str) -> Value | None:
        """Returns a key's first value, or None."""
        values = self.get_all(key)
        return values[0] if values else None

    def items(self) -> Iterator[tuple[str, Value]]:
        """Yields every value with its key, oldest first."""
        for key, value in self._database.execute("SELECT key, value FROM entries ORDER BY rowid"):
            yield key, pickle.loads(value)

    def __contains__(self, key: str) -> bool:
        return self._database.execute("SELECT 1 FROM entries WHERE key = ?", [key]).fetchone() is not None

    def __del__(self) -> None:
        self._database.close()
