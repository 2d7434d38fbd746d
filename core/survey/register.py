"""Reads a building register, as a spreadsheet saves it."""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from .register_tables import HEADER_WITHIN, Row, column_of, table_in_text, table_in_workbook
from .register_text import decode_register, plain_spelling

#: How a workbook from before Excel 2007 starts, and one that is locked with a password.
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
#: Excel users write ="007" to keep the zeros.
TEXT_FORMULA = re.compile(r'="(.*)"')


@dataclass(frozen=True)
class Register:
    """A table of buildings. Every cell is text."""

    #: Each building's id, with its cells by their headings.
    rows: dict[str, dict[str, str]]
    #: A sentence for the user about how the file was read, or nothing.
    note: str = ""


def read_register(path: Path, key: str, encoding: str | None = None) -> Register:
    """Reads an xlsx or CSV file whose column `key` holds building ids. `encoding` is a CSV file's code page."""
    with path.open("rb") as file:
        if file.read(len(OLE_SIGNATURE)) == OLE_SIGNATURE:
            raise InputError(f"{path} is an xls workbook or has a password; save it as plain xlsx or CSV.")
    if zipfile.is_zipfile(path):
        table = table_in_workbook(path, key)
        note = ""
    else:
        decoded = decode_register(path, encoding)
        table = table_in_text(decoded.text, path, key)
        note = decoded.note
    if table is None:
        raise InputError(f'{path} has no column "{key}" in its first {HEADER_WITHIN} rows; give --key its heading.')
    rows = _rows_by_id(table, key, path)
    if not rows:
        raise InputError(f'{path} has no row with an id under "{key}"; check the file and --key.')
    return Register(rows=rows, note=note)


def _rows_by_id(table: Sequence[Row], key: str, path: Path) -> dict[str, dict[str, str]]:
    """Returns the rows under the header by their ids. Those without an id, and repeats of the header, are left out."""
    header, *body = table
    key_column = column_of(key, header.cells)
    assert key_column is not None
    headings = _distinct_headings(header.cells)
    rows: dict[str, dict[str, str]] = {}
    for row in body:
        cells = _fitted_cells(row, len(header.cells), path)
        building_id = cells[key_column]
        if not building_id or cells == header.cells:
            continue
        values = {heading: cells[column] for column, heading in headings.items()}
        earlier_values = rows.setdefault(building_id, values)
        if earlier_values != values:
            raise InputError(
                f'Row {row.number} of {path} repeats the id "{building_id}" with other values; keep one of the rows.'
            )
    return rows


def _distinct_headings(header: Sequence[str]) -> dict[int, str]:
    """Returns the heading of each column that has one. A repeated heading gets its column's number."""
    headings: dict[int, str] = {}
    for column, cell in enumerate(header):
        heading = _plain_text(cell)
        while heading in headings.values():
            heading = f"{heading}_{column + 1}"
        if heading:
            headings[column] = heading
    return headings


def _fitted_cells(row: Row, column_count: int, path: Path) -> list[str]:
    """Returns exactly one cell for each column of the header."""
    if any(row.cells[column_count:]):
        raise InputError(
            f"Row {row.number} of {path} has more cells than its header; "
            "give each column a heading, and quote a cell that holds the delimiter."
        )
    cells = [_plain_text(cell) for cell in row.cells[:column_count]]
    return cells + [""] * (column_count - len(cells))


def _plain_text(cell: str) -> str:
    """Returns a cell's text without Excel's wrapping or a database's padding, spelt as ids are compared."""
    unpadded = cell.replace("\0", "").strip()
    formula = TEXT_FORMULA.fullmatch(unpadded)
    return plain_spelling(formula.group(1) if formula else unpadded)
