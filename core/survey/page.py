"""Writes facades.html: one self-contained page of facades with their pictures."""

import itertools
from html import escape
from pathlib import Path
from string import Template

from .database import Database, StoredFacade

TEMPLATE = Path(__file__).with_name("page.html")
#: A browser slows to a crawl beyond this many rows with pictures.
MOST_ROWS = 10_000
#: These columns of facades.csv serve joins, and tell a reader little.
HIDDEN_COLUMNS = ("parent", "input")


def write_page(database: Database, path: Path) -> None:
    """Writes the page of the database's first `MOST_ROWS` facades."""
    columns = [column for column in database.columns() if column not in HIDDEN_COLUMNS]
    count = database.facade_count()
    summary = f"{count:,} facades"
    if count > MOST_ROWS:
        summary += f"; these are the first {MOST_ROWS:,}"
    headings = [f"<th><button>{escape(column.replace('_', ' '))}</button></th>" for column in columns]
    rows = [_row(facade, columns) for facade in itertools.islice(database.facades(), MOST_ROWS)]
    template = Template(TEMPLATE.read_text("utf-8"))
    path.write_text(template.substitute(summary=summary, header="".join(headings), rows="\n".join(rows)), "utf-8")


def _row(facade: StoredFacade, columns: list[str]) -> str:
    """Returns a facade's row as HTML: its picture, and then its cells."""
    picture = ""
    if facade.facade.picture:
        picture = f'<img alt="The facade" src="data:image/jpeg;base64,{facade.facade.picture}">'
    cells = "".join(_cell(facade, column) for column in columns)
    return f"<tr><td>{picture}</td>{cells}</tr>"


def _cell(facade: StoredFacade, column: str) -> str:
    """Returns one cell as HTML. Where a facade has no figures, the first of their cells says why."""
    value = facade.cells[column]
    if value is None and column == "has_windows":
        return f"<td>{escape(facade.facade.status.replace('_', ' '))}</td>"
    if value is None:
        return "<td></td>"
    if not isinstance(value, str):
        return f"<td class=number>{value}</td>"
    swatch = f'<i style="background:{escape(value)}"></i>' if column == "wall_rgb" else ""
    return f"<td>{swatch}{escape(value)}</td>"
