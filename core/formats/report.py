"""The report that `windowsmith enrich` writes for each model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..files import write_json

FORMAT = 1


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


def write_report(path: Path, source: str, buildings: Mapping[str, Sequence[ReportedWindow]], **details: object) -> None:
    listed = [{"name": name, "windows": [asdict(window) for window in windows]} for name, windows in buildings.items()]
    write_json(path, {"format": FORMAT, "source": source, **details, "buildings": listed})
