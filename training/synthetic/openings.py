"""Windows, doors, balconies and their look-alikes, as painted on a synthetic facade."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats
from .painting import Canvas, Rect, grey, grown, wall_colour


@dataclass(frozen=True)
class Glazing:
    """What the windows of one facade share. Lengths are in metres."""

    wall: Floats
    glass: Floats
    glass_spread: float
    frame: Floats
    frame_width: float
    mullion_width: float
    pane_width: float
    #: The width of every second pane, relative to the others.
    uneven_panes: float
    #: Height of the crossbar as a share of the window's, or 0.
    transom: float
    blind_chance: float
    blind: Floats
    #: An oblique camera sees the bottom of the recess and one side of it (the left one if negative).
    reveal_bottom: float
    reveal_side: float
    reveal_light: float
    shadow_top: float
    shadow_side: float
    trim: Floats
    surround: float
    sill: float
    #: The length of the shadow under a sill, relative to the sill.
    ledge_shadow: float
    lintel: float
    shutters: Floats | None

    @staticmethod
    def random(rng: Generator, wall: Floats) -> "Glazing":
        def sometimes(chance: float, low: float, high: float) -> float:
            return rng.uniform(low, high) if rng.random() < chance else 0.0

        light = wall.mean()
        glass = [
            grey(rng, 0.08 * light, 0.4 * light, 0.08),
            np.array([0.85, 1.0, 1.15]) * grey(rng, 0.3 * light, 0.75 * light),
            np.array([0.8, 1.05, 1.1]) * grey(rng, 50, 190, 0.06),
        ][rng.choice(3, p=[0.45, 0.4, 0.15])]
        frame = [grey(rng, 190, 250, 0.01), grey(rng, 25, 90, 0.1), grey(rng, 100, 170)][
            rng.choice(3, p=[0.5, 0.3, 0.2])
        ]
        depth = sometimes(0.65, 0.05, 0.35)
        if rng.random() < 0.05:  # Drawn in a modeller: flat, with pale glass in a coloured frame.
            glass, frame, depth = grey(rng, 170, 235) * (0.85, 1.02, 1.08), grey(rng, 50, 130, 0.35), 0.0
        return Glazing(
            wall=wall,
            glass=glass,
            glass_spread=rng.uniform(0.03, 0.35),
            frame=frame,
            frame_width=rng.uniform(0.03, 0.13),
            mullion_width=rng.uniform(0.04, 0.1) if rng.random() < 0.5 else rng.uniform(0.1, 0.2),
            pane_width=rng.uniform(0.45, 1.0) if rng.random() < 0.6 else rng.uniform(1.0, 2.6),
            uneven_panes=np.exp(sometimes(0.3, -0.7, 0.9)),
            transom=sometimes(0.4, 0.22, 0.36) or sometimes(0.15, 0.5, 0.75),
            blind_chance=sometimes(0.8, 0.05, 0.75),
            blind=grey(rng, 130, 230),
            reveal_bottom=depth * rng.uniform(0.2, 1.0),
            reveal_side=depth * rng.uniform(-0.8, 0.8),
            reveal_light=rng.uniform(0.65, 1.35),
            shadow_top=sometimes(0.6, 0.3, 1.8) * depth,
            shadow_side=sometimes(0.5, 0.2, 1.0) * depth * rng.choice([-1, 1]),
            trim=wall * grey(rng, 0.7, 1.35, 0.02) if rng.random() < 0.6 else grey(rng, 190, 245),
            surround=sometimes(0.25, 0.1, 0.28),
            sill=sometimes(0.4, 0.05, 0.14) or sometimes(0.2, 0.15, 0.3),
            ledge_shadow=rng.uniform(0.5, 2.5),
            lintel=sometimes(0.2, 0.12, 0.35),
            shutters=wall_colour(rng) * rng.uniform(0.5, 1.0) if rng.random() < 0.05 else None,
        )


def _side_strip(rect: Rect, width: float) -> Rect:
    x0, y0, x1, y1 = rect
    width = min(max(width, (x0 - x1) / 4), (x1 - x0) / 4)
    return (x0, y0, x0 - width, y1) if width < 0 else (x1 - width, y0, x1, y1)


def _paint_trim(canvas: Canvas, rect: Rect, style: Glazing) -> None:
    x0, y0, x1, y1 = rect
    if style.surround:
        canvas.fill(grown(rect, style.surround), style.trim)
    if style.lintel:
        top = y0 - style.surround - style.lintel
        canvas.fill((x0 - 0.15, top, x1 + 0.15, top + style.lintel), style.trim)
        canvas.shade((x0 - 0.15, top + 0.7 * style.lintel, x1 + 0.15, top + style.lintel), 0.7)
    if style.sill:
        canvas.fill((x0 - 0.07, y1, x1 + 0.07, y1 + style.sill), style.trim * 1.2)
        canvas.shade((x0 - 0.07, y1 + style.sill, x1 + 0.07, y1 + (1 + style.ledge_shadow) * style.sill), 0.65)
    if style.shutters is not None and x1 - x0 < 1.5:
        canvas.fill((1.5 * x0 - x1 / 2, y0, 1.5 * x1 - x0 / 2, y1), style.shutters)


def paint_window(canvas: Canvas, rng: Generator, rect: Rect, style: Glazing, shape: str = "square") -> None:
    """Paints an opening that fills `rect` exactly; `shape` is "square", "arched" or "round"."""
    x0, y0, x1, y1 = rect
    if shape == "square":
        _paint_trim(canvas, rect, style)
    behind = canvas.patch(rect).copy()
    canvas.fill(rect, style.frame)
    edge = min(style.frame_width, (x1 - x0) / 8, (y1 - y0) / 8)
    glass = style.glass * np.exp(rng.normal(0, style.glass_spread))
    lowered = min(rng.uniform(0.15, 1.3), 1) if rng.random() < style.blind_chance else 0
    crossed = shape == "round" and style.pane_width < 1.5
    panes = 2 if crossed else max(1, round((x1 - x0) / style.pane_width))
    mullion = min(style.mullion_width, style.pane_width / 4)
    shares = np.ones(panes)
    shares[1::2] = 1 if crossed else style.uneven_panes
    bars = x0 + edge + np.cumsum([0, *shares]) / shares.sum() * (x1 - x0 - 2 * edge + mullion)
    for left, right in zip(bars[:-1], bars[1:] - mullion, strict=True):
        top, bottom = y0 + edge, y1 - edge
        canvas.fill((left, top, right, bottom), glass * np.exp(rng.normal(0, style.glass_spread / 2)))
        if lowered and rng.random() < 0.8:
            blind = 0.3 * glass + 0.7 * style.blind * rng.uniform(0.75, 1.05)
            canvas.fill((left, top, right, top + lowered * (bottom - top)), blind)
        elif rng.random() < style.blind_chance / 3:
            curtain = _side_strip((left, top, right, bottom), rng.uniform(-0.4, 0.4))
            canvas.fill(curtain, grey(rng, 90, 220, 0.1))
    if crossed or (style.transom and y1 - y0 > 1.1):
        bar = (y0 + y1 - mullion) / 2 if crossed else y0 + style.transom * (y1 - y0)
        canvas.fill((x0, bar, x1, bar + mullion), style.frame)
    canvas.fill((x0, y1 - min(style.reveal_bottom, (y1 - y0) / 4), x1, y1), style.wall * (style.reveal_light + 0.15))
    canvas.fill(_side_strip(rect, style.reveal_side), style.wall * (style.reveal_light - 0.15))
    canvas.shade((x0, y0, x1, y0 + min(style.shadow_top, (y1 - y0) / 2)), 0.5)
    canvas.shade(_side_strip(rect, style.shadow_side), 0.55)
    if shape != "square":
        _round_off(canvas, rect, behind, style.frame, edge, arched=shape == "arched")


def _round_off(canvas: Canvas, rect: Rect, behind: Floats, frame: Floats, edge: float, *, arched: bool) -> None:
    """Gives the corners back to the wall, and bends the frame along the curve."""
    x0, y0, x1, y1 = canvas.snap(rect)
    # The canvas may show only a part of the opening.
    y, x = np.indices(behind.shape[:2]) + np.array([max(-y0, 0), max(-x0, 0)])[:, None, None] + 0.5
    across, down = (x1 - x0) / 2, min(x1 - x0, y1 - y0) / 2
    beyond = (np.hypot(x / across - 1, y / down - 1) - 1) * down
    curved = y < (down if arched else np.inf)
    patch = canvas.patch(rect)
    patch[curved & (beyond > -edge * canvas.scale)] = frame
    patch[curved & (beyond > 0)] = behind[curved & (beyond > 0)]


def paint_door(canvas: Canvas, rng: Generator, rect: Rect, style: Glazing) -> None:
    """One leaf or two, each solid or with a pane of any height."""
    x0, y0, x1, y1 = rect
    leaf = wall_colour(rng) * rng.uniform(0.25, 0.8) if rng.random() < 0.6 else style.frame
    canvas.fill(grown(rect, rng.choice([0, 0.1])), style.trim)
    canvas.fill(rect, leaf * 0.7)
    stile, glazed = rng.uniform(0.1, 0.25), rng.choice([0, rng.uniform(0.4, 1.2), y1 - y0 - 0.4], p=[0.15, 0.55, 0.3])
    edges = np.linspace(x0, x1, 3 if x1 - x0 > 1.3 else 2)
    for left, right in itertools.pairwise(edges):
        canvas.fill(grown((left, y0, right, y1), -0.03), leaf)
        canvas.fill((left + stile, y0 + stile, right - stile, y0 + glazed), style.glass)
        canvas.shade((left + stile, max(y1 - 0.8, y0 + glazed + 0.1), right - stile, y1 - 0.2), 0.8)


def paint_railing(canvas: Canvas, rect: Rect, colour: Floats) -> None:
    x0, y0, x1, y1 = rect
    canvas.fill((x0, y0, x1, y0 + 0.05), colour)
    for x in np.arange(x0, x1, 0.14):
        canvas.fill((x, y0, x + 0.03, y1), colour)


def paint_balcony(canvas: Canvas, rng: Generator, rect: Rect, style: Glazing, parapet: Floats) -> None:
    """A shaded recess with a glazed door and clutter behind a solid parapet."""
    x0, y0, x1, y1 = rect
    canvas.shade(rect, rng.uniform(0.3, 0.6))
    door = rng.uniform(x0, x1 - 1)
    canvas.fill((door, y0 + 0.3, min(door + 1.6, x1), y1), style.glass)
    canvas.fill((x0 - 0.1, y1 - 1.0, x1 + 0.1, y1), parapet)
    canvas.shade((x0, y1, x1, y1 + 0.3), 0.6)
    for x in rng.uniform(x0, x1 - 0.4, rng.integers(5)):
        canvas.fill((x, y1 - rng.uniform(1.1, 1.5), x + rng.uniform(0.2, 0.6), y1 - 0.95), grey(rng, 50, 200, 0.3))


def paint_look_alike(canvas: Canvas, rng: Generator, rect: Rect, wall: Floats, kind: str) -> None:
    """A "panel", a "vent" or a "sign": rectangular like a window, but with no glass."""
    x0, y0, x1, y1 = rect
    if kind == "panel":
        canvas.fill(rect, wall * rng.uniform(0.8, 0.92))
        canvas.fill(grown(rect, -0.06), wall * rng.uniform(0.94, 1.08))
    elif kind == "vent":
        canvas.fill(rect, wall * 0.95)
        for y in np.arange(y0, y1 - 0.1, 0.3):
            canvas.shade((x0, y, x1, y + 0.12), 0.6)
    else:
        canvas.fill(rect, rng.uniform(20, 255, 3))
        ink, size = rng.uniform(0, 255, 3), min(y1 - y0, x1 - x0) * rng.uniform(0.25, 0.6)
        for y in np.arange(y0 + size / 3, y1 - size, size * 1.5):
            for x in np.arange(x0 + size / 3, x1 - size, size):
                for left, top, wide in rng.random((3, 3)) * (0.6 * size):
                    canvas.fill((x + left, y + top, x + left + wide / 2 + 0.05, y + top + 0.7 * size - wide), ink)
