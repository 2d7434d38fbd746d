"""The report that `windowsmith enrich` writes for each model."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..model import Window
from ..util.arrays import Floats
from ..util.files import atomic_write

FORMAT = 1
_BUILDINGS = ', "buildings": [\n'


@dataclass(frozen=True)
class ReportedWindow:
    name: str
    id: str
    kind: str
    score: float
    wall: int
    width: float
    height: float
    #: In the model's own coordinates and units, on the wall, counter-clockwise seen from outside.
    outline: list[list[float]]

    @staticmethod
    def of(window: Window, name: str, key: str) -> "ReportedWindow":
        score, width, height = (round(value, 4) for value in (window.score, window.width, window.height))
        return ReportedWindow(name, key, window.kind, score, window.wall, width, height, window.outline.tolist())


def window_id(building_name: str, centre: Floats, taken: set[str]) -> str:
    """From the window's place, so that the same model gives the same ids on every run. It is added to `taken`."""
    key = repr((building_name, (centre.round(2) + 0.0).tolist()))
    while (key := hashlib.sha256(key.encode()).hexdigest()[:16]) in taken:
        pass
    taken.add(key)
    return key


def write_report(
    path: Path, source: str, buildings: Iterable[tuple[str, Sequence[ReportedWindow]]], **details: object
) -> None:
    """A building at a time, with everything else in the first line."""
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write(json.dumps({"format": FORMAT, "source": source, **details})[:-1] + _BUILDINGS)
        for number, (name, windows) in enumerate(buildings):
            file.write(
                "," * bool(number) + json.dumps({"name": name, "windows": list(map(vars, windows))}, allow_nan=False)
            )
            file.write("\n")
        file.write("]}\n")


def read_header(path: Path) -> dict[str, Any]:
    """All but the buildings of a report as it was written; empty for any other file."""
    try:
        with path.open(encoding="utf-8") as file:
            return json.loads(file.readline().removesuffix(_BUILDINGS) + "}")
    except (OSError, ValueError):
        return {}
