"""One facade's row of the survey."""

from dataclasses import dataclass, field

CURTAIN_WALL = "curtain_wall"
REPEATED_SINGLE = "repeated_single"
OTHER = "other"

MEASURED = "measured"
UNREADABLE = "unreadable"
NOT_SEARCHED = "not_searched"

DIRECTIONS = ("north", "east", "south", "west")


@dataclass(frozen=True)
class Facade:
    """A facade's figures, named as the columns of facades.csv.

    Those that come from its windows and its paint are None unless its `status` is `MEASURED`. A facade in a
    picture has no area and no azimuth.
    """

    building: str
    #: The number of its wall within the building.
    facade: int
    has_windows: bool | None = None
    window_count: int | None = None
    #: From 0 to 1.
    window_ratio: float | None = None
    #: 25, 50, 75 or 100: the ratio in per cent, rounded up.
    ratio_class: int | None = None
    facade_type: str | None = None
    wall_colour: str | None = None
    #: As "#rrggbb".
    wall_rgb: str | None = None
    #: What faces the open air.
    area_m2: float | None = None
    #: Degrees clockwise from +Y.
    azimuth: float | None = None
    storeys: int | None = None
    #: Of the wall's middle, in degrees on WGS 84. None unless the model has a reference system.
    longitude: float | None = None
    latitude: float | None = None
    #: For a building part, the building that it belongs to.
    parent: str = ""
    #: x, y, width and height: metres from a wall's bottom left corner, or pixels from a picture's top left.
    windows: list[list[float]] = field(default_factory=list)
    #: A small JPEG, in Base64.
    picture: str = ""
    #: Whether its wall could be searched for windows, and has not been.
    needs_search: bool = False

    @property
    def status(self) -> str:
        """`MEASURED`, or why its figures are missing: `NOT_SEARCHED` or `UNREADABLE`."""
        if self.needs_search:
            return NOT_SEARCHED
        return UNREADABLE if self.has_windows is None else MEASURED
