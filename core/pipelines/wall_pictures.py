"""Renders a part of a wall for detection, and converts between its pixels and the wall's metres."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from ..detection.wall_picture import Repeats, WallPicture
from ..geometry.rectify import rectify
from ..geometry.repeats import Pattern
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface, affine_maps
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints, Pixels

#: Pixels count down from a picture's top, and metres up from a wall's bottom.
_PIXELS_PER_METRE = np.array([1, -1]) * PIXELS_PER_METRE


@dataclass(frozen=True)
class WallView:
    """An upright rectangle of a wall, at `PIXELS_PER_METRE`."""

    surface: Surface
    #: Its top left corner, in the wall's metres.
    corner: Floats
    #: Its width and its height, in pixels.
    size: Ints

    @staticmethod
    def whole(surface: Surface) -> "WallView":
        """Returns the view of a whole wall, whose bottom left corner is the wall's origin."""
        size = np.ceil(surface.wall.size * PIXELS_PER_METRE - 1e-3).astype(int)
        return WallView(surface, corner=np.array([0, size[1] / PIXELS_PER_METRE]), size=size)

    @staticmethod
    def around(surface: Surface, middle: Floats, side: int) -> "WallView":
        """Returns a square view of `side` pixels around a point in the wall's metres."""
        return WallView(surface, corner=middle - side / 2 / _PIXELS_PER_METRE, size=np.full(2, side))

    def to_pixels(self, metres: Floats) -> Floats:
        """Converts (..., 2) points on the wall into the view's pixels."""
        return (metres - self.corner) * _PIXELS_PER_METRE

    def to_metres(self, pixels: Floats) -> Floats:
        """Converts (..., 2) points in the view's pixels into the wall's metres."""
        return pixels / _PIXELS_PER_METRE + self.corner

    def render(self, box: Boxes, width: int, height: int) -> Pixels:
        """Renders the part inside a box of the view's pixels, at any size."""
        return rectify(self.surface, bx.bounds(self.to_metres(bx.corners(box))), width, height)

    def picture(
        self, building: Hashable = None, elevation: float = 0, patterns: Mapping[Pattern, Ints] | None = None
    ) -> WallPicture:
        """Renders the whole view. The arguments are those of `WallPicture`, and the wall's part of `find_patterns`."""
        width, height = self.size.tolist()
        return WallPicture(
            pixels=self.render(np.array([0.0, 0, width, height]), width, height),
            density=self.surface.density,
            building=building,
            elevation=elevation,
            render=self.render,
            repeats=self._repeats(patterns) if patterns else None,
        )

    def _repeats(self, patterns: Mapping[Pattern, Ints]) -> Repeats:
        triangles = self.to_pixels(self.surface.flat)
        return Repeats(triangles=triangles, to_uv=affine_maps(triangles, self.surface.uvs), faces=patterns)
