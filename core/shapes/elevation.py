"""A view of walls from straight in front, as an architect draws them."""

from dataclasses import dataclass

from ..util.arrays import Boxes, Floats


@dataclass(frozen=True, eq=False)
class Elevation:
    """What such a view must hold, in upright metres."""

    #: A point on the largest of its walls.
    origin: Floats
    #: Rows: right, up, and towards the viewer.
    axes: Floats
    #: The rectangle around its walls, to the right of the origin and above it.
    box: Boxes
    #: Whatever stands further than this in front of the origin is in the way, and is cut off.
    clearance: float
    #: How far behind the origin its walls reach.
    depth: float = 0
