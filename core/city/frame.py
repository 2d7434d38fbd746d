"""Converts a file's coordinates to true metres east, north and up, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyproj

from ..errors import InputError
from ..geometry.pose import TURNS
from ..geometry.pose_unit import UNITS
from ..util.arrays import Floats
from .reference_systems import epsg_code, horizontal_part, is_adv_name, system_named

#: Degrees by which a file may lie outside its system's official area, as national data sets do near a zone's edge.
AREA_MARGIN = 2
#: A projection whose scale is further from true is replaced by UTM. National grids stay within this, and it comes to
#: 6 mm on a window of 1.2 m.
LARGEST_DISTORTION = 0.005
#: A ring that spans less than this many units is no building's in metres, but a large one's in degrees.
LARGEST_SPAN_IN_DEGREES = 0.005
LARGEST_LONGITUDE = 180
MILLIMETRE = 1e-3
#: About a tenth of a millimetre.
STEP_IN_DEGREES = 1e-9
_EAST_FIRST = [0, 1, 2]
_NORTH_FIRST = [1, 0, 2]


@dataclass(frozen=True)
class Sample:
    """A little of a file's geometry, in its own coordinates, from which to tell how they are meant."""

    #: (n, 3): some points that lie close together.
    points: Floats
    #: The rings of one building, each (n, 3).
    rings: Sequence[Floats] = ()

    def is_inside_out(self) -> bool | None:
        """Returns whether the building's faces point inward, as they do if two axes are swapped; None without faces."""
        if not self.rings:
            return None
        points = np.concatenate(self.rings)
        # Measured from the middle of its foot, a building has its volume even if the file leaves its floor out.
        foot = np.append(points[:, :2].mean(axis=0), points[:, 2].min())
        volume = 0.0
        for ring in self.rings:
            corners = ring - foot
            volume += corners[0] @ np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0)
        return bool(volume < 0) if volume else None


def _to_degrees(crs: pyproj.CRS) -> pyproj.Transformer:
    """Returns the conversion from a system's (east, north) to longitude and latitude on its own ellipsoid."""
    horizontal = horizontal_part(crs)
    return pyproj.Transformer.from_crs(horizontal, horizontal.geodetic_crs, always_xy=True)


def _to_utm(longitude: float, *, from_earth_centred: bool = False) -> pyproj.Transformer:
    """Returns the conversion from degrees, or Earth-centred metres, to the UTM zone of a longitude."""
    zone = int((longitude + 180) // 6) % 60 + 1
    first_step = "+inv +proj=cart +ellps=GRS80" if from_earth_centred else "+proj=unitconvert +xy_in=deg +xy_out=rad"
    pipeline = f"+proj=pipeline +step {first_step} +step +proj=utm +zone={zone} +ellps=GRS80"
    return pyproj.Transformer.from_pipeline(pipeline)


@cache
def _to_earth_centred(crs: pyproj.CRS) -> list[pyproj.Transformer]:
    """Returns the way from a system's (east, north) and a height in metres to Earth-centred metres."""
    return [
        pyproj.Transformer.from_crs(horizontal_part(crs).to_2d(), "EPSG:4326", always_xy=True),
        pyproj.Transformer.from_crs("EPSG:4979", "EPSG:4978", always_xy=True),
    ]


@cache
def _earth_centred_to_degrees() -> pyproj.Transformer:
    return pyproj.Transformer.from_crs("EPSG:4978", "EPSG:4979", always_xy=True)


def _orders_inside_area(crs: pyproj.CRS, point: Floats) -> list[list[int]]:
    """Returns the orders of axes under which a point lies in its system's area. Without an area, both do."""
    area = horizontal_part(crs).area_of_use
    if not area or not crs.geodetic_crs:
        return [_EAST_FIRST, _NORTH_FIRST]
    to_degrees = _to_degrees(crs)
    # An area may cross the date line, or go right round the Earth.
    area_width = area.east - area.west if area.east >= area.west else area.east - area.west + 360
    orders = []
    for order in (_EAST_FIRST, _NORTH_FIRST):
        longitude, latitude = to_degrees.transform(point[order[0]], point[order[1]])
        if not area.south - AREA_MARGIN < latitude < area.north + AREA_MARGIN:
            continue
        if (longitude - area.west + AREA_MARGIN) % 360 < area_width + 2 * AREA_MARGIN:
            orders.append(order)
    return orders


def _axis_order(crs: pyproj.CRS, possible: list[list[int]], is_inside_out: bool | None) -> list[int]:
    """Returns the order of a file's axes. Files often ignore the one that their system declares.

    Args:
        possible: The orders under which the file lies in the system's area.
        is_inside_out: Whether its buildings are so when the first axis is taken for east.
    """
    if len(possible) == 1:
        return possible[0]
    if crs.axis_info[0].direction not in ("north", "south"):
        return _EAST_FIRST
    return _EAST_FIRST if is_inside_out is False else _NORTH_FIRST


def _metres_per_unit(crs: pyproj.CRS | None) -> Floats:
    """Returns the length of a system's unit along east, north and up. An axis in degrees gets 1."""
    if crs is None:
        return np.ones(3)
    factors = [axis.unit_conversion_factor for axis in crs.axis_info]
    if crs.is_geographic:
        return np.array([1.0, 1.0, *factors[2:], 1.0][:3])
    return np.array([factors[0], factors[min(1, len(factors) - 1)], factors[-1]])


def _projected(points: Floats, projections: Sequence[pyproj.Transformer], direction: str = "FORWARD") -> Floats:
    """Returns (n, 3) points after each of the projections in turn."""
    for projection in projections:
        # pyproj takes an array of one for a plain number, which NumPy deprecates.
        x, y, z = points.T.tolist() if len(points) == 1 else points.T
        points = np.column_stack(projection.transform(x, y, z, direction=direction))
    return points


def _undistorting_projections(crs: pyproj.CRS, point: Floats) -> list[pyproj.Transformer]:
    """Returns the way from a projection to UTM if it distorts lengths at an (east, north, up) point; else nothing."""
    to_degrees = _to_degrees(crs)
    longitude, _ = to_degrees.transform(point[0], point[1])
    if not np.isfinite(longitude):
        return []
    projections = [to_degrees, _to_utm(longitude)]
    metre_east_and_north = np.diag(1 / _metres_per_unit(crs))[:2]
    in_utm = _projected(np.vstack([point, point + metre_east_and_north]), projections)
    jacobian = (in_utm[1:] - in_utm[0])[:, :2]
    if not np.isfinite(jacobian).all():
        return []
    scales = np.linalg.svd(jacobian, compute_uv=False)
    return projections if abs(scales - 1).max() > LARGEST_DISTORTION else []


def is_inside_area(crs: pyproj.CRS, point: Floats) -> bool:
    """Returns whether an (east, north, up) point lies where its system is meant to be used."""
    return _EAST_FIRST in _orders_inside_area(crs, point)


def is_true_to_scale(crs: pyproj.CRS, point: Floats) -> bool:
    """Returns whether a projection keeps lengths at an (east, north, up) point."""
    return not _undistorting_projections(crs, point)


class Frame:
    """The metres in which a file's buildings are searched.

    They are the file's own coordinates where those are true to scale. Degrees, Earth-centred coordinates and
    projections that distort, such as Web Mercator, go to their UTM zone, so that adjoining files meet.

    Args:
        name: The file's name for its reference system; empty if it has none.
        sample: None for a file without geometry.
        up: The file's axis that points to the sky, if the user names one.
        unit: The unit of the file's lengths, if the user names one. It overrides the system's own.
    """

    def __init__(self, name: str = "", sample: Sample | None = None, up: str = "auto", unit: str = "auto") -> None:
        self.name = name
        self._sample = sample
        self.crs = system_named(name, sample.points[0, 0] if sample else 0) if name else None
        #: The step to which each of the file's coordinates may be rounded without losing more than a millimetre.
        self.step: Floats = np.full(3, MILLIMETRE)
        self._turn = TURNS.get(up, np.eye(3))
        self._order = _EAST_FIRST
        self._possible_orders = [_EAST_FIRST]
        self._projections: list[pyproj.Transformer] = []
        self._scale = _metres_per_unit(self.crs)
        is_in_degrees = self.crs is not None and self.crs.is_geographic
        if unit in UNITS:
            self._scale[2 if is_in_degrees else 0 :] = UNITS[unit]
        if is_in_degrees:
            self.step = np.array([STEP_IN_DEGREES, STEP_IN_DEGREES, MILLIMETRE]) @ abs(self._turn)
        if sample and self.crs:
            self._fit_to_system(self.crs, sample)
        elif sample:
            _refuse_degrees(sample.points @ self._turn.T)

    def _fit_to_system(self, crs: pyproj.CRS, sample: Sample) -> None:
        """Settles the order of the axes, and the projections that lead to true metres."""
        to_system_units = self._scale / _metres_per_unit(crs)
        point = (self._turn @ sample.points[0]) * to_system_units
        if crs.is_geocentric:
            longitude = np.degrees(np.arctan2(point[1], point[0]))
            self._projections = [_to_utm(longitude, from_earth_centred=True)]
            return
        self._possible_orders = _orders_inside_area(crs, point)
        self._order = _axis_order(crs, self._possible_orders, sample.is_inside_out())
        point = point[self._order]
        if crs.is_geographic:
            self._projections = [_to_utm(point[0])]
        # Coordinates far outside their system's area are local ones with a wrong label, and are taken as they are.
        elif crs.is_projected and self._possible_orders:
            self._projections = _undistorting_projections(crs, point)
            if self._projections:
                self._scale[:2] = to_system_units[:2]

    def to_metres(self, points: Floats) -> Floats:
        """Converts (n, 3) points of the file."""
        upright = points @ self._turn.T
        return _projected(upright[:, self._order] * self._scale, self._projections)

    def to_file(self, points: Floats) -> Floats:
        """Converts (n, 3) points in the frame's metres."""
        upright = _projected(points, self._projections[::-1], "INVERSE") / self._scale
        return upright[:, self._order] @ self._turn

    @property
    def is_on_map(self) -> bool:
        """Whether its points have a place on the Earth."""
        return self.crs is not None and self.crs.geodetic_crs is not None and bool(self._possible_orders)

    @cached_property
    def system_name(self) -> str:
        """Its reference system as "EPSG:CODE", or else as the file names it."""
        code = self.crs and epsg_code(self.crs)
        return f"EPSG:{code}" if code else self.name

    def to_earth_centred(self, points: Floats) -> Floats:
        """Converts (n, 3) points in the metres of a frame that `is_on_map`. Heights count from the ellipsoid."""
        assert self.crs is not None
        in_system = _projected(points, self._projections[::-1], "INVERSE")
        if self.crs.is_geocentric:
            return in_system
        if not self._projections:
            in_system = in_system / [*_metres_per_unit(self.crs)[:2], 1]
        return _projected(in_system, _to_earth_centred(self.crs))

    def to_degrees(self, points: Floats) -> Floats:
        """Converts (n, 3) points in the metres of a frame that `is_on_map` to (n, 2) longitudes and latitudes."""
        return _projected(self.to_earth_centred(points), [_earth_centred_to_degrees()])[:, :2]

    def with_pose(self, up: str, unit: str) -> "Frame":
        """Returns the frame of the same file under other settings."""
        return Frame(self.name, self._sample, up, unit)

    def as_in_link_version_1(self) -> "Frame":
        """Returns the metres in which a .blend file with a city link of version 1 holds this file's buildings.

        Those imports knew no AdV names, kept a projection's distortion, took heights beside degrees for metres, and
        followed the declared order of axes whenever that was possible.
        """
        if self.crs is None or is_adv_name(self.name):
            return Frame()
        frame = self.with_pose("auto", "auto")
        frame._order = _axis_order(self.crs, frame._possible_orders, is_inside_out=None)
        frame._scale = np.ones(3)
        if not (self.crs.is_geographic or self.crs.is_geocentric):
            frame._projections = []
            frame._scale = _metres_per_unit(self.crs)
        return frame


def _refuse_degrees(points: Floats) -> None:
    """Refuses points without a reference system if they can only be longitudes and latitudes."""
    span = np.ptp(points[:, :2], axis=0).max()
    if 0 < span < LARGEST_SPAN_IN_DEGREES and abs(points[:, :2]).max() <= LARGEST_LONGITUDE:
        raise InputError("The coordinates seem to be degrees, but the file names no known reference system.")
