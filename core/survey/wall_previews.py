"""A small picture of a wall, and whether its texture is good enough to show a window."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.rectify import rectify_wall
from ..geometry.surface import Surface
from ..util.arrays import Bools, Floats, Pixels
from .thumbnails import THUMBNAIL_SIDE

#: Pixels a metre. Below the first, windows run into the wall's colour; above the second, nothing is gained.
COARSEST_SCALE = 4
FINEST_SCALE = 14
#: A picture has grain if neighbouring pixels differ at this percentile. Those of a drawing are mostly equal.
GRAIN_PERCENTILE = 60

#: Texels a metre, in the most blurred direction, that an ordinary window needs in order to show.
READABLE_DENSITY = 2.0
#: A wall is black if nearly all of it is at most this bright, and burnt out if nearly all is at least this bright.
BLACK_LEVEL = 14
BURNT_OUT_LEVEL = 252
#: A wall is a plain fill if nearly all of it lies within this many levels of brightness.
FILL_RANGE = 1
#: Below this many texels a metre, a JPEG's blocks carry the neighbouring texture far into a fill.
COARSE_DENSITY = 5.0
#: Such a wall is a fill if most of it lies within fewer levels than this.
COARSE_FILL_RANGE = 3
#: The percentiles that bound "nearly all" and "most" of a wall.
NEARLY_ALL = (1, 99)
MOST = (10, 90)


@dataclass(frozen=True)
class WallPreview:
    """A wall, rectified at about the size of a thumbnail."""

    #: RGBA.
    picture: Pixels
    #: Which of its pixels show a part of the wall that faces the open air.
    on_wall: Bools
    pixels_per_metre: float
    #: Whether it has the noise of a photograph.
    has_grain: bool

    def to_pixels(self, points: Floats) -> Floats:
        """Returns where (n, 2) points on the wall, in metres, lie in the picture."""
        return wall_to_pixels(points, self.pixels_per_metre, len(self.picture))


def wall_to_pixels(points: Floats, pixels_per_metre: float, picture_height: int) -> Floats:
    """Turns (n, 2) metres from a wall's bottom left corner into pixels from its rectified picture's top left."""
    x, y = points.T * pixels_per_metre
    return np.column_stack([x, picture_height - y])


def preview_wall(surface: Surface, is_open: Bools) -> WallPreview:
    """Rectifies a wall. `is_open` is a coarse picture of where it faces the open air, top row first."""
    scale = float(np.clip(THUMBNAIL_SIDE / surface.wall.size.max(), COARSEST_SCALE, FINEST_SCALE))
    picture = rectify_wall(surface, scale)
    is_open_pixel = cv2.resize(is_open.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    on_wall = (picture[..., 3] > 0) & is_open_pixel
    return WallPreview(picture=picture, on_wall=on_wall, pixels_per_metre=scale, has_grain=_has_grain(picture, on_wall))


def _has_grain(picture: Pixels, on_wall: Bools) -> bool:
    """Returns whether the wall's pixels typically differ from their neighbours to the right."""
    green = picture[..., 1].astype(np.int16)
    are_both_on_wall = on_wall[:, 1:] & on_wall[:, :-1]
    differences = abs(np.diff(green, axis=1))[are_both_on_wall]
    return len(differences) > 0 and bool(np.percentile(differences, GRAIN_PERCENTILE) > 0)


def is_readable(surface: Surface, preview: WallPreview, *, is_photographed: bool) -> bool:
    """Returns whether a window would have shown on a wall, so that one without any is really blind.

    Makers of city models fill in the walls that no camera saw. So a plain wall is unreadable if its building
    `is_photographed`, and blind if the building is drawn.
    """
    if not preview.on_wall.any():
        return False
    if np.average(surface.densities[:, 1], weights=surface.areas) < READABLE_DENSITY:
        return False
    brightness = preview.picture[preview.on_wall, :3].mean(axis=1)
    darkest, brightest, dark, bright = np.percentile(brightness, NEARLY_ALL + MOST)
    if brightest <= BLACK_LEVEL or darkest >= BURNT_OUT_LEVEL:
        return False
    is_even = brightest - darkest <= FILL_RANGE
    is_nearly_even = surface.density < COARSE_DENSITY and bright - dark < COARSE_FILL_RANGE
    return not (is_photographed and (is_even or is_nearly_even))
