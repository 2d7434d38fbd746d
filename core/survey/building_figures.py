"""Sums up a building's facades."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .facade import DIRECTIONS, MEASURED, Facade

#: Walls that make up less than this share of the area are too small a sample to speak for the rest. One facade of
#: four, as where only the street front was photographed, is still enough.
LEAST_MEASURED_SHARE = 0.2
#: Degrees that each compass direction spans.
SECTOR = 360 / len(DIRECTIONS)


@dataclass(frozen=True)
class BuildingFigures:
    """A building's figures, named as the columns of the `buildings` table. None stands for unknown.

    The count and the ratios are those of `measured_area_m2`, and say nothing of the other walls.
    """

    window_count: int | None
    window_ratio: float | None
    window_ratio_north: float | None
    window_ratio_east: float | None
    window_ratio_south: float | None
    window_ratio_west: float | None
    facade_type: str | None
    wall_colour: str | None
    storeys: int | None
    #: All the walls that face the open air. A building in a picture has no areas.
    wall_area_m2: float | None
    #: The part of that which was searched and readable.
    measured_area_m2: float | None
    #: The one over the other, from 0 to 1.
    measured_share: float


def sum_up_building(facades: Sequence[Facade]) -> BuildingFigures:
    """Returns the figures of the building that has these facades. Each facade weighs as much as its area."""
    measured = _measured(facades)
    has_areas = any(facade.area_m2 is not None for facade in facades)
    window_count = sum(facade.window_count or 0 for facade in measured)
    return BuildingFigures(
        window_count=window_count if _is_sampled_enough(facades) else None,
        window_ratio=_window_ratio(facades),
        window_ratio_north=_window_ratio(_facing(facades, "north")),
        window_ratio_east=_window_ratio(_facing(facades, "east")),
        window_ratio_south=_window_ratio(_facing(facades, "south")),
        window_ratio_west=_window_ratio(_facing(facades, "west")),
        facade_type=_prevailing((facade.facade_type, _weight(facade)) for facade in measured if facade.has_windows),
        wall_colour=_prevailing((facade.wall_colour, _weight(facade)) for facade in measured),
        storeys=max((facade.storeys for facade in measured if facade.storeys), default=None),
        wall_area_m2=round(_total_weight(facades), 2) if has_areas else None,
        measured_area_m2=round(_total_weight(measured), 2) if has_areas else None,
        measured_share=round(_measured_share(facades), 4),
    )


def _measured(facades: Sequence[Facade]) -> list[Facade]:
    return [facade for facade in facades if facade.status == MEASURED]


def _weight(facade: Facade) -> float:
    """Returns a facade's area. Those in a picture have none, and weigh the same."""
    return 1.0 if facade.area_m2 is None else facade.area_m2


def _total_weight(facades: Sequence[Facade]) -> float:
    return sum(_weight(facade) for facade in facades)


def _measured_share(facades: Sequence[Facade]) -> float:
    whole = _total_weight(facades)
    return _total_weight(_measured(facades)) / whole if whole else 0.0


def _is_sampled_enough(facades: Sequence[Facade]) -> bool:
    return _measured_share(facades) >= LEAST_MEASURED_SHARE


def _facing(facades: Sequence[Facade], direction: str) -> list[Facade]:
    """Returns the facades that face within 45° of one of `DIRECTIONS`. North is +Y."""
    sector_start = DIRECTIONS.index(direction) * SECTOR - SECTOR / 2
    return [
        facade for facade in facades if facade.azimuth is not None and (facade.azimuth - sector_start) % 360 < SECTOR
    ]


def _window_ratio(facades: Sequence[Facade]) -> float | None:
    """Returns the glazed share of the measured facades, or None if too little was measured."""
    if not _is_sampled_enough(facades):
        return None
    measured = _measured(facades)
    glazed = sum((facade.window_ratio or 0) * _weight(facade) for facade in measured)
    return round(glazed / _total_weight(measured), 4)


def _prevailing(weighted_values: Iterable[tuple[str | None, float]]) -> str | None:
    """Returns the value whose weights add up to most."""
    totals: dict[str, float] = defaultdict(float)
    for value, weight in weighted_values:
        if value is not None:
            totals[value] += weight
    return max(totals, key=lambda value: totals[value], default=None)
