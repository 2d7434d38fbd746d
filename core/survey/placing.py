"""Puts a surveyed building on the map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ..util.arrays import Floats
from .building_shape import DEGREE_DECIMALS, Placement
from .facade import Facade
from .wall_plane import wall_corners


class MapFrame(Protocol):
    """The metres in which buildings are surveyed, as `city.frame.Frame` describes them."""

    @property
    def is_on_map(self) -> bool:
        """Whether its points have a place on the Earth."""

    @property
    def system_name(self) -> str:
        """Its source's reference system."""

    def to_degrees(self, points: Floats) -> Floats:
        """Converts (n, 3) points to (n, 2) longitudes and latitudes."""


def placed(facades: Sequence[Facade], frame: MapFrame, shift: Sequence[float] = (0, 0, 0)) -> list[Facade]:
    """Returns facades with their places on the Earth and their azimuths from true north, if the frame is on the map.

    Args:
        facades: Building by building.
        shift: What moves the facades' metres to the frame's.
    """
    if not frame.is_on_map:
        return list(facades)
    result = []
    placement = None
    for facade in facades:
        shape = facade.shape
        middle = _middle(facade)
        if shape is not None:
            corners = [corner for exterior, *_ in shape.footprint for corner in exterior]
            anchor = np.append(np.mean(corners or [middle[:2].tolist()], axis=0), middle[2])
            placement = Placement.around(anchor, lambda points: frame.to_degrees(points + shift), frame.system_name)
            shape = replace(shape, placement=placement)
        assert placement is not None, "a building's first facade carries its shape"
        [[longitude, latitude]] = placement.to_degrees(middle[None]).round(DEGREE_DECIMALS).tolist()
        azimuth = round(((facade.azimuth or 0) - placement.north) % 360, 1) % 360
        result.append(replace(facade, longitude=longitude, latitude=latitude, azimuth=azimuth, shape=shape))
    return result


def _middle(facade: Facade) -> Floats:
    """Returns the middle of the box around a facade in space."""
    corners = wall_corners(facade)
    return (corners.min(axis=0) + corners.max(axis=0)) / 2
