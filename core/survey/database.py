"""The survey's database, facades.sqlite: stores facades and the register, and reads them back joined."""

import itertools
import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ..errors import InputError
from ..util.fingerprints import Fingerprint
from ..util.names import valid_text
from .building_shape import BuildingShape
from .facade import Facade
from .known_inputs import KnownInputs
from .register_text import plain_spelling
from .rows import BOOLEAN_COLUMNS, insert_building, read_facades, read_shape
from .schema import BUILDING_COLUMNS, FACADE_COLUMNS, PLACE_COLUMNS, VERSION_1_COLUMNS, prepare_tables, transaction
from .source import SurveySource

FILE = "facades.sqlite"
#: The columns of facades.csv, before the register's.
COLUMNS = tuple(dict.fromkeys([*VERSION_1_COLUMNS, *FACADE_COLUMNS]))
#: The columns that say which building a row is of.
NAME_COLUMNS = ("source", "building", "parent", "input")
#: What the register's headings get in front, as columns of the survey.
REGISTER_PREFIX = "register_"
#: Seconds to wait for another survey, which may be storing a whole city.
LOCK_TIMEOUT = 120
#: New rows stand under this input until it is known whose rows they replace. No input has an empty name.
_NEW_ROWS = ""
#: Of latitude.
_METRES_PER_DEGREE = 111_000
_SQL_TYPES = {"TEXT": str, "INTEGER": int, "REAL": float}

#: A row's value in each column, in their order. None is an empty cell.
Cells: TypeAlias = dict[str, str | int | float | None]


@dataclass(frozen=True)
class StoredFacade:
    """A facade as the database holds it."""

    #: For `Database.columns`.
    cells: Cells
    facade: Facade


@dataclass(frozen=True)
class StoredBuilding:
    """A building as the database holds it."""

    #: For `Database.building_columns`.
    cells: Cells
    shape: BuildingShape | None
    facades: list[StoredFacade]


@dataclass(frozen=True)
class Unmatched:
    """The ids that the register and the survey do not share."""

    only_in_register: list[str]
    only_in_survey: list[str]


class Database:
    """An open facades.sqlite in `folder`. `open_database` makes one."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection = connection
        self.folder = folder
        #: Whether an earlier release wrote it, and it has just been brought up to date.
        self.was_migrated = prepare_tables(connection, folder / FILE)
        self.inputs = KnownInputs(connection, folder)

    def store_input(self, source: SurveySource, facades: Iterable[Facade], fingerprint: Fingerprint | None) -> str:
        """Replaces all the rows of an input, in one transaction. Returns its name in the `input` column."""
        with transaction(self._connection):
            self._insert_new_rows(facades)
            return self._take_over(source, fingerprint, self._earlier_names(source))

    def store_buildings(
        self, source: SurveySource, facades: Iterable[Facade], present_buildings: Collection[str] = ()
    ) -> str:
        """Replaces the rows of some buildings of an input, in one transaction. Returns its name.

        `present_buildings` names all that the input has now, and tells a building that was renamed from its twin.
        """
        with transaction(self._connection):
            self._insert_new_rows(facades)
            earlier_names = self._earlier_names(source)
            for earlier_name in earlier_names:
                self._delete_renamed(earlier_name, set(present_buildings))
                self._keep_other_buildings(earlier_name)
            return self._take_over(source, None, earlier_names)

    def store_unfinished(self, source: SurveySource, facades: Iterable[Facade]) -> str:
        """Adds some buildings of an input that is still being surveyed, in one transaction. Returns its name.

        They replace their namesakes. Its other rows stay until `store_input`.
        """
        with transaction(self._connection):
            self._insert_new_rows(facades)
            name = self.inputs.name_of(source.path)
            if name is not None and name in self.inputs.unfinished():
                # A city comes in thousands of batches, and none may cost time for those before it.
                namesakes = "input = ? AND building IN (SELECT building FROM buildings WHERE input = ?)"
                self._connection.execute(f"DELETE FROM buildings WHERE {namesakes}", [name, _NEW_ROWS])
                self._name_new_rows(name, source)
                return name
            earlier_names = self._earlier_names(source)
            for earlier_name in earlier_names:
                self._keep_other_buildings(earlier_name)
            name = self._take_over(source, None, earlier_names)
            self.inputs.mark_unfinished(name)
            return name

    def _insert_new_rows(self, facades: Iterable[Facade]) -> None:
        """Stores facades, which come building by building, as the new rows."""
        for _, building_facades in itertools.groupby(facades, key=lambda facade: facade.building):
            self._insert_building(list(building_facades))

    def _earlier_names(self, source: SurveySource) -> list[str]:
        """Returns the names under which the input of the new rows has been stored before."""
        known_name = self.inputs.name_of(source.path)
        former_names = self.inputs.former_names(source, _NEW_ROWS)
        return former_names if known_name is None else [known_name, *former_names]

    def _keep_other_buildings(self, earlier_name: str) -> None:
        """Adds an input's buildings to the new rows. One that has new rows stays behind."""
        self._connection.execute("UPDATE OR IGNORE buildings SET input = ? WHERE input = ?", [_NEW_ROWS, earlier_name])

    def _take_over(self, source: SurveySource, fingerprint: Fingerprint | None, earlier_names: Sequence[str]) -> str:
        """Makes the new rows the input's, in place of those under its earlier names. Returns its name."""
        known_name = self.inputs.name_of(source.path)
        for earlier_name in earlier_names:
            self.inputs.forget(earlier_name)
        name = known_name or self.inputs.free_name(source)
        self.inputs.record(name, source, fingerprint)
        self._name_new_rows(name, source)
        return name

    def _name_new_rows(self, name: str, source: SurveySource) -> None:
        update = "UPDATE buildings SET input = ?, source = ? WHERE input = ?"
        self._connection.execute(update, [name, valid_text(source.file_name), _NEW_ROWS])

    def _delete_renamed(self, input_name: str, present_buildings: set[str]) -> None:
        """Deletes each building of an input whose name is gone, and whose walls a new building has."""
        new_walls = set(self._walls_by_building(_NEW_ROWS).values())
        for building, walls in self._walls_by_building(input_name).items():
            # The buildings of a tile are called TILE_NUMBER.
            tile_name = building.rpartition("_")[0]
            if walls in new_walls and present_buildings.isdisjoint([building, tile_name]):
                delete = "DELETE FROM buildings WHERE input = ? AND building = ?"
                self._connection.execute(delete, [input_name, building])

    def _walls_by_building(self, input_name: str) -> dict[str, frozenset[str]]:
        """Describes the walls of an input's buildings by number, area and azimuth, which windows do not change."""
        query = """
            SELECT building, facade || ' ' || area_m2 || ' ' || azimuth
            FROM buildings JOIN facades ON building_id = buildings.id WHERE input = ?"""
        walls = defaultdict(list)
        for building, wall in self._connection.execute(query, [input_name]):
            walls[building].append(wall)
        return {building: frozenset(descriptions) for building, descriptions in walls.items()}

    def _insert_building(self, facades: Sequence[Facade]) -> None:
        """Adds one building's rows to the tables of buildings, facades and openings."""
        building = {
            "input": _NEW_ROWS,
            "source": "",
            "building": self._unused_building_name(valid_text(facades[0].building)),
            "parent": valid_text(facades[0].parent),
        }
        insert_building(self._connection, building, facades)

    def _unused_building_name(self, name: str) -> str:
        """Returns the name, with a number if another of the new buildings has it."""
        query = "SELECT 1 FROM buildings WHERE input = ? AND building = ?"
        unused = name
        numbers = itertools.count(2)
        while self._connection.execute(query, [_NEW_ROWS, unused]).fetchone():
            unused = f"{name} ({next(numbers)})"
        return unused

    def replace_register(self, rows: Mapping[str, Mapping[str, str]]) -> None:
        """Stores a register, given as each building's id with its cells by their headings, in place of the last."""
        with transaction(self._connection):
            self._connection.execute("DELETE FROM register")
            for building, cells in rows.items():
                self._connection.executemany(
                    "INSERT INTO register (building, position, name, value) VALUES (?, ?, ?, ?)",
                    [(building, position, heading, value) for position, (heading, value) in enumerate(cells.items())],
                )

    def unmatched(self) -> Unmatched | None:
        """Compares the register's ids with the buildings' and their parents'. Returns None if there is no register."""
        query = "SELECT building FROM register WHERE position = 0 ORDER BY rowid"
        registered = [row["building"] for row in self._connection.execute(query)]
        if not registered:
            return None
        registered_ids = set(registered)
        surveyed_ids: set[str] = set()
        only_in_survey = []
        for row in self._connection.execute("SELECT DISTINCT building, parent FROM buildings ORDER BY building"):
            ids = _register_ids(row)
            surveyed_ids.update(ids)
            if registered_ids.isdisjoint(ids):
                only_in_survey.append(row["building"])
        only_in_register = [building for building in registered if building not in surveyed_ids]
        return Unmatched(only_in_register=only_in_register, only_in_survey=only_in_survey)

    def facade_count(self) -> int:
        """Returns how many facades all the inputs have together."""
        return self._connection.execute("SELECT count(*) FROM facades").fetchone()[0]

    def building_count(self) -> int:
        """Returns how many buildings all the inputs have together."""
        return self._connection.execute("SELECT count(*) FROM buildings").fetchone()[0]

    def picture_bytes(self, facade_count: int) -> int:
        """Returns the size of the large pictures of so many facades, in the order of `facades`."""
        query = """
            SELECT total(size) FROM (
                SELECT length(large_picture) AS size FROM buildings JOIN facades ON building_id = buildings.id
                ORDER BY input, building LIMIT ?)"""
        return int(self._connection.execute(query, [facade_count]).fetchone()[0])

    def columns(self) -> list[str]:
        """Returns the columns of facades.csv: ours, and then the register's."""
        return [*COLUMNS, *self._optional_columns()]

    def building_columns(self) -> list[str]:
        """Returns the columns of buildings.csv: ours, and then the register's."""
        return [*NAME_COLUMNS, *BUILDING_COLUMNS, *self._optional_columns()]

    def _optional_columns(self) -> list[str]:
        """Returns the place's columns if anything is on the map, and the register's."""
        query = "SELECT name FROM register GROUP BY position ORDER BY position"
        places = PLACE_COLUMNS if self.is_on_map() else ()
        return [*places, *(REGISTER_PREFIX + row["name"] for row in self._connection.execute(query))]

    def is_on_map(self) -> bool:
        """Tells whether any building has a place on the Earth."""
        return self._connection.execute("SELECT 1 FROM buildings WHERE longitude IS NOT NULL").fetchone() is not None

    def column_types(self) -> dict[str, type]:
        """Returns the type of the values in each of our columns. Those of the register are all text."""
        query = """
            SELECT name, type FROM pragma_table_info('buildings')
            UNION SELECT name, type FROM pragma_table_info('facades')"""
        types: dict[str, type] = {name: _SQL_TYPES.get(kind, bytes) for name, kind in self._connection.execute(query)}
        return types | dict.fromkeys(BOOLEAN_COLUMNS, bool)

    def buildings(self, input_name: str | None = None) -> Iterator[StoredBuilding]:
        """Yields every building, or those of one input, with its facades, in the order of input and name."""
        if input_name is None:
            return self._read_buildings("SELECT * FROM buildings ORDER BY input, building", [])
        return self._read_buildings("SELECT * FROM buildings WHERE input = ? ORDER BY building", [input_name])

    def buildings_near(self, input_name: str, metres: float) -> Iterator[StoredBuilding]:
        """Yields the other inputs' buildings whose middle is about so near to the box around an input's middles."""
        query = "SELECT min(longitude), max(longitude), min(latitude), max(latitude) FROM buildings WHERE input = ?"
        west, east, south, north = self._connection.execute(query, [input_name]).fetchone()
        if west is None:
            return iter(())
        up = metres / _METRES_PER_DEGREE
        across = up / math.cos(math.radians(north))
        query = """
            SELECT * FROM buildings WHERE input != ? AND longitude BETWEEN ? AND ? AND latitude BETWEEN ? AND ?
            ORDER BY input, building"""
        return self._read_buildings(query, [input_name, west - across, east + across, south - up, north + up])

    def _read_buildings(self, query: str, parameters: Sequence[str | float]) -> Iterator[StoredBuilding]:
        facade_columns = self.columns()
        building_columns = self.building_columns()
        for row in self._connection.execute(query, parameters):
            shared = {column: row[column] for column in NAME_COLUMNS} | self._register_cells(row)
            facades = [
                StoredFacade(cells=_cells(vars(facade) | shared, facade_columns), facade=facade)
                for facade in read_facades(self._connection, row)
            ]
            cells = _cells(dict(row) | shared, building_columns)
            yield StoredBuilding(cells=cells, shape=read_shape(row), facades=facades)

    def facades(self) -> Iterator[StoredFacade]:
        """Yields every facade, in the order of input, building and number."""
        for building in self.buildings():
            yield from building.facades

    def _register_cells(self, building: sqlite3.Row) -> dict[str, str]:
        """Returns the register's cells for a building, or else for the building that it is a part of."""
        for building_id in _register_ids(building):
            cells = self._connection.execute("SELECT name, value FROM register WHERE building = ?", [building_id])
            by_column = {REGISTER_PREFIX + heading: value for heading, value in cells}
            if by_column:
                return by_column
        return {}


def _cells(values: Cells, columns: Sequence[str]) -> Cells:
    """Returns the values of some columns, with booleans as words."""
    cells = {column: values.get(column) for column in columns}
    for column in BOOLEAN_COLUMNS:
        if cells.get(column) is not None:
            cells[column] = "true" if cells[column] else "false"
    return cells


def _register_ids(building: sqlite3.Row) -> list[str]:
    """Returns a building's id and its parent's, spelt as the register's are."""
    return [plain_spelling(building[column]) for column in ("building", "parent")]


@contextmanager
def open_database(folder: Path) -> Iterator[Database]:
    """Opens the folder's facades.sqlite for the block, and creates or migrates it if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / FILE
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            yield Database(connection, folder)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be used ({error}); close other programs, or choose another folder.") from error
