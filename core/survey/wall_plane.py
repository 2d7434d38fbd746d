"""Recovers a surveyed wall's plane from its stored outline."""

import numpy as np

from ..shapes.outlines import axes_facing, normal_of
from ..util.arrays import Floats
from .facade import Facade


def wall_axes(facade: Facade) -> Floats:
    """Returns a facade's right, up and outward normal as rows. It must have an outline."""
    exteriors = [np.array(exterior) for exterior, *_ in facade.outline]
    # The rounding of its corners matters least in the largest piece.
    largest = max(exteriors, key=lambda ring: np.ptp(ring, axis=0).sum())
    return axes_facing(normal_of(largest))


def wall_corners(facade: Facade) -> Floats:
    """Returns the (n, 3) corners of a facade's exterior rings."""
    return np.concatenate([exterior for exterior, *_ in facade.outline])


def foot_line(facade: Facade) -> Floats:
    """Returns the (2, 3) ends of the level line along a facade's foot, from left to right as seen from outside."""
    corners = wall_corners(facade)
    lowest = corners[corners[:, 2].argmin()]
    right = wall_axes(facade)[0]
    distances = (corners - lowest) @ right
    return lowest + np.outer([distances.min(), distances.max()], right)
