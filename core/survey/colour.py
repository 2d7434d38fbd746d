"""A wall's colour: the mean of what is not window, named as one of the survey paper's six."""

import base64
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np

from ..formats.pictures import encode_jpeg
from ..util.arrays import Bools, Floats, Pixels

REFERENCES = {
    "black": (0, 0, 0),
    "maroon": (90, 0, 0),
    "silver": (192, 192, 192),
    "orange": (255, 127, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
}
#: A wall that is darker than a lit one by more than this factor is dark paint, not shade.
DEEPEST_SHADE = 4.5
#: How far two walls' shares of red, green and blue may differ, and how much bluer the sky's light may make one.
SAME_PAINT, SKYLIGHT = 0.045, 0.13
_BLUER = np.array([-1, 0, 1]) / np.sqrt(2)
THUMBNAIL = 160


def nearest_colour(rgb: Floats, names: Iterable[str] = REFERENCES) -> str:
    def redmean(name: str) -> float:
        red = (rgb[0] + REFERENCES[name][0]) / 2
        return float((rgb - REFERENCES[name]) ** 2 @ (2 + red / 256, 4, 2 + (255 - red) / 256))

    return min(names, key=redmean)


def _has_hue(rgb: Floats) -> bool:
    chroma = np.ptp(rgb)
    return bool(chroma > 12 and chroma > (0.4 if rgb.argmax() == 2 else 0.2) * rgb.max())


def _in_the_light(rgb: Floats, walls: Floats) -> Floats:
    """As bright as the best lit of the building's walls that seem to have the same paint."""
    change = (rgb + 1) / (rgb + 1).sum() - (walls + 1) / (walls + 1).sum(axis=1, keepdims=True)
    change -= (change @ _BLUER).clip(0, SKYLIGHT)[:, None] * _BLUER
    gains = (walls.sum(axis=1) + 1) / (rgb.sum() + 1)
    alike = (np.linalg.norm(change, axis=1) < SAME_PAINT) & (gains < DEEPEST_SHADE)
    return (rgb * gains[alike].max(initial=1)).clip(0, 255)


def colour_figures(means: Sequence[Floats], *, as_the_paper: bool) -> list[dict[str, Any]]:
    """The colour fields of one building's facades."""
    figures, walls = [], np.array(means)
    for rgb in walls:
        lit = rgb if as_the_paper else _in_the_light(rgb, walls)
        name = nearest_colour(lit, REFERENCES if as_the_paper or _has_hue(lit) else ("black", "silver"))
        figures.append({"wall_colour": name, "wall_rgb": "#" + rgb.round().astype(np.uint8).tobytes().hex()})
    return figures


def wall_mean(rgb: Pixels, on_wall: Bools, outlines: Sequence[Floats]) -> Floats:
    """`outlines` are in pixels. A facade that is all glass has the colour of its glass."""
    glass = np.zeros(on_wall.shape, np.uint8)
    for outline in outlines:
        cv2.fillConvexPoly(glass, np.round((outline - 0.5) * 16).astype(np.int32), (1,), shift=4)
    bare = on_wall & (glass == 0)
    mask = bare if bare.sum() > 0.03 * on_wall.sum() else on_wall
    return np.array(cv2.mean(np.ascontiguousarray(rgb[..., :3]), mask.view(np.uint8))[:3])


def thumbnail(rgb: Pixels) -> str:
    size = np.maximum(np.array(rgb.shape[1::-1]) * min(THUMBNAIL / max(rgb.shape[:2]), 1), 1).astype(int)
    return base64.b64encode(encode_jpeg(cv2.resize(rgb[..., :3], size.tolist(), interpolation=cv2.INTER_AREA))).decode()
