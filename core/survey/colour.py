"""A wall's colour: the mean of what is not window, named as one of the survey paper's six."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from ..util.arrays import Bools, Floats, Pixels

#: The survey paper's colours, in RGB.
REFERENCES = {
    "black": (0, 0, 0),
    "maroon": (90, 0, 0),
    "silver": (192, 192, 192),
    "orange": (255, 127, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
}
#: The only names for a wall without hue. By distance alone, mid grey would be maroon.
GREYS = ("black", "silver")
#: A colour has a hue if its channels differ by more than this many levels, which JPEG noise does not reach,
LEAST_CHROMA = 12
#: and by more than this share of the brightest one.
LEAST_SATURATION = 0.2
#: Blue needs a larger share, since the sky tints every shaded wall.
LEAST_SATURATION_OF_BLUE = 0.4
#: A wall that is darker than a lit one by more than this factor is dark paint, not shade.
DEEPEST_SHADE = 4.5
#: How far two walls' chromaticities (their shares of red, green and blue) may differ for one paint.
SAME_PAINT = 0.045
#: How far the sky's light may move a shaded wall's chromaticity towards blue.
SKYLIGHT = 0.13
TOWARDS_BLUE = np.array([-1, 0, 1]) / np.sqrt(2)
#: With less bare wall than this share, a facade is all glass, and what is left is the edges of its panes.
LEAST_BARE_SHARE = 0.03
#: OpenCV takes a polygon's corners as fixed-point numbers with this many binary places.
SUBPIXEL_BITS = 4


def mean_wall_colour(picture: Pixels, on_wall: Bools, windows: Sequence[Floats]) -> Floats:
    """Returns the mean RGB of a wall without its windows. A facade that is all glass has the colour of its glass.

    Args:
        picture: RGB or RGBA.
        on_wall: Which of its pixels show the wall.
        windows: Each window's (n, 2) outline, in pixels.
    """
    glass = np.zeros(on_wall.shape, np.uint8)
    for outline in windows:
        # OpenCV counts from the centre of the first pixel, and outlines from its corner.
        corners = np.round((outline - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.fillConvexPoly(glass, corners, (1,), shift=SUBPIXEL_BITS)
    bare = on_wall & (glass == 0)
    mask = bare if bare.sum() > LEAST_BARE_SHARE * on_wall.sum() else on_wall
    return np.array(cv2.mean(np.ascontiguousarray(picture[..., :3]), mask.view(np.uint8))[:3])


def as_hex(rgb: Floats) -> str:
    """Returns a colour as "#rrggbb"."""
    return "#" + rgb.round().astype(np.uint8).tobytes().hex()


def name_colour(rgb: Floats, building_colours: Floats, *, as_the_paper: bool) -> str:
    """Returns the name among `REFERENCES` for a wall's mean colour.

    Args:
        rgb: The wall's mean colour.
        building_colours: (n, 3) mean colours of all its building's walls, which tell shade from dark paint.
        as_the_paper: Whether to name the colour just as it was measured.
    """
    if as_the_paper:
        return _nearest_reference(rgb, REFERENCES)
    lit = _without_shade(rgb, building_colours)
    return _nearest_reference(lit, REFERENCES if _has_hue(lit) else GREYS)


def _nearest_reference(rgb: Floats, names: Iterable[str]) -> str:
    return min(names, key=lambda name: _squared_redmean_distance(rgb, np.array(REFERENCES[name], dtype=float)))


def _squared_redmean_distance(first: Floats, second: Floats) -> float:
    """Returns how unlike two colours look, by the survey paper's "redmean" formula."""
    mean_red = (first[0] + second[0]) / 2
    channel_weights = np.array([2 + mean_red / 256, 4, 2 + (255 - mean_red) / 256])
    return float((first - second) ** 2 @ channel_weights)


def _has_hue(rgb: Floats) -> bool:
    """Returns whether a colour is more than a tinted grey."""
    chroma = np.ptp(rgb)
    _red, _green, blue = rgb
    is_bluish = blue > rgb[:2].max()
    least_saturation = LEAST_SATURATION_OF_BLUE if is_bluish else LEAST_SATURATION
    return bool(chroma > LEAST_CHROMA and chroma > least_saturation * rgb.max())


def _chromaticity(rgb: Floats) -> Floats:
    """Returns the shares of red, green and blue in (..., 3) colours. Black counts as grey."""
    return (rgb + 1) / (rgb + 1).sum(axis=-1, keepdims=True)


def _without_shade(rgb: Floats, building_colours: Floats) -> Floats:
    """Returns a colour made as bright as the best lit of the building's walls that seem to have the same paint."""
    differences = _chromaticity(rgb) - _chromaticity(building_colours)
    skylight = (differences @ TOWARDS_BLUE).clip(0, SKYLIGHT)
    paint_differences = np.linalg.norm(differences - skylight[:, None] * TOWARDS_BLUE, axis=1)
    gains = (building_colours.sum(axis=1) + 1) / (rgb.sum() + 1)
    has_same_paint = (paint_differences < SAME_PAINT) & (gains < DEEPEST_SHADE)
    return (rgb * gains[has_same_paint].max(initial=1)).clip(0, 255)
