"""Names for the colours of walls: a planner's palette, and the survey paper's six."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..util.arrays import Floats

#: The survey paper's colours, in RGB.
REFERENCES = {
    "black": (0, 0, 0),
    "maroon": (90, 0, 0),
    "silver": (192, 192, 192),
    "orange": (255, 127, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
}
#: Light changes a wall's lightness more than its hue, so lightness counts only this much in naming it.
LIGHTNESS_WEIGHT = 0.6


@dataclass(frozen=True)
class NamedColour:
    """One entry of the palette."""

    #: Walls that have this name, as "rrggbb" with spaces between.
    samples: str
    #: Those of `REFERENCES` that it may count as. By distance alone, mid grey and dark green would be maroon.
    paper_names: tuple[str, ...]


PALETTE = {
    "white": NamedColour("f5f5f3 e4e3df e0e3e8", ("silver",)),
    "cream": NamedColour("f0e8d0 e4d8be eadcb0 d7cfbb", ("silver",)),
    "beige": NamedColour("c8b59b b09e88 c8aa82 c0b0a0", ("silver",)),
    "grey": NamedColour("c6c6c3 b4b4b4 969696 787878 a6a29a 8e969e b4bac2", ("silver",)),
    "dark grey": NamedColour("505050 484e56 56524c", ("black",)),
    "black": NamedColour("000000 202022", ("black",)),
    "yellow": NamedColour("e6c864 e1c882 c8a03c f0dc28", ("orange",)),
    "orange": NamedColour("ff7f00 e69650 d27d37", ("orange",)),
    "pink": NamedColour("e6b9b4 d7a5a0 e1b49b", ("silver", "orange")),
    "brick red": NamedColour("9b5541 b4735a 783228 5a0000 aa7d6e b48c7d 78463c b4553c", ("maroon",)),
    "red": NamedColour("dc1e1e be2832", ("maroon", "orange")),
    "brown": NamedColour("785a41 50382a 8c6e50 6e5a4b", ("maroon",)),
    "green": NamedColour("00ff00 508c50 aac3a0 2d553c 6e9682", ("green",)),
    "blue": NamedColour("0000ff 3c64aa 96b9dc 284664 5a82a5 326e82", ("blue",)),
}


def to_lab(rgb: Floats) -> Floats:
    """Converts (n, 3) colours in 0..255 to CIELAB."""
    return cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0].astype(float)


def palette_name(rgb: Floats) -> str:
    """Returns the name in `PALETTE` that has the nearest sample."""

    def distance(name: str) -> float:
        samples = np.frombuffer(bytes.fromhex(PALETTE[name].samples), np.uint8).reshape(-1, 3)
        differences = to_lab(samples.astype(float)) - to_lab(rgb[None])
        return float(np.linalg.norm(differences * (LIGHTNESS_WEIGHT, 1, 1), axis=1).min())

    return min(PALETTE, key=distance)


def nearest_reference(rgb: Floats, names: Iterable[str] = REFERENCES) -> str:
    """Returns the nearest of some of the survey paper's colours."""
    return min(names, key=lambda name: _squared_redmean_distance(rgb, np.array(REFERENCES[name], dtype=float)))


def _squared_redmean_distance(first: Floats, second: Floats) -> float:
    """Returns how unlike two colours look, by the survey paper's "redmean" formula."""
    mean_red = (first[0] + second[0]) / 2
    channel_weights = np.array([2 + mean_red / 256, 4, 2 + (255 - mean_red) / 256])
    return float((first - second) ** 2 @ channel_weights)
