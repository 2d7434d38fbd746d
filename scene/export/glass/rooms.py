"""Paints the rooms that seem to lie behind the glass: a few walls, a lamp, furniture, and curtains or a blind.

A pane gives a room no more than a few pixels, so these are shapes and gradients. Every place is a share of the pane's
width and height from its bottom left, and every brightness is sRGB from 0 to 1.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from ....core.util.arrays import Bools, Floats

HOMES = range(12)
OFFICES = range(12, 16)
#: A room is painted this many pixels wide and high, and then shrunk.
_SIDE = 64
_X, _Y = np.meshgrid(*[(np.arange(_SIDE) + 0.5) / _SIDE] * 2)
#: By day, the darkest and the brightest part of a room multiply the colour of the glass by these.
_DAYLIGHT_RANGE = (0.62, 1.2)
#: The colour of curtains behind glass by day, and how much of the glass's own they hide.
_CLOTH = np.array([0.66, 0.64, 0.59])
_CLOTH_OPACITY = 0.7
#: Curtains are at most this much brighter than their glass, or they would glare on a facade in the shade.
_CLOTH_CONTRAST = 0.3


@dataclass(frozen=True)
class Room:
    """A room as the street sees it. Both pictures are (side, side, 1), bottom row first."""

    #: Its brightness under a white lamp.
    lit: Floats
    #: How much of each pixel is curtain or blind, which daylight falls on.
    cloth: Floats

    def by_day(self, glass_colours: Floats) -> Floats:
        """Returns it behind glass of each of (n, 3) colours, as (n, side, side, 3)."""
        darkest, brightest = _DAYLIGHT_RANGE
        behind_glass = glass_colours[:, None, None] * (darkest + (brightest - darkest) * self.lit)
        opacity = _CLOTH_OPACITY * self.cloth
        dimming = ((glass_colours.mean(axis=1) + _CLOTH_CONTRAST) / _CLOTH.mean()).clip(max=1)
        cloth = np.outer(dimming, _CLOTH)[:, None, None]
        return (behind_glass * (1 - opacity) + cloth * opacity).clip(0, 1)


def shrunk(picture: Floats, side: int) -> Floats:
    """Returns a square (height, width, channels) picture with `side` pixels a side, which must divide its own."""
    factor = len(picture) // side
    return picture.reshape(side, factor, side, factor, -1).mean(axis=(1, 3))


@cache
def room(number: int, side: int) -> Room:
    """Returns one of `HOMES` or `OFFICES`. `side` is a power of two, and at most 64."""
    rng = np.random.default_rng(number)
    if number in OFFICES:
        interior = _office(rng)
        cloth = np.zeros_like(interior)
    else:
        interior = _home(rng)
        cloth = _hangings(rng, number)
    # The lamp shines through cloth, most of all where it is thin.
    lit = np.where(cloth > 0, 0.95 - 0.3 * cloth + 0.12 * (_Y - 0.5), interior).clip(0, 1)
    return Room(lit=shrunk(lit[..., None], side), cloth=shrunk(cloth[..., None], side))


def _within(left: float, bottom: float, right: float, top: float) -> Bools:
    return (left < _X) & (right > _X) & (bottom < _Y) & (top > _Y)


def _glow(x: float, y: float, radius: float) -> Floats:
    return np.exp(-((_X - x) ** 2 + (_Y - y) ** 2) / radius**2)


def _home(rng: Generator) -> Floats:
    """Paints a back wall between two side walls, under a ceiling with a lamp."""
    left = rng.uniform(0.08, 0.3)
    right = rng.uniform(0.7, 0.92)
    ceiling = rng.uniform(0.62, 0.76)
    # How far towards the window each pixel lies, on a side wall and on the ceiling.
    along_side = np.maximum((left - _X) / left, (_X - right) / (1 - right))
    along_ceiling = (_Y - ceiling) / (1 - ceiling)
    picture = 0.55 + 0.3 * _Y
    picture[along_side > 0] *= 0.84
    picture[along_ceiling > np.maximum(along_side, 0)] = 0.86

    x = rng.uniform(left, right - 0.25)
    picture[_within(x, 0.34, x + rng.uniform(0.12, 0.25), 0.52)] *= 0.72
    for _ in range(2):
        x = rng.uniform(-0.1, 0.8)
        picture[_within(x, 0, x + rng.uniform(0.2, 0.4), rng.uniform(0.1, 0.28))] = rng.uniform(0.28, 0.42)
    lamp = rng.uniform(0.35, 0.65)
    return picture + 0.2 * _glow(lamp, ceiling + 0.06, 0.35) + 0.4 * _glow(lamp, ceiling + 0.06, 0.07)


def _office(rng: Generator) -> Floats:
    """Paints rows of ceiling lights above desks, between two floor slabs. It goes on in the panes beside it."""
    picture = 0.55 + 0.3 * _Y
    for height, half_width in ((0.82, 0.3), (0.7, 0.2)):
        picture[_within(0.5 - half_width, height - 0.025, 0.5 + half_width, height + 0.025)] = 1
    x = rng.uniform(0, 0.6)
    picture[_within(x, 0, x + rng.uniform(0.3, 0.6), rng.uniform(0.26, 0.38))] = 0.42
    picture[~_within(0, 0.13, 1, 0.94)] = 0.12
    return picture


def _hangings(rng: Generator, number: int) -> Floats:
    """Returns how thick the cloth before each pixel is. Of three homes, one has curtains and one a blind."""
    folds = 0.8 + 0.2 * np.sin(2 * np.pi * 7 * _X)
    curtains = folds * ((rng.uniform(0.14, 0.3) > _X) | (rng.uniform(0.7, 0.86) < _X))
    blind = 0.85 * (rng.uniform(0.45, 0.8) < _Y)
    return (np.zeros_like(folds), curtains, blind)[number % 3]
