"""Writes the survey's CSV files."""

import csv
from collections.abc import Iterable
from typing import TextIO

#: A spreadsheet runs text that starts with one of these as a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class CsvTable:
    """A table that is written row by row, with no cell that a spreadsheet would run.

    Args:
        file: Opened with `newline=""`.
    """

    def __init__(self, file: TextIO, header: Iterable[str]) -> None:
        self._writer = csv.writer(file)
        self.add(header)

    def add(self, row: Iterable[object]) -> None:
        """Writes a row. None is an empty cell."""
        self._writer.writerow([_without_formula(cell) for cell in row])


def _without_formula(cell: object) -> object:
    """Returns the cell, with an apostrophe in front if it is text that starts as a formula does."""
    if isinstance(cell, str) and cell.startswith(FORMULA_STARTS):
        return f"'{cell}"
    return cell
