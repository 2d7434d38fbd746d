"""Finds the table in a register's workbook or CSV text, by the heading of its key column."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import openpyxl

from ..errors import InputError

#: Titles and notes may stand above the header, which must be within this many rows.
HEADER_WITHIN = 30
DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    """A row's cells as text, and its line in the file or its row in the sheet, counted from 1."""

    number: int
    cells: list[str]


def column_of(key: str, cells: Sequence[str]) -> int | None:
    """Returns the place of the cell that is the heading `key`, whatever its case and spacing, or None."""
    headings = [_comparable(cell) for cell in cells]
    wanted = _comparable(key)
    return headings.index(wanted) if wanted in headings else None


def _comparable(heading: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", heading).casefold().split())


def table_in_workbook(path: Path, key: str) -> list[Row] | None:
    """Returns the rows, from the header on, of the first sheet that has the column `key`, or None."""
    try:
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                # Some programs record too small a size for a sheet, which would cut its rows off.
                sheet.reset_dimensions()
                rows = [
                    Row(number=number, cells=[_as_shown(cell.value, cell.number_format) for cell in cells])
                    for number, cells in enumerate(sheet.iter_rows(), start=1)
                ]
                for start, row in enumerate(rows[:HEADER_WITHIN]):
                    if column_of(key, row.cells) is not None:
                        return rows[start:]
    except (KeyError, ValueError, SyntaxError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read ({error}); save it again as xlsx or CSV.") from error
    return None


def _as_shown(value: object, number_format: str | None) -> str:
    """Returns a cell's value as text. A whole number with a format such as 00000 keeps its leading zeros."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and number_format and re.fullmatch("0+", number_format):
        return str(value).zfill(len(number_format))
    # A date comes as its midnight.
    return str(value).removesuffix(" 00:00:00").strip()


def table_in_text(text: str, path: Path, key: str) -> list[Row] | None:
    """Returns the rows of CSV text from the header on, or None if there is no column `key`.

    The delimiter is the one that splits the header into most cells.
    """
    # With an empty line at the end, a quote that is never closed always runs over a line break.
    lines = [*io.StringIO(text, newline=""), "\n"]
    for start in range(min(HEADER_WITHIN, len(lines))):
        headers = {delimiter: _first_record(lines[start:], delimiter) for delimiter in DELIMITERS}
        fitting = [delimiter for delimiter, header in headers.items() if column_of(key, header) is not None]
        if fitting:
            delimiter = max(fitting, key=lambda delimiter: len(headers[delimiter]))
            return list(_records(lines, start, delimiter, path))
    return None


def _first_record(lines: Sequence[str], delimiter: str, *, strict: bool = False) -> list[str]:
    """Returns the cells of the record that the lines start with, or none if it cannot be parsed."""
    try:
        return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict))
    except csv.Error:
        return []


def _records(lines: Sequence[str], start: int, delimiter: str, path: Path) -> Iterator[Row]:
    """Yields the records from the header at `lines[start]` on, and refuses one that a stray quote has run on."""
    column_count = len(_first_record(lines[start:], delimiter))
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    first_line = start
    try:
        for cells in reader:
            end_line = start + reader.line_num
            if _has_stray_quote(lines[first_line:end_line], delimiter, column_count):
                raise _stray_quote(path, first_line)
            yield Row(number=first_line + 1, cells=[cell.strip() for cell in cells])
            first_line = end_line
    except csv.Error as error:
        # The cell has outgrown the csv module's limit, as one does that swallows a large file.
        raise _stray_quote(path, first_line) from error


def _has_stray_quote(lines: Sequence[str], delimiter: str, column_count: int) -> bool:
    """Returns whether the lines of one record are really several rows, and not a cell with line breaks in it."""
    if len(lines) == 1:
        return False
    is_well_formed = bool(_first_record(lines, delimiter, strict=True))
    # A second stray quote, such as an inch mark, can close the first. Then each line still has a whole row's cells.
    filled_lines = [line for line in lines if line.strip()]
    are_whole_rows = all(line.count(delimiter) >= column_count - 1 for line in filled_lines)
    return not is_well_formed or are_whole_rows


def _stray_quote(path: Path, line_index: int) -> InputError:
    return InputError(
        f"Line {line_index + 1} of {path} opens a quote that runs on over the next rows; "
        "remove the quote, or save the register as xlsx."
    )
