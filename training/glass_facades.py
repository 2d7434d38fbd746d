"""Synthetic facades whose glazing never ends. No pier divides it, so each pane counts as a window."""

import itertools

import numpy as np
from numpy.random import Generator

from .facades import finished
from .openings import Glazing
from .painting import Canvas, Rect, grain, grown, wall_colour
from .sample import WINDOW, Sample


def _glaze(canvas: Canvas, rng: Generator, style: Glazing, rows: list[tuple[float, float, float]]) -> Sample:
    """`rows` give the top, the bottom and the tone of each strip of glass, which runs from edge to edge."""
    pane, mullion = rng.uniform(1.1, 2.6), rng.uniform(0.06, 0.18)
    edges = np.linspace(0, canvas.width, max(round(canvas.width / pane), 1) + 1)
    sky = 1 + rng.uniform(0, 0.2) * grain(rng, canvas.rgb.shape, 5 * canvas.scale, 7 * canvas.scale)
    labels: list[tuple[Rect, int]] = []
    for (top, bottom, tone), (left, right) in itertools.product(rows, itertools.pairwise(edges)):
        rect = left, top, right, bottom
        canvas.fill(rect, style.frame)
        canvas.fill(grown(rect, -mullion / 2), style.glass * tone * np.exp(rng.normal(0, style.glass_spread / 2)))
        if tone == 1 and rng.random() < style.blind_chance / 3:
            lowered = top + rng.uniform(0.2, 0.9) * (bottom - top)
            canvas.fill((left + mullion / 2, top + mullion / 2, right - mullion / 2, lowered), style.blind * 0.8)
        labels.append((grown(rect, -mullion / 4), WINDOW))
    canvas.rgb *= sky[..., None]
    return finished(canvas, rng, labels)


def _floors(rng: Generator, height: float) -> list[tuple[float, float]]:
    return list(itertools.pairwise(np.linspace(0, height, max(round(height / rng.uniform(2.8, 4.2)), 1) + 1)))


def curtain_wall(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    wall = wall_colour(rng)
    spandrel, tone = rng.choice([0, rng.uniform(0.9, 1.4)]), rng.uniform(0.75, 1.35)
    rows = [(top, bottom - spandrel, 1.0) for top, bottom in _floors(rng, height)]
    rows += [(bottom, bottom + spandrel, tone) for _, bottom, _ in rows if spandrel]
    return _glaze(Canvas(width, height, pixels_per_metre, wall), rng, Glazing.random(rng, wall), rows)


def ribbon_facade(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    wall, share = wall_colour(rng), rng.uniform(0.32, 0.6)
    rows = [(top + 0.4, top + 0.4 + share * (bottom - top), 1.0) for top, bottom in _floors(rng, height)]
    return _glaze(Canvas(width, height, pixels_per_metre, wall), rng, Glazing.random(rng, wall), rows)
