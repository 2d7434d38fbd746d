"""Synthetic facades with windows set in a wall, and exact labels."""

import itertools
from dataclasses import dataclass
from typing import cast, get_args

import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats
from ..data.sample import PLAIN_WALL, Label, Sample
from .bays import Bay, Grid, random_grid
from .labelled_canvas import LabelledCanvas
from .openings import (
    Shape,
    paint_door,
    paint_garage_door,
    paint_loggia,
    paint_louvre,
    paint_panel,
    paint_railing,
    paint_sign,
    paint_window,
)
from .ornament import paint_fins, paint_masonry, paint_structure
from .painting import Rect, chance, grey, pick, wall_colour
from .window_style import WindowStyle

#: Only a window that is at least this many metres tall reaches the floor, and can have a railing.
FRENCH_WINDOW_HEIGHT = 1.7


@dataclass(frozen=True)
class _Fittings:
    """What the bays of one facade share besides their windows' style."""

    has_railings: bool
    has_air_conditioners: bool
    parapet_colour: Floats
    louvre_colour: Floats
    louvre_spacing: float


def random_facade(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """Paints a clean facade of `width` by `height` metres, in a style drawn from `rng`."""
    wall = wall_colour(rng)
    canvas = LabelledCanvas(width, height, pixels_per_metre, wall)
    style = WindowStyle.random(rng, wall)
    grid = random_grid(rng, width, height, style.surround)
    has_arches = any(bay.content in ("arched", "pointed") for _, bay in grid.columns)
    style = style.ornate(rng, lattice_chance=0.5 if has_arches else 0.1)
    paint_structure(canvas, rng, grid)
    paint_masonry(canvas, rng, grid)

    has_street = chance(rng, 0.3)
    street_top = height - rng.uniform(3, 4) if has_street else np.inf
    _paint_floors(canvas, rng, grid, style, street_top)
    if chance(rng, 0.12):
        paint_fins(canvas, rng, grid)
    if has_street:
        _paint_street_floor(canvas, rng, street_top, style)

    is_under_sign = np.zeros(canvas.rgb.shape[:2], bool)
    if chance(rng, 0.12):
        x, y = rng.random(2) * (width, height)
        sign = (x - rng.uniform(0.4, 3), y - rng.uniform(0.4, 2), x + rng.uniform(0.4, 3), y + rng.uniform(0.4, 2))
        paint_sign(canvas, rng, sign)
        x0, y0, x1, y1 = np.maximum(canvas.snap(sign), 0)
        is_under_sign[y0:y1, x0:x1] = True
    return canvas.finish(rng).covered(is_under_sign, PLAIN_WALL)


def _paint_floors(canvas: LabelledCanvas, rng: Generator, grid: Grid, style: WindowStyle, street_top: float) -> None:
    """Fills the bays of every floor above `street_top`, leaving some out."""
    missing_share = pick(rng, {0.0: 0.7, 0.1: 0.22, 0.6: 0.08})
    fittings = _Fittings(
        has_railings=chance(rng, 0.1),
        has_air_conditioners=chance(rng, 0.12),
        parapet_colour=style.wall * rng.uniform(0.8, 1.2) if chance(rng, 0.6) else wall_colour(rng),
        louvre_colour=style.wall * 0.95 if chance(rng, 0.3) else grey(rng, 0.55, 1.05, 0.015) * style.wall.mean(),
        louvre_spacing=rng.uniform(0.1, 0.3),
    )
    for y, (x, bay) in itertools.product(grid.floor_tops, grid.columns):
        top = y + bay.drop
        is_on_the_facade = top <= canvas.height and top + bay.height <= street_top
        if is_on_the_facade and not chance(rng, missing_share):
            _paint_bay(canvas, rng, (x, top, x + bay.width, top + bay.height), bay, style, fittings)


def _paint_bay(
    canvas: LabelledCanvas, rng: Generator, rect: Rect, bay: Bay, style: WindowStyle, fittings: _Fittings
) -> None:
    left, top, right, bottom = rect
    if bay.content == "loggia":
        parapet = paint_loggia(canvas, rng, rect, style, fittings.parapet_colour)
        canvas.label((left, top, right, parapet[1]), Label.UNSURE)
        canvas.label(parapet, Label.BALCONY)
    elif bay.content == "panel":
        paint_panel(canvas, rng, rect, style.wall)
    elif bay.content == "louvre":
        paint_louvre(canvas, rect, fittings.louvre_colour, fittings.louvre_spacing)
    elif bay.content in get_args(Shape):
        paint_window(canvas, rng, rect, style, cast(Shape, bay.content))
        canvas.label(rect, Label.WINDOW)
        if fittings.has_railings and bay.height > FRENCH_WINDOW_HEIGHT:
            paint_railing(canvas, (left - 0.1, bottom - 0.9, right + 0.1, bottom), style.frame * 0.5)
        if fittings.has_air_conditioners and chance(rng, 0.4):
            canvas.fill((left, bottom + 0.15, left + 0.8, bottom + 0.65), grey(rng, 170, 240))
            canvas.shade((left + 0.1, bottom + 0.25, left + 0.45, bottom + 0.58), 0.6)


def _paint_street_floor(canvas: LabelledCanvas, rng: Generator, top: float, style: WindowStyle) -> None:
    """Paints a ground floor of doors, garages, windows and shop fronts."""
    ground = canvas.height
    canvas.fill((0, top, canvas.width, ground), style.wall * rng.uniform(0.65, 1.05))
    x = rng.uniform(0, 2)
    while x < canvas.width:
        content = pick(rng, {"door": 0.38, "garage": 0.1, "window": 0.34, "shop": 0.18})
        if content == "door":
            threshold = ground - rng.choice([0, rng.uniform(0.1, 0.4)])
            rect = (x, threshold - rng.uniform(2, 2.6), x + rng.uniform(0.9, 2.2), threshold)
            paint_door(canvas, rng, rect, style)
            canvas.label(rect, Label.DOOR)
        elif content == "garage":
            rect = (x, top + 0.5, x + rng.uniform(2.4, 5), ground)
            paint_garage_door(canvas, rng, rect)
            canvas.label(rect, Label.DOOR)
        elif content == "window":
            rect = (x, top + 0.5, x + rng.uniform(0.9, 2), ground - 1.0)
            paint_window(canvas, rng, rect, style)
            canvas.label(rect, Label.WINDOW)
        else:
            rect = (x, top + 0.9, x + rng.uniform(2.5, 5), ground - 0.1)
            canvas.fill(rect, style.glass)
            canvas.label(rect, Label.UNSURE)
            paint_sign(canvas, rng, (x, top + 0.2, rect[2], rect[1]))
        x = rect[2] + rng.uniform(0.7, 2.5)
