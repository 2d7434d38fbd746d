"""Synthetic facades of unbroken glazing, and the cladding that resembles it."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ..data.sample import Label, Sample
from .labelled_canvas import LabelledCanvas
from .openings import paint_sign, paint_slats, paint_window
from .painting import chance, grain, grey, grown, log_uniform, sometimes, wall_colour
from .window_style import WindowStyle


@dataclass(frozen=True)
class _Strip:
    """A row of panes that runs from edge to edge, in metres from the top."""

    top: float
    bottom: float
    #: Multiplies the glass's colour. It is 1 for the glass of rooms, and differs for that over a slab.
    tone: float = 1


def _floors(rng: Generator, height: float) -> list[tuple[float, float]]:
    """Divides a height into floors of one random height, and returns the top and the bottom of each."""
    count = max(round(height / rng.uniform(2.8, 4.2)), 1)
    return list(itertools.pairwise(np.linspace(0, height, count + 1)))


def _glaze(canvas: LabelledCanvas, rng: Generator, style: WindowStyle, strips: list[_Strip]) -> Sample:
    """Fills the strips with panes between mullions, under a sky that they mirror."""
    pane_count = max(round(canvas.width / rng.uniform(1.1, 2.6)), 1)
    edges = np.linspace(0, canvas.width, pane_count + 1)
    mullion = rng.uniform(0.04, 0.18)
    # Structural glazing shows only a faint joint.
    frame = style.frame if chance(rng, 0.65) else style.glass * rng.choice([0.65, 1.35])
    spread = rng.uniform(0.01, 0.08 + style.glass_spread / 2)
    shape = canvas.rgb.shape
    clouds = rng.uniform(0, 0.25) * grain(rng, shape, 5 * canvas.scale, 7 * canvas.scale)
    neighbours = sometimes(rng, 0.4, 0.05, 0.25) * np.sign(grain(rng, shape, 1.5 * canvas.scale, 3 * canvas.scale))
    reflection = np.exp(clouds + neighbours)[..., None]

    for strip in strips:
        for left, right in itertools.pairwise(edges):
            pane = (left, strip.top, right, strip.bottom)
            glass = grown(pane, -mullion / 2)
            canvas.fill(pane, frame)
            canvas.fill(glass, style.glass * strip.tone * np.exp(rng.normal(0, spread)))
            if strip.tone == 1 and chance(rng, style.blind_chance / 3):
                blind_bottom = strip.top + rng.uniform(0.2, 0.9) * (strip.bottom - strip.top)
                canvas.fill((*glass[:3], blind_bottom), style.blind * 0.8)
            canvas.label(grown(pane, -mullion / 4), Label.PANE)
        whole = (0, strip.top, canvas.width, strip.bottom)
        _, top_row, _, bottom_row = canvas.snap(whole)
        canvas.rgb[top_row:bottom_row] *= reflection[top_row:bottom_row]
        canvas.label(whole, Label.GLAZING)
    return canvas.finish(rng)


def curtain_wall(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """Paints a wall that is all glass, with or without tinted panes over its slabs."""
    wall = wall_colour(rng)
    spandrel = sometimes(rng, 0.5, 0.9, 1.4)
    tone = rng.uniform(0.75, 1.35)
    strips = []
    for top, bottom in _floors(rng, height):
        strips.append(_Strip(top, bottom - spandrel))
        if spandrel:
            strips.append(_Strip(bottom - spandrel, bottom, tone))
    return _glaze(LabelledCanvas(width, height, pixels_per_metre, wall), rng, WindowStyle.random(rng, wall), strips)


def ribbon_facade(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """Paints a wall with one band of glass along each floor."""
    wall = wall_colour(rng)
    share = rng.uniform(0.32, 0.6)
    strips = [_Strip(top + 0.4, top + 0.4 + share * (bottom - top)) for top, bottom in _floors(rng, height)]
    canvas = LabelledCanvas(width, height, pixels_per_metre, wall)
    if chance(rng, 0.5):
        _paint_tiles(canvas, rng)
    return _glaze(canvas, rng, WindowStyle.random(rng, wall), strips)


def panelled_ribbons(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """Paints bands in which tinted windows alternate with grey louvres or panels that are about as bright."""
    wall = wall_colour(rng)
    canvas = LabelledCanvas(width, height, pixels_per_metre, wall)
    if chance(rng, 0.4):
        _paint_tiles(canvas, rng)
    level = rng.uniform(50, 150)
    tint = np.array([rng.uniform(0.55, 0.85), rng.uniform(0.9, 1.05), rng.uniform(1.05, 1.35)])
    style = replace(
        WindowStyle.random(rng, wall),
        glass=level * tint,
        glass_spread=rng.uniform(0.02, 0.15),
        frame=grey(rng, 1, 1.8) * level,
        mullion_width=rng.uniform(0.04, 0.1),
        blind_chance=sometimes(rng, 0.4, 0.05, 0.3),
        surround=0,
        lintel=0,
        shutters=None,
    )
    infill = grey(rng, 0.9, 1.5, 0.03) * level
    slat_spacing = rng.uniform(0.12, 0.5)
    slat_shade = rng.uniform(0.7, 1)
    window_widths = rng.uniform(1.1, 3.4, rng.integers(1, 4))
    infill_width = rng.uniform(0.7, 1.6)
    share = rng.uniform(0.45, 0.78)
    start = -rng.uniform(0, 3)
    for floor_top, floor_bottom in _floors(rng, height):
        top = floor_top + 0.3
        bottom = top + share * (floor_bottom - floor_top)
        canvas.fill((0, top, width, bottom), infill)
        paint_slats(canvas, (0, top, width, bottom), spacing=slat_spacing, share=0.25, shade=slat_shade)
        x = start
        for window_width in itertools.cycle(window_widths):
            if x > width:
                break
            window = (x, top, x + window_width, bottom)
            paint_window(canvas, rng, window, style)
            canvas.label(window, Label.WINDOW)
            x += window_width + infill_width
    return canvas.finish(rng)


def _paint_tiles(canvas: LabelledCanvas, rng: Generator) -> None:
    """Covers the canvas with a grid of joints, like that of a curtain wall but on opaque tiles or sheets."""
    joint = rng.uniform(0.04, 0.1)
    shade = rng.uniform(0.55, 0.92)
    for x in np.arange(0, canvas.width, log_uniform(rng, 0.3, 2.5)):
        canvas.shade((x, 0, x + joint, canvas.height), shade)
    if chance(rng, 0.75):
        for y in np.arange(0, canvas.height, log_uniform(rng, 0.4, 2)):
            canvas.shade((0, y, canvas.width, y + joint), shade)


def clad_wall(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """Paints panels of one tone between joints or ribs. Half of these walls have a window in each panel."""
    wall = wall_colour(rng)
    canvas = LabelledCanvas(width, height, pixels_per_metre, wall)
    style = WindowStyle.random(rng, wall)
    if chance(rng, 0.25):
        _paint_tiles(canvas, rng)
    panel_width = rng.uniform(1.1, 3.2)
    joint = rng.uniform(0.04, 0.16)
    spread = rng.uniform(0, 0.04)
    upright_tone, level_tone = rng.uniform(0.6, 0.97, 2) if chance(rng, 0.75) else rng.uniform(1.05, 1.25, 2)
    has_windows = chance(rng, 0.5)
    window_width = rng.uniform(0.6, 0.85) * panel_width
    window_share = rng.uniform(0.35, 0.6)
    middle_joint = sometimes(rng, 0.5, 0.3, 0.7)
    lefts = np.arange(-rng.uniform(0, panel_width), width, panel_width)

    for (top, bottom), left in itertools.product(_floors(rng, height), lefts):
        canvas.shade((left, top, left + panel_width, bottom), 1 + rng.normal(0, spread))
        canvas.shade((left, top, left + joint, bottom), upright_tone)
        for level in {top, top + middle_joint * (bottom - top)}:
            canvas.shade((left + joint, level, left + panel_width, level + joint), level_tone)
        if has_windows:
            x = left + (panel_width + joint - window_width) / 2
            window = (x, top + 0.3, x + window_width, top + 0.3 + window_share * (bottom - top))
            paint_window(canvas, rng, window, style)
            canvas.label(window, Label.WINDOW)
    if not has_windows and chance(rng, 0.5):
        x, y = rng.random(2) * (width / 2, height / 2)
        paint_sign(canvas, rng, (x, y, x + rng.uniform(3, 9), y + rng.uniform(1.5, 5)), has_board=chance(rng, 0.5))
    return canvas.finish(rng)
