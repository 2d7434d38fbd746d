"""Takes the haze, the cast and the shade of an aerial photograph out of a wall's colour. Colours are RGB in 0..255."""

from collections.abc import Sequence

import numpy as np

from ..util.arrays import Floats, Pixels

#: The darkest and the brightest pixels are this share of a wall's.
EXTREME_SHARE = 0.005
#: Haze is what lifts black. It is blue by this many levels, no brighter than the second figure, and darker than this
#: share of the wall. Anything else is the wall's own darkest paint.
LEAST_HAZE_BLUE = 12
BRIGHTEST_HAZE = 60
HAZE_SHARE_OF_WALL = 0.8
#: Highlights show the colour of the light if they are this bright, and no channel is under this share of another.
DIMMEST_WHITE = 200
STRONGEST_CAST = 0.85
#: They must also be this many times as bright as the walls, or they are only the paint. Under haze less will do,
#: since the picture is then known to be taken from the air. Those that burn out there always count.
WHITE_OVER_WALL = 1.25
WHITE_OVER_HAZY_WALL = 1.05
BURNT_OUT = 235
#: Highlights are partly the paint itself, so only this share of their cast is the light's.
CAST_BELIEVED = 0.7
#: Under haze, a wall's blue exceeds its red by the first share of its level in the sun, and by the second in shade.
BLUENESS_IN_SUN = -0.12
BLUENESS_IN_SHADE = 0.3
#: A wall in shade is darker than the first level, and one above the second is in the sun, whatever its hue.
SHADE_LEVELS = (110, 160)
#: Without haze, a wall under the first level is in shade if not even its frames reach the second.
DARK_WALL = 55
DIM_HIGHLIGHTS = 130
#: The sun would make a shaded wall this many times as bright, up to the level that follows.
SUNLIGHT = 2.2
BRIGHTEST_GUESS = 205
#: Little of a colour shows in shade, and the noise is magnified with it, so only this share of its hue is believed.
#: Green and blue are believed less, since trees and the sky cast them on any wall.
WARM_HUE_BELIEVED = 0.7
COOL_HUE_BELIEVED = 0.25


def _extreme(pixels: Pixels, *, brightest: bool) -> Floats:
    """Returns the mean of the darkest or the brightest of (n, 3) pixels."""
    levels = pixels.sum(axis=1, dtype=np.int32) * (-1 if brightest else 1)
    count = int(len(pixels) * EXTREME_SHARE)
    return pixels[np.argpartition(levels, count)[: count + 1]].mean(axis=0)


def haze_of(pixels: Pixels, wall: Floats) -> Floats:
    """Returns the colour that haze gives to black among (n, 3) pixels around a wall. It is black if there is none."""
    if not len(pixels):
        return np.zeros(3)
    darkest = _extreme(pixels, brightest=False)
    red, green, blue = darkest
    is_blue = min(green, blue) > red and blue - red > LEAST_HAZE_BLUE
    is_dark = darkest.mean() < min(BRIGHTEST_HAZE, HAZE_SHARE_OF_WALL * wall.mean())
    if not (is_blue and is_dark):
        return np.zeros(3)
    # Haze lies between red and blue. More green than that comes from trees.
    return np.minimum([red, min(green, (red + blue) / 2), blue], wall)


def white_of(pixels: Pixels, walls: Sequence[Floats], *, is_hazy: bool) -> Floats:
    """Returns the colour that the light gives to white among a building's (n, 3) pixels, with 255 in one channel."""
    brightest = _extreme(pixels, brightest=True)
    wall_level = max(wall.mean() for wall in walls)
    least_level = min(WHITE_OVER_HAZY_WALL * wall_level, BURNT_OUT) if is_hazy else WHITE_OVER_WALL * wall_level
    if brightest.mean() < max(least_level, DIMMEST_WHITE) or brightest.min() < STRONGEST_CAST * brightest.max():
        return np.full(3, 255.0)
    return 255 * (brightest / brightest.max()) ** CAST_BELIEVED


def without_cast(rgb: Floats, haze: Floats, white: Floats) -> Floats:
    """Returns a colour under levels that make the haze black and the highlights white."""
    return ((rgb - haze) * 255 / (white - haze)).clip(0, 255)


def shade_of(photographed: Floats, pixels: Pixels, *, is_hazy: bool) -> float:
    """Returns how far a wall is lit by the sky alone, from 0 to 1, given its colour and its (n, 3) pixels."""
    if not is_hazy:
        is_dark = photographed.max() < DARK_WALL and _extreme(pixels, brightest=True).mean() < DIM_HIGHLIGHTS
        return float(is_dark)
    red, _, blue = photographed
    blueness = (blue - red) / (photographed.mean() + 1)
    by_hue = np.interp(blueness, [BLUENESS_IN_SUN, BLUENESS_IN_SHADE], [0, 1])
    return float(by_hue * np.interp(photographed.mean(), SHADE_LEVELS, [1, 0]))


def in_sunlight(rgb: Floats, level: float, shade: float) -> Floats:
    """Guesses the sunlit colour of paint.

    Args:
        rgb: Its colour without haze and cast.
        level: Its mean level as it was photographed.
        shade: As `shade_of` gives it.
    """
    hue = (rgb + 1) / (rgb.mean() + 1) - 1
    believed = WARM_HUE_BELIEVED if hue.argmax() == 0 else COOL_HUE_BELIEVED
    lit = (level + 1) * SUNLIGHT**shade * (1 + hue * believed**shade) - 1
    brightest = np.clip(rgb.max(), BRIGHTEST_GUESS if shade else 255, 255)
    return lit.clip(0) * min(brightest / max(lit.max(), 1), 1)
