"""Synthetic facades of unbroken glazing, in which each pane counts as a window, and the cladding that resembles it."""

import itertools

import numpy as np
from numpy.random import Generator

from ..data.sample import WINDOW, Sample
from .facades import finished
from .openings import Glazing, paint_window
from .painting import Canvas, Rect, grain, grown, wall_colour


def _glaze(canvas: Canvas, rng: Generator, style: Glazing, rows: list[tuple[float, float, float]]) -> Sample:
    """`rows` give the top, the bottom and the tone of each strip of glass, which runs from edge to edge."""
    pane, mullion = rng.uniform(1.1, 2.6), rng.uniform(0.06, 0.18)
    edges = np.linspace(0, canvas.width, max(round(canvas.width / pane), 1) + 1)
    sky = 1 + rng.uniform(0, 0.2) * grain(rng, canvas.rgb.shape, 5 * canvas.scale, 7 * canvas.scale)
    labels: list[tuple[Rect, int]] = []
    for (top, bottom, tone), (left, right) in itertools.product(rows, itertools.pairwise(edges)):
        rect = left, top, right, bottom
        canvas.fill(rect, style.frame)
        canvas.fill(
            grown(rect, -mullion / 2), style.glass * tone * np.exp(rng.normal(0, 0.08 + style.glass_spread / 2))
        )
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


def clad_wall(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """Panels of one tone between joints or ribs. Half of these walls have a window in the panels of each floor."""
    wall, labels = wall_colour(rng), list[tuple[Rect, int]]()
    canvas, style = Canvas(width, height, pixels_per_metre, wall), Glazing.random(rng, wall)
    across, joint, spread = rng.uniform(1.1, 3.2), rng.uniform(0.04, 0.16), rng.uniform(0, 0.025)
    tones = rng.uniform(0.6, 0.97, 2) if rng.random() < 0.75 else rng.uniform(1.05, 1.25, 2)
    glazed = rng.uniform((0.6, 0.35), (0.85, 0.6)) if rng.random() < 0.5 else None
    split = rng.choice([0, rng.uniform(0.3, 0.7)])
    for (top, bottom), left in itertools.product(
        _floors(rng, height), np.arange(-rng.uniform(0, across), width, across)
    ):
        canvas.shade((left, top, left + across, bottom), 1 + rng.normal(0, spread))
        canvas.shade((left, top, left + joint, bottom), tones[0])
        for level in {top, top + split * (bottom - top)}:
            canvas.shade((left + joint, level, left + across, level + joint), tones[1])
        if glazed is not None:
            margin = (across + joint - glazed[0] * across) / 2
            rect = left + margin, top + 0.3, left + margin + glazed[0] * across, top + 0.3 + glazed[1] * (bottom - top)
            paint_window(canvas, rng, rect, style)
            labels.append((rect, WINDOW))
    return finished(canvas, rng, labels)
