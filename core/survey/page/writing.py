"""Writes the page.

Its figures and its scripts come first, so that it can be used while the browser is still reading the rest. Then each
building's pictures and drawings follow as JSON, which is parsed only when that building is shown.
"""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import Template
from typing import IO

from ..database import Database, StoredBuilding
from .drawing import draw_building, is_sliver

_FOLDER = Path(__file__).parent
#: In the order in which they need each other.
_SCRIPTS = ("columns.js", "survey.js", "drawing.js", "viewer.js", "totals.js", "filters.js", "table.js", "main.js")
#: The page ends with the building that brings it to this many facades. A browser would slow down on a whole city.
MOST_FACADES = 20_000
#: Bytes. Larger pictures are all made smaller, so that the page can still be opened quickly and handed on.
PICTURE_BUDGET = 40_000_000


class Page:
    """Takes the survey's buildings one by one. `open_page` makes one."""

    def __init__(self, database: Database, drawings: IO[str]) -> None:
        self._database = database
        self._drawings = drawings
        self._buildings: list[dict[str, object]] = []
        self._facade_count = 0
        # A picture's size goes with its area.
        self._zoom = math.sqrt(PICTURE_BUDGET / max(database.picture_bytes(MOST_FACADES), PICTURE_BUDGET))

    def add(self, building: StoredBuilding) -> None:
        """Adds a building with its facades, unless the page is full."""
        if self._facade_count >= MOST_FACADES:
            return
        drawing = _as_script_text(draw_building(building, self._zoom))
        print(
            f'<script type="application/json" id="drawing-{len(self._buildings)}">{drawing}</script>',
            file=self._drawings,
        )
        row: dict[str, object] = {
            "cells": list(building.cells.values()),
            "facades": [list(stored.cells.values()) for stored in building.facades],
            "slivers": [index for index, stored in enumerate(building.facades) if is_sliver(stored.facade)],
        }
        self._buildings.append(row)
        self._facade_count += len(building.facades)

    def write(self, path: Path) -> None:
        """Writes the file."""
        figures = {
            "buildingColumns": self._database.building_columns(),
            "facadeColumns": self._database.columns(),
            "buildingCount": self._database.building_count(),
            "unfinishedInputs": self._database.inputs.unfinished(),
            "buildings": self._buildings,
        }
        start = Template(_text_of("page.html")).substitute(
            style=_text_of("page.css"), figures=_as_script_text(figures), script="\n".join(map(_text_of, _SCRIPTS))
        )
        with path.open("w", encoding="utf-8") as file:
            file.write(start)
            self._drawings.seek(0)
            shutil.copyfileobj(self._drawings, file)


@contextmanager
def open_page(path: Path, database: Database) -> Iterator[Page]:
    """Yields a page for the database's buildings, which is at `path` after the block."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as drawings:
        page = Page(database, drawings)
        yield page
        page.write(path)


def _text_of(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")


def _as_script_text(value: object) -> str:
    """Returns JSON in which no text of the user's can end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
