"""From a file's reference system to metres east, north and up, and back."""

import re
from contextlib import suppress

import numpy as np
import pyproj
from pyproj.exceptions import CRSError

from ..errors import InputError
from ..util.arrays import Floats


def _named(name: str) -> pyproj.CRS | None:
    """Names that PROJ does not know, such as Germany's `urn:adv:crs:...`, are of systems in metres."""
    code = re.search(r"epsg\D+(?:\d+(?:\.\d+)*[:/])?(\d{4,5})", name, re.IGNORECASE)
    with suppress(CRSError):
        return pyproj.CRS(name)
    with suppress(CRSError):
        return pyproj.CRS.from_epsg(code[1]) if code else None
    return None


def _is_north_first(crs: pyproj.CRS, sample: Floats) -> bool:
    """Files often ignore their system's axis order, so the order that lands in the system's area wins."""
    declared = crs.axis_info[0].direction in ("north", "south")
    flat = crs.sub_crs_list[0] if crs.is_compound else crs
    if not (area := flat.area_of_use):
        return declared
    to_degrees = pyproj.Transformer.from_crs(flat, flat.geodetic_crs, always_xy=True)
    for north_first in (declared, not declared):
        longitude, latitude = to_degrees.transform(*sample[[int(north_first), int(not north_first)]])
        if (
            area.south - 2 < latitude < area.north + 2
            and (longitude - area.west + 2) % 360 < (area.east - area.west) % 360.001 + 4
        ):
            return north_first
    return declared


class Frame:
    """Degrees and Earth-centred coordinates go to their UTM zone, so that adjoining files meet."""

    def __init__(self, name: str = "", sample: Floats | None = None) -> None:
        """`sample` is one ring of the file."""
        self.name, self.crs = name, _named(name) if name else None
        self._order, self._scale = [0, 1, 2], np.ones(3)
        self._projection: pyproj.Transformer | None = None
        #: The step to which the file's coordinates may be rounded, for a millimetre.
        self.step = np.full(3, 1e-3)
        if sample is None:
            return
        if self.crs is None:
            if 0 < np.ptp(sample[:, :2], axis=0).max() < 0.005 and abs(sample[:, :2]).max() <= 180:
                raise InputError("The coordinates seem to be degrees, but the file names no known reference system.")
            return
        crs = self.crs
        if not crs.is_geocentric and _is_north_first(crs, sample[0]):
            self._order = [1, 0, 2]
        if crs.is_geographic or crs.is_geocentric:
            self._project(crs, sample[0][self._order])
        else:
            self._scale[:] = [crs.axis_info[axis].unit_conversion_factor for axis in (0, 1, -1)]

    def _project(self, crs: pyproj.CRS, point: Floats) -> None:
        steps = "+step +proj=unitconvert +xy_in=deg +xy_out=rad"
        if crs.is_geocentric:
            steps, point = "+step +inv +proj=cart +ellps=GRS80", np.degrees(np.arctan2(point[1:2], point[:1]))
        else:
            self.step[:2] = 1e-9
        zone = int((point[0] + 180) // 6) % 60 + 1
        self._projection = pyproj.Transformer.from_pipeline(
            f"+proj=pipeline {steps} +step +proj=utm +zone={zone} +ellps=GRS80"
        )

    def to_metres(self, points: Floats) -> Floats:
        points = points[:, self._order] * self._scale
        return np.column_stack(self._projection.transform(*points.T)) if self._projection else points

    def to_file(self, points: Floats) -> Floats:
        if self._projection:
            x, y, z = points.T
            points = np.column_stack(self._projection.transform(x, y, z, direction="INVERSE"))
        return (points / self._scale)[:, self._order]
