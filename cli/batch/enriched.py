"""What the report of one model is made from, whether that is a city model or a mesh."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ...core.formats.report import ReportedBuilding
from ...core.util.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Enriched:
    """A model whose windows have been found, and whose exports are written."""

    #: They may come from a generator, which is read once.
    buildings: Iterable[ReportedBuilding]
    building_count: int
    #: What ran the networks; empty if nothing had to.
    device: str
    #: The point of the model that became its exports' origin.
    origin: list[float]
    #: Each stage of the work -> how long it took.
    seconds: dict[str, float]
    warnings: list[str]
    #: The files that it was read from, besides the model's own.
    sources: Iterable[Path]
    #: Converts (n, 3) points of the report for a tileset. None if they are Earth-centred already, or on no map.
    to_tileset: Callable[[Floats], Floats] | None = None
