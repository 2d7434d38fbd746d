"""Relates a tileset's coordinates to true metres east, north and up."""

from collections.abc import Sequence

import numpy as np

from ..city.frame import Frame, Sample
from ..util.arrays import Floats

#: The reference system of 3D Tiles.
EARTH_CENTRED = "EPSG:4978"
#: Metres from the Earth's centre between which all of its surface lies.
_EARTH_RADII = (6_340_000, 6_390_000)


def frame_around(point: Sequence[float], unit: str) -> Frame:
    """Returns the frame of a tileset that holds a point. One that is not on the globe keeps its own axes.

    Args:
        unit: The Unit of the settings. It counts only for a tileset that is not on the globe.
    """
    if _EARTH_RADII[0] < np.linalg.norm(point) < _EARTH_RADII[1]:
        return Frame(EARTH_CENTRED, Sample(points=np.array([point])))
    return Frame(unit=unit)


def tileset_coordinates(frame: Frame, points: Floats) -> Floats:
    """Converts (n, 3) points of a city model's file: to Earth-centred ones if it is on a map, and else to metres."""
    in_metres = frame.to_metres(points)
    return frame.to_earth_centred(in_metres) if frame.is_on_map else in_metres


def corners_in_metres(corners: Floats, frame: Frame) -> Floats:
    """Converts (t, 3, 3) corners of a tileset's triangles."""
    return frame.to_metres(corners.reshape(-1, 3)).reshape(-1, 3, 3)
