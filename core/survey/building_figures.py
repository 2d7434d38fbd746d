"""Sums up a building's facades."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from . import floors
from .facade import DIRECTIONS, MEASURED, Facade

#: Walls that make up less than this share of the area are too small a sample to speak for the rest. One facade of
#: four, as where only the street front was photographed, is still enough.
LEAST_MEASURED_SHARE = 0.2
#: Degrees that each compass direction spans.
SECTOR = 360 / len(DIRECTIONS)


@dataclass(frozen=True, kw_only=True)
class BuildingFigures:
    """A building's figures, named and ordered as the columns of buildings.csv. None stands for unknown."""

    #: All the walls that face the open air. A building in a picture has no areas.
    wall_area_m2: float | None
    #: The part of that on which windows were looked for and could be seen.
    measured_area_m2: float | None
    #: The one over the other, from 0 to 1.
    visible_share: float
    #: The windows that were seen, and those that the rest of the walls is thought to have.
    glass_area_m2: float | None
    estimated_glass_m2: float | None
    #: Of the windows that were seen.
    window_count: int | None
    #: The mean of the measured facades' ratios. So it is both kinds of glass over `wall_area_m2`.
    window_ratio: float | None
    window_ratio_north: float | None
    window_ratio_east: float | None
    window_ratio_south: float | None
    window_ratio_west: float | None
    floor_ratios: str | None
    door_count: int | None
    balcony_count: int | None
    facade_type: str | None
    storeys: int | None
    wall_colour: str | None
    colour_name: str | None
    wall_rgb: str | None
    material: str | None
    checked: bool


def sum_up_building(facades: Sequence[Facade]) -> BuildingFigures:
    """Returns the figures of the building that has these facades. Each facade weighs as much as its area."""
    measured = _measured(facades)
    has_areas = any(facade.area_m2 is not None for facade in facades)
    seen_glass = sum(facade.glass_area_m2 or 0 for facade in measured)
    sample = measured if _is_sampled_enough(facades) else []
    colour_name = _prevailing((facade.colour_name, _seen_weight(facade)) for facade in measured)
    of_that_colour = [facade for facade in measured if facade.colour_name == colour_name]
    return BuildingFigures(
        wall_area_m2=round(_total_weight(facades), 2) if has_areas else None,
        measured_area_m2=round(sum(map(_seen_weight, measured)), 2) if has_areas else None,
        visible_share=round(_visible_share(facades), 4),
        glass_area_m2=round(seen_glass, 2) if has_areas and measured else None,
        estimated_glass_m2=_estimated_glass(facades) if has_areas else None,
        window_count=_total(facade.window_count for facade in sample),
        window_ratio=_window_ratio(facades),
        window_ratio_north=_window_ratio(_facing(facades, "north")),
        window_ratio_east=_window_ratio(_facing(facades, "east")),
        window_ratio_south=_window_ratio(_facing(facades, "south")),
        window_ratio_west=_window_ratio(_facing(facades, "west")),
        floor_ratios=_floor_ratios(sample),
        door_count=_total(facade.door_count for facade in sample),
        balcony_count=_total(facade.balcony_count for facade in sample),
        facade_type=_prevailing((facade.facade_type, _weight(facade)) for facade in measured if facade.has_windows),
        storeys=max((facade.storeys for facade in measured if facade.storeys), default=None),
        wall_colour=_prevailing((facade.wall_colour, _seen_weight(facade)) for facade in of_that_colour),
        colour_name=colour_name,
        wall_rgb=_prevailing((facade.wall_rgb, _seen_weight(facade)) for facade in of_that_colour),
        material=_prevailing((facade.material, _seen_weight(facade)) for facade in measured),
        checked=bool(facades) and all(facade.checked for facade in facades),
    )


def _measured(facades: Sequence[Facade]) -> list[Facade]:
    return [facade for facade in facades if facade.status == MEASURED]


def _weight(facade: Facade) -> float:
    """Returns a facade's area. Those in a picture have none, and weigh the same."""
    return 1.0 if facade.area_m2 is None else facade.area_m2


def _total_weight(facades: Sequence[Facade]) -> float:
    return sum(_weight(facade) for facade in facades)


def _seen_weight(facade: Facade) -> float:
    return _weight(facade) * facade.visible_share


def _visible_share(facades: Sequence[Facade]) -> float:
    whole = _total_weight(facades)
    return sum(map(_seen_weight, _measured(facades))) / whole if whole else 0.0


def _is_sampled_enough(facades: Sequence[Facade]) -> bool:
    return _visible_share(facades) >= LEAST_MEASURED_SHARE


def _total(counts: Iterable[int | None]) -> int | None:
    """Returns the sum of the known counts, or None if there is none."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _estimated_glass(facades: Sequence[Facade]) -> float | None:
    """Returns the glass in the hidden parts of the measured facades, and on the others at the building's ratio."""
    ratio = _window_ratio(facades)
    if ratio is None:
        return None
    measured = _measured(facades)
    unmeasured_area = _total_weight(facades) - _total_weight(measured)
    return round(sum(facade.estimated_glass_m2 or 0 for facade in measured) + ratio * unmeasured_area, 2)


def _floor_ratios(facades: Sequence[Facade]) -> str | None:
    """Returns the mean ratio of each floor. A facade weighs as much as one of its storeys."""
    by_facade = [floors.from_text(facade.floor_ratios) for facade in facades]
    means: list[float | None] = []
    for ratios in itertools.zip_longest(*by_facade):
        glass = 0.0
        area = 0.0
        for facade, ratio in zip(facades, ratios, strict=True):
            if ratio is not None:
                storey_area = _weight(facade) / _floors_seen(facade)
                glass += ratio * storey_area
                area += storey_area
        means.append(glass / area if area else None)
    return floors.as_text(means)


def _floors_seen(facade: Facade) -> int:
    return sum(ratio is not None for ratio in floors.from_text(facade.floor_ratios))


def _facing(facades: Sequence[Facade], direction: str) -> list[Facade]:
    """Returns the facades that face within 45° of one of `DIRECTIONS`."""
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
