"""Reads from a window type's pictures how it is built: where its bars run, and what colour it has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....core.util.arrays import Floats

#: Samples along each side of a picture that is read.
PICTURE_SIDE = 64
#: Metres to either side of a line at which it is compared with the glass: for sharp pictures, and for blurred ones.
_REACHES = (0.08, 0.18)
#: A bar differs from the glass on both its sides by this much (sRGB, 0..1), along half of its length or more.
_LEAST_CONTRAST = 0.035
#: A line with less than this share of the clearest bar's contrast is a fold of a curtain, or a reflection.
_SHARE_OF_CLEAREST = 0.4
#: Metres. No pane is narrower, so a line nearer to the edge is the frame itself.
_NARROWEST_PANE = 0.27
#: Bars within this many metres of an even division are put on it.
_EVEN_WITHIN = 0.08
#: Metres from the edge within which the frame shows, however the outline missed it.
_RIM = 0.1
#: Blur mixes a thin frame with the glass. Its colour is moved away from the glass's by this factor at most.
_MOST_SHARPENING = 2.0
#: Brightness by which a frame that is not blurred differs from its glass.
_SHARP_CONTRAST = 0.45
#: A frame that differs from its glass by less than the first of these is lost in the blur. It gets the second.
_INVISIBLE_CONTRAST = 0.08
_ASSUMED_CONTRAST = 0.2
#: Stone is this much brighter than its wall, and has this share of the wall's hue. A fixed colour would glare on a
#: facade that was photographed in the shade.
_STONE_BRIGHTENING = 0.13
_STONE_HUE = 0.3
#: No paint is darker or brighter.
_PAINT_RANGE = (0.08, 0.92)


@dataclass(frozen=True)
class Style:
    """The look of one type of window, door or balcony. Colours are sRGB in 0..1."""

    #: Where the upright bars and the level ones lie, as shares of the width and the height from the bottom left.
    mullions: tuple[float, ...]
    transoms: tuple[float, ...]
    frame_colour: Floats
    #: The colour of most of it: a window's glass, a door's leaf, or a balcony's parapet.
    main_colour: Floats


def read_style(pictures: Sequence[Floats], size: Floats) -> Style:
    """Returns the style that the pictures of one type have in common.

    Args:
        pictures: Each is (PICTURE_SIDE, PICTURE_SIDE, 3), bottom row first.
        size: The type's width and height in metres.
    """
    width, height = size.tolist()
    # Blinds and reflections differ from window to window, and the bars do not.
    typical = np.median(pictures, axis=0)
    grey = typical.mean(axis=2)
    # Bars are all brighter than the glass, or all darker. Between two bright ones, the glass is a dark line.
    sign = _bar_sign(grey, width, height)
    upright = _line_contrasts(sign * grey, width)
    level = _line_contrasts(sign * grey.T, height)
    least = max(_LEAST_CONTRAST, _SHARE_OF_CLEAREST * max(upright.max(), level.max()))
    columns = _peaks(upright, width, least)
    rows = _peaks(level, height, least)

    main_colour = np.median(typical.reshape(-1, 3), axis=0)
    on_bars = np.concatenate([typical[:, columns].reshape(-1, 3), typical[rows].reshape(-1, 3)])
    seen_colour = np.median(on_bars, axis=0) if len(on_bars) else _rim_colour(typical, size)
    return Style(
        mullions=_shares(columns, width),
        transoms=_shares(rows, height),
        frame_colour=_sharpened(seen_colour, main_colour),
        main_colour=main_colour,
    )


def stone_for(wall_colours: Sequence[Floats]) -> Floats:
    """Returns a colour for the sills on a wall of about these colours."""
    wall = np.median(wall_colours, axis=0) if wall_colours else np.full(3, 0.5)
    stone: Floats = wall.mean() + _STONE_HUE * (wall - wall.mean()) + _STONE_BRIGHTENING
    return stone.clip(*_PAINT_RANGE)


def _bar_sign(grey: Floats, width: float, height: float) -> int:
    """Returns 1 if the clearest line is a bright one, and -1 if it is dark."""

    def clearest(picture: Floats) -> float:
        return float(max(_line_contrasts(picture, width).max(), _line_contrasts(picture.T, height).max()))

    return 1 if clearest(grey) >= clearest(-grey) else -1


def _line_contrasts(grey: Floats, width: float) -> Floats:
    """Returns by how much each column is brighter than those to both its sides. It is 0 near the picture's edges."""
    columns = np.arange(PICTURE_SIDE)
    contrasts = np.zeros(PICTURE_SIDE)
    for reach in _REACHES:
        step = max(round(reach / width * PICTURE_SIDE), 1)
        left = grey[:, (columns - step).clip(min=0)]
        right = grey[:, (columns + step).clip(max=PICTURE_SIDE - 1)]
        contrasts += np.median(grey - np.maximum(left, right), axis=0).clip(min=0) / len(_REACHES)
    metres = (columns + 0.5) / PICTURE_SIDE * width
    return np.where(np.minimum(metres, width - metres) >= _NARROWEST_PANE, contrasts, 0)


def _peaks(contrasts: Floats, width: float, least: float) -> list[int]:
    """Returns the columns that hold a bar, from left to right. Of two that are too close, the clearer one stays."""
    spacing = _NARROWEST_PANE / width * PICTURE_SIDE
    peaks: list[int] = []
    for column in np.argsort(-contrasts, kind="stable").tolist():
        if contrasts[column] >= least and all(abs(column - other) >= spacing for other in peaks):
            peaks.append(column)
    return sorted(peaks)


def _shares(columns: Sequence[int], width: float) -> tuple[float, ...]:
    """Returns columns as shares of the width, evenly spaced if they nearly are."""
    seen = (np.array(columns) + 0.5) / PICTURE_SIDE
    even = np.linspace(0, 1, len(columns) + 2)[1:-1]
    is_even = (abs(seen - even) * width < _EVEN_WITHIN).all()
    return tuple((even if is_even else seen).tolist())


def _rim_colour(picture: Floats, size: Floats) -> Floats:
    """Returns the colour along a picture's two upright edges, which no lintel shades and no sill hides."""
    count = min(max(round(_RIM / size[0] * PICTURE_SIDE), 1), PICTURE_SIDE // 2)
    return np.median(np.concatenate([picture[:, :count], picture[:, -count:]]).reshape(-1, 3), axis=0)


def _sharpened(seen_colour: Floats, glass_colour: Floats) -> Floats:
    """Returns the colour that a frame had before a photograph's blur mixed it with the glass."""
    contrast = float(seen_colour.mean() - glass_colour.mean())
    if abs(contrast) < _INVISIBLE_CONTRAST:
        return (glass_colour + _ASSUMED_CONTRAST).clip(*_PAINT_RANGE)
    factor = np.clip(_SHARP_CONTRAST / abs(contrast), 1, _MOST_SHARPENING)
    return (seen_colour + (factor - 1) * contrast).clip(*_PAINT_RANGE)
