"""One facade's row of the survey, with its geometry.

*Space* is an input's upright metres, which all its buildings share. *Flat* coordinates are metres from a wall's bottom
left corner, or pixels from a picture's top left one. All values are plain, so that a facade can travel as JSON.
"""

import json
from dataclasses import dataclass, field

from .building_shape import BuildingShape, Polygon, Ring

CURTAIN_WALL = "curtain_wall"
REPEATED_SINGLE = "repeated_single"
OTHER = "other"

MEASURED = "measured"
HIDDEN = "hidden"
UNREADABLE = "unreadable"
NOT_SEARCHED = "not_searched"

DIRECTIONS = ("north", "east", "south", "west")


@dataclass(frozen=True, kw_only=True)
class Opening:
    """A window, a door or a balcony of a facade."""

    #: "window", "door" or "balcony".
    kind: str
    #: Its flat box. `x` and `y` are the smallest coordinates.
    x: float
    y: float
    width: float
    height: float
    #: As in `Layout`.
    floor: int | None = None
    glazing: bool = False
    inferred: bool = False
    #: Its outline in space, on the facade's plane, counter-clockwise seen from outside. Empty in a picture.
    corners: Ring = field(default_factory=list)


@dataclass(frozen=True)
class Facade:
    """A facade's figures, named as the columns of facades.csv, and what they were measured on.

    The figures that come from its openings and its paint are None unless its `status` is `MEASURED`. A facade in a
    picture has no areas, no azimuth and nothing in space.
    """

    building: str
    #: The number of its wall within the building.
    facade: int
    has_windows: bool | None = None
    window_count: int | None = None
    #: The glazed share of what is visible, from 0 to 1.
    window_ratio: float | None = None
    #: 25, 50, 75 or 100: the ratio in per cent, rounded up.
    ratio_class: int | None = None
    facade_type: str | None = None
    #: One of the survey paper's six.
    wall_colour: str | None = None
    #: As "#rrggbb".
    wall_rgb: str | None = None
    #: What faces the open air.
    area_m2: float | None = None
    #: Degrees clockwise from true north, or from +Y if the building is on no map.
    azimuth: float | None = None
    storeys: int | None = None
    #: `MEASURED`, or why its figures are missing.
    status: str = UNREADABLE
    #: The share of it on which a window would have been seen, from 0 to 1.
    visible_share: float = 0.0
    #: The windows that were seen.
    glass_area_m2: float | None = None
    #: The windows that its hidden parts are thought to have.
    estimated_glass_m2: float | None = None
    colour_name: str | None = None
    material: str | None = None
    door_count: int | None = None
    balcony_count: int | None = None
    #: As `floors.as_text` writes them.
    floor_ratios: str | None = None
    #: What the source calls its wall surface.
    surface_id: str | None = None
    #: Whether the user has marked its building as checked.
    checked: bool = False
    #: Of the wall's middle, in degrees on WGS 84. None unless the model has a reference system.
    longitude: float | None = None
    latitude: float | None = None
    #: For a building part, the building that it belongs to.
    parent: str = ""
    openings: list[Opening] = field(default_factory=list)
    #: The whole wall in space, exactly planar.
    outline: list[Polygon] = field(default_factory=list)
    #: Flat rings around what could not be seen. A point inside an odd number of them is hidden.
    hidden: list[Ring] = field(default_factory=list)
    #: JPEGs in Base64. The large one is empty where it would be no larger.
    picture: str = ""
    large_picture: str = ""
    #: The flat coordinates of the pictures' left, top, right and bottom edges.
    picture_box: list[float] = field(default_factory=list)
    #: Only the first of a building's facades carries it.
    shape: BuildingShape | None = None

    def to_json(self) -> str:
        """Returns it as one line of JSON."""
        return json.dumps(self, default=vars)

    @staticmethod
    def from_json(text: str) -> "Facade":
        """Returns the facade that `to_json` wrote."""
        values = json.loads(text)
        values["openings"] = [Opening(**opening) for opening in values["openings"]]
        values["shape"] = values["shape"] and BuildingShape.from_values(values["shape"])
        return Facade(**values)
