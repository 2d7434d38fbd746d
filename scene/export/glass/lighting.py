"""Decides in which rooms of a building the light is on, and what colour it has."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ....core.util.arrays import Floats
from ..panes import Pane
from .rooms import HOMES, OFFICES

#: How many windows in a row belong to one home, or to one open office: from the first number to under the second.
_HOME_WINDOWS = (1, 5)
_OFFICE_WINDOWS = (3, 12)
#: sRGB, from a dim filament bulb to a daylight tube.
_WARM_TO_COLD = np.array([[1.0, 0.66, 0.34], [1.0, 0.8, 0.52], [1.0, 0.92, 0.76], [0.84, 0.92, 1.0]])
#: The two shapes of the beta distribution along those colours. Homes are mostly warm, and offices cooler.
_HOME_WARMTH = (1.4, 2.6)
_OFFICE_WARMTH = (3.5, 2.0)
#: The brightness of the dimmest run, and how much of its run's the dimmest room in it has.
_DIMMEST_RUN = 0.72
_DIMMEST_ROOM = 0.85
#: Metres. Windows that have no floor number are sorted into floors of this height.
_STOREY = 3.0


@dataclass(frozen=True)
class Light:
    """The room behind one pane."""

    #: One of `rooms.HOMES` or `rooms.OFFICES`.
    room: int
    #: sRGB in 0..1. A dark room has one too, for a script that switches it on.
    colour: Floats
    is_on: bool


def light_rooms(panes: Sequence[Pane], share: float, seed: int, building_name: str) -> dict[Pane, Light]:
    """Lights a share of one building's panes, in runs along its floors.

    A higher share lights the same rooms and more, and no other building has a say.
    """
    rng = np.random.default_rng([seed, zlib.crc32(building_name.encode(errors="replace"))])
    runs = [run for row in _rows(panes) for run in _runs_along(row, rng)]
    # Rounding by chance keeps the share right over a village of houses with three windows each.
    lit_count = int(share * len(panes) + rng.random())
    lights: dict[Pane, Light] = {}
    for number in rng.permutation(len(runs)).tolist():
        run = runs[number]
        is_office = run[0].is_glazing
        colour = _lamp_colour(rng, is_office=is_office) * rng.uniform(_DIMMEST_RUN, 1)
        rooms = OFFICES if is_office else HOMES
        for pane in run:
            lights[pane] = Light(
                room=rooms[rng.integers(len(rooms))],
                colour=colour * rng.uniform(_DIMMEST_ROOM, 1),
                is_on=len(lights) < lit_count,
            )
    return lights


def _rows(panes: Sequence[Pane]) -> list[list[Pane]]:
    """Returns the panes of each floor of each wall, from left to right."""
    rows = defaultdict(list)
    for pane in panes:
        layout = pane.labels.layout
        floor = layout.floor if layout else round(pane.centre[1] / _STOREY)
        rows[pane.labels.part or 0, pane.labels.wall, floor].append(pane)
    return [sorted(rows[key], key=lambda pane: float(pane.centre @ pane.frame[:3, 0])) for key in sorted(rows)]


def _runs_along(row: list[Pane], rng: Generator) -> list[list[Pane]]:
    """Divides a row of panes into those of each home or office."""
    runs = []
    while row:
        length = rng.integers(*(_OFFICE_WINDOWS if row[0].is_glazing else _HOME_WINDOWS))
        runs.append(row[:length])
        row = row[length:]
    return runs


def _lamp_colour(rng: Generator, *, is_office: bool) -> Floats:
    place = rng.beta(*(_OFFICE_WARMTH if is_office else _HOME_WARMTH))
    places = np.linspace(0, 1, len(_WARM_TO_COLD))
    return np.array([np.interp(place, places, channel) for channel in _WARM_TO_COLD.T])
