"""Reads a building register, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl
from charset_normalizer import from_path

from ..errors import InputError

#: What Excel saves in across its locales.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp1250", "cp1251", "cp932", "cp949", "gb18030", "cp950", "cp1253", "cp1254"]
#: Titles and notes may stand above the header.
HEADER_WITHIN = 30


def _shown(cell: Any) -> str:
    """A number with a format such as 00000 shows its leading zeros."""
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _tables(path: Path) -> Iterator[list[list[str]]]:
    """Each sheet, or the text split at each delimiter. The one that has the key column is the right one."""
    if zipfile.is_zipfile(path):
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True):
                yield [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
    elif text := from_path(path, cp_isolation=ENCODINGS).best():
        yield from (list(csv.reader(io.StringIO(str(text), newline=""), delimiter=mark)) for mark in ",;\t|")


def _heading(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def read_register(path: Path, key: str) -> dict[str, dict[str, str]]:
    """Each id with its row. Every cell stays text."""
    wanted = _heading(key)
    try:
        tables = [[[cell.strip() for cell in row] for row in table] for table in _tables(path)]
    except (csv.Error, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read ({error}); save it again as xlsx or CSV.") from error
    for table in tables:
        for start, header in enumerate(table[:HEADER_WITHIN]):
            if wanted in (names := list(map(_heading, header))):
                return _rows_by_id(path, table[start:], names.index(wanted), start)
    raise InputError(f'{path} has no column "{key}" in its first {HEADER_WITHIN} rows; give --key its heading.')


def _rows_by_id(path: Path, table: list[list[str]], column: int, start: int) -> dict[str, dict[str, str]]:
    header = table[0]
    names = [name if name not in header[:n] else f"{name}_{n + 1}" for n, name in enumerate(header)]
    rows: dict[str, dict[str, str]] = {}
    for line, cells in enumerate(table[1:], start + 2):
        if any(cells[len(header) :]):
            raise InputError(f"Row {line} of {path} has more cells than its header; quote the cell with the delimiter.")
        cells = [*cells, *[""] * len(header)][: len(header)]
        # Excel users write ="007" to keep the zeros.
        key = re.sub(r'^="(.*)"$', r"\1", cells[column])
        row = {name: cell for name, title, cell in zip(names, header, cells, strict=True) if title}
        if key and cells != header and rows.setdefault(key, row) != row:
            raise InputError(f'Row {line} of {path} repeats the id "{key}" with other values; keep one of the rows.')
    return rows
