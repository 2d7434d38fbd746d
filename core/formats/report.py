"""The report that `windowsmith enrich` writes for each model."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..model import Layout, Window
from ..util.arrays import Floats
from ..util.atomic import atomic_write
from ..util.fingerprints import Fingerprint
from ..util.json_stream import Encoded, StreamedArray, StreamedObject, write_json_stream
from ..util.names import valid_text

FORMAT = 1
#: A tenth of a millimetre, for sizes in metres. Scores get as many.
_DECIMALS = 4
#: An id comes from the window's centre to the centimetre, so that rounding errors do not change it.
_CENTRE_DECIMALS = 2
_ID_LENGTH = 16


@dataclass(frozen=True)
class ReportedWindow:
    """A window as the report lists it. The fields are the keys in the file."""

    name: str
    id: str
    #: "window", "door" or "balcony".
    kind: str
    score: float
    #: The number of its wall within the building.
    wall: int
    #: In metres.
    width: float
    height: float
    #: In the model's own coordinates and units, on the wall, counter-clockwise seen from outside.
    outline: list[list[float]]
    #: The fields of its `Layout`. The file leaves out those that are None or false.
    floor: int | None = None
    column: int | None = None
    type: int | None = None
    glazing: bool = False
    inferred: bool = False

    @staticmethod
    def of(window: Window, name: str, key: str) -> "ReportedWindow":
        """Describes a window that was found, under the object name `name` and the id `key`."""
        return ReportedWindow(
            name=name,
            id=key,
            kind=window.kind,
            score=round(window.score, _DECIMALS),
            wall=window.wall,
            width=round(window.width, _DECIMALS),
            height=round(window.height, _DECIMALS),
            outline=window.outline.tolist(),
            **_layout_fields(window.layout),
        )

    @property
    def layout(self) -> Layout | None:
        """Its place in the grid of its facade, if it has one."""
        if self.floor is None or self.column is None or self.type is None:
            return None
        return Layout(
            floor=self.floor, column=self.column, type=self.type, glazing=self.glazing, inferred=self.inferred
        )

    def with_layout(self, layout: Layout | None) -> "ReportedWindow":
        """Returns it with the fields of `layout` filled in. None changes nothing."""
        return replace(self, **_layout_fields(layout))


def _layout_fields(layout: Layout | None) -> dict[str, Any]:
    """Returns a layout's fields as Python's own integers and booleans, since NumPy's are no JSON."""
    if layout is None:
        return {}
    return {
        "floor": int(layout.floor),
        "column": int(layout.column),
        "type": int(layout.type),
        "glazing": bool(layout.glazing),
        "inferred": bool(layout.inferred),
    }


def converted(windows: Sequence[ReportedWindow], convert: Callable[[Floats], Floats]) -> list[ReportedWindow]:
    """Returns the windows in other coordinates. `convert` is called once, with all their (n, 3) points."""
    if not windows:
        return []
    points = np.array([point for window in windows for point in window.outline])
    new_points = iter(convert(points).tolist())
    return [replace(window, outline=list(itertools.islice(new_points, len(window.outline)))) for window in windows]


@dataclass(frozen=True, kw_only=True)
class ReportedBuilding:
    """A building as the report lists it."""

    name: str
    windows: Sequence[ReportedWindow]
    #: Those that a tileset gives it. The file leaves them out if there are none.
    attributes: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Report:
    """The windows of one model, and how they were found."""

    #: The name of the model's file.
    source: str
    #: What to add to the exports' coordinates to get the model's own.
    origin: Sequence[float]
    preset: str
    device: str
    #: Each stage of the work -> how long it took.
    seconds: Mapping[str, float]
    warnings: Sequence[str]
    made_from: Fingerprint | None
    #: They are read once, one at a time, so a generator keeps a whole city out of memory.
    buildings: Iterable[ReportedBuilding]

    def write(self, path: Path) -> None:
        """Writes it as JSON, with each building on a line of its own."""
        members: dict[str, object] = {key: _as_ascii(value) for key, value in self._header().items()}
        lines = (_as_ascii(_building_as_json(building), indent="\n") for building in self.buildings)
        members["buildings"] = StreamedArray(lines)
        with atomic_write(path) as partial, partial.open("w", encoding="utf-8") as file:
            write_json_stream(file, StreamedObject(members.items()))
            file.write("\n")

    def _header(self) -> dict[str, object]:
        """Returns every entry of the file but the buildings."""
        made_from = None
        if self.made_from is not None:
            files = [valid_text(name) for name in self.made_from.files]
            made_from = {"digest": self.made_from.digest, "files": files}
        return {
            "format": FORMAT,
            "source": valid_text(self.source),
            "origin": list(self.origin),
            "preset": self.preset,
            "device": self.device,
            "seconds": {stage: round(taken, 3) for stage, taken in self.seconds.items()},
            "warnings": [valid_text(warning) for warning in self.warnings],
            "made_from": made_from,
        }


def _building_as_json(building: ReportedBuilding) -> dict[str, object]:
    entry: dict[str, object] = {"name": valid_text(building.name)}
    if building.attributes:
        entry["attributes"] = dict(building.attributes)
    entry["windows"] = [_window_as_json(window) for window in building.windows]
    return entry


def _window_as_json(window: ReportedWindow) -> dict[str, object]:
    return {key: value for key, value in vars(window).items() if value is not None and value is not False}


def _as_ascii(value: object, indent: str = "") -> Encoded:
    """Encodes a value in ASCII after the white space `indent`, so that a reader needs no particular encoding."""
    return Encoded(indent + json.dumps(value, allow_nan=False))


def window_id(building_name: str, centre: Floats, taken: set[str]) -> str:
    """Returns an id that is not in `taken`, and adds it there.

    It comes from the window's place, so that the same model gives the same ids on every run.
    """
    [key] = window_ids(building_name, centre[None], taken)
    return key


def window_ids(building_name: str, centres: Floats, taken: set[str]) -> list[str]:
    """Does what `window_id` does for each of (n, 3) centres."""
    keys = []
    # Adding zero turns -0.0 into 0.0, which would otherwise be written differently.
    for place in (centres.round(_CENTRE_DECIMALS) + 0.0).tolist():
        key = _short_digest(repr((building_name, place)))
        while key in taken:
            key = _short_digest(key)
        taken.add(key)
        keys.append(key)
    return keys


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_ID_LENGTH]
