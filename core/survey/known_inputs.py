"""Tells which of the database's inputs a file is, so that it replaces its own rows and no one else's."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ..util.fingerprints import Fingerprint
from ..util.identity import InputIdentity, InputIndex
from ..util.names import valid_text
from .source import SurveySource

#: Two releases may measure one building's walls this differently, as a share of their area.
SAME_WALL_AREA = 0.02

#: Stands in `made_from` while only some of an input's buildings have been surveyed.
_UNFINISHED = "unfinished"

#: Counts the buildings that two inputs share: by name and wall area, or in pictures by a facade's thumbnail.
_SHARED_BUILDINGS = f"""
SELECT count(*) FROM buildings old JOIN buildings new USING (building)
WHERE old.input = :old AND new.input = :new AND coalesce(
    abs(old.wall_area_m2 - new.wall_area_m2) <= {SAME_WALL_AREA} * old.wall_area_m2,
    EXISTS (
        SELECT 1 FROM facades old_facade JOIN facades new_facade USING (picture)
        WHERE old_facade.building_id = old.id AND new_facade.building_id = new.id AND length(picture) > 0))
"""
#: Version 1 recorded no more of an input than its name.
_VERSION_1_INPUTS = """
SELECT DISTINCT source, input FROM inputs JOIN buildings USING (input)
WHERE identity IS NULL AND unsaved_id IS NULL ORDER BY length(input), input
"""


class KnownInputs:
    """The `inputs` table of the database in `folder`. An input's key is its name, as in the `input` column."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection = connection
        self._folder = folder
        rows = connection.execute("SELECT input, identity FROM inputs WHERE identity IS NOT NULL")
        self._index = InputIndex({name: InputIdentity.from_json(identity) for name, identity in rows}, folder)
        self._version_1_by_file_name = defaultdict(list)
        for file_name, name in connection.execute(_VERSION_1_INPUTS):
            self._version_1_by_file_name[file_name].append(name)

    def name_of(self, path: Path | None) -> str | None:
        """Returns the name under which a file was surveyed before, by whichever path, or None."""
        if path is None:
            return None
        # The index lacks what has been stored since the database was opened.
        row = self._connection.execute("SELECT input FROM inputs WHERE identity = ?", [self._identity(path)]).fetchone()
        return self._index.find(path) if row is None else row["input"]

    def fingerprint_of(self, path: Path) -> Fingerprint | None:
        """Returns what a file's rows were made from, or None if that is not known. It also notes where the file is."""
        name = self.name_of(path)
        if name is None:
            return None
        identity = self._identity(path)
        row = self._connection.execute("SELECT made_from, identity FROM inputs WHERE input = ?", [name]).fetchone()
        if row["identity"] != identity:
            self._connection.execute("UPDATE inputs SET identity = ? WHERE input = ?", [identity, name])
        return Fingerprint.from_json(row["made_from"])

    def former_names(self, source: SurveySource, new_rows: str) -> list[str]:
        """Returns the names under which an input stands without its path: from before it was saved, or from version 1.

        `new_rows` is the name under which the input's buildings have just been stored.
        """
        unsaved = self._connection.execute("SELECT input FROM inputs WHERE unsaved_id = ?", [source.unsaved_id])
        names = [row["input"] for row in unsaved]
        if source.path is not None:
            names += self._version_1_names(source.path, new_rows)
        return names

    def _version_1_names(self, path: Path, new_rows: str) -> list[str]:
        """Returns version 1's inputs that have this file's name, folders and buildings.

        It may have surveyed one file through several paths. Namesakes within one of those paths were other files.
        """
        by_folder: dict[PurePosixPath, str] = {}
        candidates = self._version_1_by_file_name[valid_text(path.name)]
        for name in candidates:
            folder = PurePosixPath(name).parent
            is_in_folder = not folder.parts or path.absolute().parent.parts[-len(folder.parts) :] == folder.parts
            if is_in_folder and self._is_from_version_1(name) and self._share_most_buildings(name, new_rows):
                by_folder.setdefault(folder, name)
        return list(by_folder.values())

    def _is_from_version_1(self, name: str) -> bool:
        """Returns whether no file has taken over the input since the database was opened."""
        query = "SELECT 1 FROM inputs WHERE input = ? AND identity IS NULL AND unsaved_id IS NULL"
        return self._connection.execute(query, [name]).fetchone() is not None

    def _share_most_buildings(self, old: str, new: str) -> bool:
        """Returns whether most buildings of the smaller of two inputs are also in the other."""
        [shared] = self._connection.execute(_SHARED_BUILDINGS, {"old": old, "new": new}).fetchone()
        return bool(shared > min(self._building_count(old), self._building_count(new)) / 2)

    def _building_count(self, name: str) -> int:
        return self._connection.execute("SELECT count(*) FROM buildings WHERE input = ?", [name]).fetchone()[0]

    def free_name(self, source: SurveySource) -> str:
        """Returns the first of the names that suit an input which no other input has."""
        query = "SELECT 1 FROM inputs WHERE input = ?"
        return next(name for name in _names_for(source) if not self._connection.execute(query, [name]).fetchone())

    def record(self, name: str, source: SurveySource, fingerprint: Fingerprint | None) -> None:
        """Stores what an input is, and what its rows were made from."""
        values = {
            "input": name,
            "made_from": None if fingerprint is None else fingerprint.to_json(),
            "identity": None if source.path is None else self._identity(source.path),
            "unsaved_id": source.unsaved_id if source.path is None else None,
        }
        self._connection.execute(
            "REPLACE INTO inputs (input, made_from, identity, unsaved_id) "
            "VALUES (:input, :made_from, :identity, :unsaved_id)",
            values,
        )

    def mark_unfinished(self, name: str) -> None:
        """Notes that only some of an input's buildings have been surveyed. The next `record` ends that."""
        self._connection.execute("UPDATE inputs SET made_from = ? WHERE input = ?", [_UNFINISHED, name])

    def unfinished(self) -> list[str]:
        """Returns the names of the inputs whose survey was stopped part of the way."""
        query = "SELECT input FROM inputs WHERE made_from = ? ORDER BY input"
        return [row["input"] for row in self._connection.execute(query, [_UNFINISHED])]

    def forget(self, name: str) -> None:
        """Deletes an input with all its buildings."""
        self._connection.execute("DELETE FROM buildings WHERE input = ?", [name])
        self._connection.execute("DELETE FROM inputs WHERE input = ?", [name])

    def _identity(self, path: Path) -> str:
        return InputIdentity.of(path, self._folder).to_json()


def _names_for(source: SurveySource) -> Iterator[str]:
    """Yields "tile.obj", then "south/tile.obj", and then "tile.obj (2)" and so on."""
    name = valid_text(source.name)
    yield name
    if source.path is not None:
        yield valid_text(f"{source.path.resolve().parent.name}/{source.path.name}")
    for number in itertools.count(2):
        yield f"{name} ({number})"
