"""The layout of a synthetic facade: its floors, and the run of bays that repeats along each."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats
from .painting import chance, pick

#: Metres of wall that stay above and below the openings of a floor.
SLAB = 0.7


@dataclass(frozen=True)
class _Family:
    """A family of windows, by the ranges in metres of their width, their height and the pier beside them."""

    width: tuple[float, float]
    height: tuple[float, float]
    pier: tuple[float, float]


#: Each with its share of all bays.
_FAMILIES = {
    _Family(width=(0.8, 1.8), height=(1.4, 2.8), pier=(0.5, 2.4)): 0.25,  # tall
    _Family(width=(1.0, 2.2), height=(1.0, 1.8), pier=(0.4, 2.6)): 0.22,  # square
    _Family(width=(2.0, 3.8), height=(0.9, 2.4), pier=(0.3, 2.0)): 0.17,  # wide
    _Family(width=(3.6, 8.0), height=(0.8, 2.6), pier=(0.35, 1.5)): 0.12,  # band
    _Family(width=(0.5, 1.0), height=(0.5, 1.2), pier=(0.5, 2.8)): 0.10,  # tiny
    _Family(width=(0.9, 2.6), height=(1.5, 2.7), pier=(0.28, 0.6)): 0.11,  # grid
    _Family(width=(0.45, 0.8), height=(1.5, 2.7), pier=(0.4, 2.0)): 0.03,  # slit
}
#: For the floors of halls, churches and lobbies.
_HALL_FAMILIES = {
    _Family(width=(1.2, 3.2), height=(3.2, 7.5), pier=(0.6, 3.0)): 0.55,
    _Family(width=(3.2, 10.0), height=(3.0, 7.5), pier=(0.6, 2.5)): 0.45,
}
#: A floor that is higher than this many metres is a hall's.
HALL_HEIGHT = 5


@dataclass(frozen=True)
class Bay:
    """One column of a facade. Lengths are in metres."""

    #: A window's shape, or "loggia", "panel", "louvre" or "blank".
    content: str
    width: float
    height: float
    #: The wall to its right.
    pier: float
    #: From the top of the floor down to the opening.
    drop: float


@dataclass(frozen=True)
class Grid:
    """Where a facade's floors and bays lie, in metres from its top left. They run on beyond its edges."""

    floor_height: float
    floor_tops: Floats
    #: Each bay with its left edge.
    columns: list[tuple[float, Bay]]


def _random_bay(rng: Generator, content: str, floor_height: float, drop: float) -> Bay:
    if content == "loggia":
        return Bay(content, width=rng.uniform(2, 4.5), height=floor_height - 0.4, pier=rng.uniform(0.4, 1.2), drop=0.3)
    family = pick(rng, _HALL_FAMILIES if floor_height > HALL_HEIGHT else _FAMILIES)
    width = rng.uniform(*family.width)
    height = rng.uniform(*family.height)
    if content == "round":
        width = height = rng.uniform(0.7, 1.8)
    elif content in ("arched", "pointed"):
        width = min(width, 1.4 * min(height, floor_height - SLAB))
    return Bay(content, width=width, height=min(height, floor_height - SLAB), pier=rng.uniform(*family.pier), drop=drop)


def _random_run(rng: Generator, floor_height: float) -> list[Bay]:
    """Draws the bays that repeat along a floor: mostly one kind of window, with a few others between."""
    drop = rng.uniform(0.3, 0.6)
    curved = 4 if floor_height > HALL_HEIGHT else 1
    contents = {"square": 0.8, "arched": 0.08 * curved, "pointed": 0.03 * curved, "round": 0.02}
    main = _random_bay(rng, pick(rng, contents | {"panel": 0.035, "blank": 0.035}), floor_height, drop)
    bays = [main] * rng.integers(1, 4)
    # A pair of windows has a narrow pier between them.
    if chance(rng, 0.2):
        bays.insert(0, replace(main, pier=rng.uniform(0.32, 0.55)))
    # A group of windows shares a lintel, and has stone posts between them. The outer ones are often narrower.
    if main.content == "square" and chance(rng, 0.22):
        post = rng.uniform(0.22, 0.45)
        middle = replace(main, width=min(main.width, rng.uniform(0.7, 1.9)), pier=post)
        side = replace(middle, width=rng.uniform(0.45, 0.8)) if chance(rng, 0.5) else middle
        bays = [side, *[middle] * pick(rng, {0: 0.25, 1: 0.55, 3: 0.2}), replace(side, pier=main.pier + 0.4), *bays]
    # Flats hide their air conditioners behind louvres that touch the windows on either side.
    if main.content == "square" and chance(rng, 0.08):
        narrow = replace(main, width=rng.uniform(0.8, 1.8), pier=rng.uniform(0, 0.1))
        louvre = replace(narrow, content="louvre", width=rng.uniform(0.7, 1.4))
        bays = [narrow, louvre, *bays]
    others = {"square": 0.46, "round": 0.04, "loggia": 0.18, "blank": 0.14, "panel": 0.06, "louvre": 0.12}
    for _ in range(rng.choice(4, p=[0.4, 0.3, 0.2, 0.1])):
        # A stairwell's windows lie half a floor lower.
        stair_drop = floor_height / 2 if chance(rng, 0.12) else 0
        bays.insert(rng.integers(len(bays) + 1), _random_bay(rng, pick(rng, others), floor_height, drop + stair_drop))
    return bays


def random_grid(rng: Generator, width: float, height: float, surround: float) -> Grid:
    """Lays out a facade of this size, whose windows have a `surround` of so many metres."""
    floor_height = rng.uniform(*pick(rng, {(2.6, 3.6): 0.55, (3.6, 4.8): 0.33, (5.2, 9.0): 0.12}))
    floor_tops = np.arange(-rng.uniform(0, floor_height), height + floor_height, floor_height)
    columns = []
    x = rng.uniform(-4, 1.5)
    for bay in itertools.cycle(_random_run(rng, floor_height)):
        columns.append((x, bay))
        x += bay.width + bay.pier + 2 * surround
        if x > width:
            break
    return Grid(floor_height=floor_height, floor_tops=floor_tops, columns=columns)
