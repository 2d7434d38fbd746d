"""A surveyed building's shape, and its place on the Earth. `--help` imports this, so it does not load NumPy."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from ..util.arrays import Floats

#: Points of two or three coordinates. The first is not repeated at the end.
Ring: TypeAlias = list[list[float]]
#: The exterior ring, counter-clockwise, and then the holes.
Polygon: TypeAlias = list[Ring]
#: About a centimetre.
DEGREE_DECIMALS = 7


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Ties an input's metres to the Earth around one building. It is good to millimetres for a hundred metres."""

    #: The source's reference system, such as "EPSG:25833".
    crs: str
    #: The x and y of the point whose degrees on WGS 84 follow.
    anchor: list[float]
    longitude: float
    latitude: float
    #: The change in longitude and latitude for a metre along x, and for one along y.
    degrees_per_metre: list[list[float]]

    @staticmethod
    def around(point: "Floats", to_degrees: Callable[["Floats"], "Floats"], crs: str) -> "Placement":
        """Returns the placement at a point, given the exact way from (n, 3) points to (n, 2) degrees."""
        steps = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
        degrees = to_degrees(point + steps)
        # A step may cross the date line.
        changes = (degrees[1:] - degrees[0] + 180) % 360 - 180
        return Placement(
            crs=crs,
            anchor=point[:2].tolist(),
            longitude=float(degrees[0, 0]),
            latitude=float(degrees[0, 1]),
            degrees_per_metre=changes.tolist(),
        )

    @property
    def north(self) -> float:
        """Degrees clockwise from +Y to true north."""
        (east_by_x, north_by_x), (east_by_y, north_by_y) = self.degrees_per_metre
        # This is the step that changes only the latitude, from the inverse of that 2 x 2 matrix.
        determinant = east_by_x * north_by_y - north_by_x * east_by_y
        return math.degrees(math.atan2(-east_by_y / determinant, east_by_x / determinant))

    def to_degrees(self, points: "Floats") -> "Floats":
        """Converts (n, 2) or (n, 3) points to (n, 2) longitudes and latitudes."""
        offsets = points[:, :2] - self.anchor
        return offsets @ self.degrees_per_metre + (self.longitude, self.latitude)


@dataclass(frozen=True, kw_only=True)
class BuildingShape:
    """A whole building in its input's upright metres."""

    #: As seen from above.
    footprint: list[Polygon]
    #: The heights of its lowest and its highest point.
    foot: float
    top: float
    #: All its triangles, which enclose it only if the source's do. A scan has too many, and gets none.
    triangles: list[Ring]
    #: None if it is on no map.
    placement: Placement | None = None

    @staticmethod
    def from_values(values: Mapping[str, Any]) -> "BuildingShape":
        """Returns the shape whose fields JSON has carried."""
        placement = values["placement"] and Placement(**values["placement"])
        return BuildingShape(**{**values, "placement": placement})
