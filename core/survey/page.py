"""One self-contained HTML page of facades."""

import base64
import itertools
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from ..util.files import atomic_write
from .database import Database

#: A browser slows to a crawl beyond this many rows with pictures.
MOST_ROWS = 10_000
_LEFT_OUT = ("picture", "parent", "input")


def _cell(name: str, value: Any) -> str:
    if value is None:
        return "<td>unreadable</td>" if name == "has_windows" else "<td></td>"
    swatch = f'<i style="background:{escape(value)}"></i>' if name == "wall_rgb" else ""
    return f"<td{' class=number' * isinstance(value, int | float)}>{swatch}{escape(str(value))}</td>"


def _row(facade: dict[str, Any]) -> str:
    data = base64.b64encode(facade["picture"]).decode()
    picture = f'<img alt="The facade" src="data:image/jpeg;base64,{data}">' if data else ""
    cells = "".join(_cell(name, value) for name, value in facade.items() if name not in _LEFT_OUT)
    return f"<tr><td>{picture}</td>{cells}</tr>"


def write_page(database: Database, path: Path) -> None:
    facades, count = list(itertools.islice(database.facades(), MOST_ROWS)), database.count()
    names = [name.replace("_", " ") for first in facades[:1] for name in first if name not in _LEFT_OUT]
    page = Template(Path(__file__).with_name("page.html").read_text("utf-8")).substitute(
        summary=f"{count:,} facades" + f"; these are the first {MOST_ROWS:,}" * (count > MOST_ROWS),
        header="".join(f"<th><button>{escape(name)}</button></th>" for name in names),
        rows="\n".join(map(_row, facades)),
    )
    with atomic_write(path) as partial:
        partial.write_text(page, "utf-8")
