"""A surveyed facade, and the figures of a building as a whole."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

CURTAIN_WALL, REPEATED_SINGLE, OTHER = "curtain_wall", "repeated_single", "other"
DIRECTIONS = ("north", "east", "south", "west")


@dataclass(frozen=True)
class Facade:
    """All but its name and its size are None where the texture is unreadable. Pictures give no area or azimuth."""

    building: str
    facade: int
    has_windows: bool | None = None
    window_count: int | None = None
    window_ratio: float | None = None
    ratio_class: int | None = None
    facade_type: str | None = None
    wall_colour: str | None = None
    wall_rgb: str | None = None
    area_m2: float | None = None
    azimuth: float | None = None
    storeys: int | None = None
    #: For a building part, the building that it belongs to.
    parent: str = ""
    #: x, y, width and height: metres from a wall's bottom left corner, or pixels from a picture's top left.
    windows: list[list[float]] = field(default_factory=list)
    #: A small JPEG, in Base64.
    picture: str = ""


def _ratio(facades: Sequence[Facade]) -> float | None:
    known = [(f.window_ratio, f.area_m2 or 1) for f in facades if f.window_ratio is not None]
    return round(sum(ratio * area for ratio, area in known) / sum(area for _, area in known), 4) if known else None


def _prevailing(facades: Sequence[Facade], name: str) -> str | None:
    areas: dict[str, float] = defaultdict(float)
    for facade in facades:
        if value := getattr(facade, name):
            areas[value] += facade.area_m2 or 1
    return max(areas, key=areas.__getitem__, default=None)


def building_figures(facades: Sequence[Facade]) -> dict[str, float | str | None]:
    """Ratios weigh each readable facade by its area. North is +Y, give or take 45°."""
    facing = [[f for f in facades if f.azimuth is not None and (f.azimuth + 45) // 90 % 4 == n] for n in range(4)]
    return {
        "window_count": sum(facade.window_count or 0 for facade in facades),
        "window_ratio": _ratio(facades),
        **{f"window_ratio_{name}": _ratio(some) for name, some in zip(DIRECTIONS, facing, strict=True)},
        "facade_type": _prevailing([facade for facade in facades if facade.has_windows], "facade_type"),
        "wall_colour": _prevailing(facades, "wall_colour"),
        "storeys": max((facade.storeys for facade in facades if facade.storeys), default=None),
        "wall_area_m2": round(sum(facade.area_m2 or 0 for facade in facades), 2) or None,
    }
