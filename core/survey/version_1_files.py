"""Recognises the table and the page that release 0.2.0 wrote. It kept no record of them.

A file that nobody has changed is exactly what that release would make of the database's rows.
"""

import hashlib
import io
import itertools
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from .csv_tables import CsvTable
from .database import REGISTER_PREFIX, Database, StoredFacade
from .schema import VERSION_1_COLUMNS

#: The SHA-256 of its page's template, which had the placeholders $summary, $header and $rows.
_TEMPLATE_DIGEST = "015f842cf381228e3d4b321527f77576490d4a71ef924fbeff591bc535fe83d4"
#: Its page had at most so many rows, and left out these columns.
_MOST_ROWS = 10_000
_NOT_ON_THE_PAGE = ("parent", "input")


def unchanged_files(database: Database) -> Iterator[Path]:
    """Yields those of the two files that are still as they were written, given a database that was just migrated."""
    columns = [*VERSION_1_COLUMNS, *(column for column in database.columns() if column.startswith(REGISTER_PREFIX))]
    table = database.folder / "facades.csv"
    if table.is_file() and table.read_bytes() == _table(database, columns):
        yield table
    page = database.folder / "facades.html"
    if page.is_file() and _is_page_of(database, columns, page.read_text("utf-8", errors="replace")):
        yield page


def _table(database: Database, columns: Sequence[str]) -> bytes:
    text = io.StringIO(newline="")
    table = CsvTable(text, columns)
    for stored in database.facades():
        table.add(stored.cells[column] for column in columns)
    return text.getvalue().encode()


def _is_page_of(database: Database, columns: Sequence[str], page: str) -> bool:
    """Tells whether only the template is left of a page, once the database's rows are taken out of it."""
    shown = [column for column in columns if column not in _NOT_ON_THE_PAGE]
    count = database.facade_count()
    summary = f"{count:,} facades"
    if count > _MOST_ROWS:
        summary += f"; these are the first {_MOST_ROWS:,}"
    fillings = {
        "$rows": "\n".join(_row(stored, shown) for stored in itertools.islice(database.facades(), _MOST_ROWS)),
        "$header": "".join(f"<th><button>{escape(column.replace('_', ' '))}</button></th>" for column in shown),
        "$summary": summary,
    }
    for placeholder, filling in fillings.items():
        page = page.replace(filling, placeholder, 1)
    return hashlib.sha256(page.encode()).hexdigest() == _TEMPLATE_DIGEST


def _row(stored: StoredFacade, columns: Sequence[str]) -> str:
    jpeg = stored.facade.picture
    picture = f'<img alt="The facade" src="data:image/jpeg;base64,{jpeg}">' if jpeg else ""
    cells = "".join(_cell(column, stored.cells[column]) for column in columns)
    return f"<tr><td>{picture}</td>{cells}</tr>"


def _cell(column: str, value: str | float | None) -> str:
    if value is None:
        return "<td>unreadable</td>" if column == "has_windows" else "<td></td>"
    if not isinstance(value, str):
        return f"<td class=number>{value}</td>"
    swatch = f'<i style="background:{escape(value)}"></i>' if column == "wall_rgb" else ""
    return f"<td>{swatch}{escape(value)}</td>"
