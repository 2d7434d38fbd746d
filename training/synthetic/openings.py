"""Paints windows, doors, balconies and their look-alikes on a synthetic facade."""

import itertools
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats
from .painting import Canvas, Rect, chance, grain, grey, grown, wall_colour
from .window_style import WindowStyle

Shape: TypeAlias = Literal["square", "arched", "pointed", "round"]
#: In metres: the widest window that has shutters, the lowest that has a crossbar, and the widest door of one leaf.
WIDEST_SHUTTERED = 1.5
LOWEST_WITH_TRANSOM = 1.1
WIDEST_LEAF = 1.3
#: A round window has a cross unless its style has panes this wide.
UNDIVIDED_PANE = 1.5
#: A tall opening gets a further crossbar for each so many metres.
CROSSBAR_SPACING = 1.7


def _side_strip(rect: Rect, width: float) -> Rect:
    """Returns a strip along the rectangle's right edge, or its left one for a negative width."""
    x0, y0, x1, y1 = rect
    widest = (x1 - x0) / 4
    width = min(max(width, -widest), widest)
    return (x0, y0, x0 - width, y1) if width < 0 else (x1 - width, y0, x1, y1)


def _paint_trim(canvas: Canvas, rect: Rect, style: WindowStyle) -> None:
    """Paints what lies around an opening: its surround, lintel, sill and shutters."""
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
    if style.shutters is not None and x1 - x0 < WIDEST_SHUTTERED:
        canvas.fill((1.5 * x0 - x1 / 2, y0, 1.5 * x1 - x0 / 2, y1), style.shutters)


def paint_window(canvas: Canvas, rng: Generator, rect: Rect, style: WindowStyle, shape: Shape = "square") -> None:
    """Paints a window that fills `rect` exactly."""
    x0, y0, x1, y1 = rect
    if shape == "square":
        _paint_trim(canvas, rect, style)
    wall_behind = canvas.patch(rect).copy()
    canvas.fill(rect, style.frame)
    frame_width = min(style.frame_width, (x1 - x0) / 8, (y1 - y0) / 8)
    _paint_panes(
        canvas, rng, rect, style, frame_width, has_cross=shape == "round" and style.pane_width < UNDIVIDED_PANE
    )
    if style.reflection:
        patch = canvas.patch(rect)
        if patch.size:
            patch *= np.exp(style.reflection * grain(rng, patch.shape, 0.5 * canvas.scale, 0.7 * canvas.scale))[
                ..., None
            ]
    if style.lattice:
        _paint_lattice(canvas, rect, style)

    canvas.fill((x0, y1 - min(style.reveal_bottom, (y1 - y0) / 4), x1, y1), style.wall * (style.reveal_light + 0.15))
    canvas.fill(_side_strip(rect, style.reveal_side), style.wall * (style.reveal_light - 0.15))
    canvas.shade((x0, y0, x1, y0 + min(style.shadow_top, (y1 - y0) / 2)), 0.5)
    canvas.shade(_side_strip(rect, style.shadow_side), 0.55)
    if shape != "square":
        _cut_to_shape(canvas, rect, wall_behind, style, frame_width, shape)


def _paint_panes(
    canvas: Canvas, rng: Generator, rect: Rect, style: WindowStyle, frame_width: float, *, has_cross: bool
) -> None:
    """Paints the glass inside a frame, with mullions, crossbars, and the blinds and curtains behind it."""
    x0, y0, x1, y1 = rect
    glass = style.glass * np.exp(rng.normal(0, style.glass_spread))
    blind_share = min(rng.uniform(0.15, 1.3), 1) if chance(rng, style.blind_chance) else 0
    mullion = min(style.mullion_width, style.pane_width / 4)
    widths = np.ones(2 if has_cross else max(1, round((x1 - x0) / style.pane_width)))
    widths[1::2] = 1 if has_cross else style.uneven_panes
    edges = x0 + frame_width + np.cumsum([0, *widths]) / widths.sum() * (x1 - x0 - 2 * frame_width + mullion)
    top = y0 + frame_width
    bottom = y1 - frame_width
    for left, right in zip(edges[:-1], edges[1:] - mullion, strict=True):
        canvas.fill((left, top, right, bottom), glass * np.exp(rng.normal(0, style.glass_spread / 2)))
        if blind_share and chance(rng, 0.8):
            blind = 0.3 * glass + 0.7 * style.blind * rng.uniform(0.75, 1.05)
            canvas.fill((left, top, right, top + blind_share * (bottom - top)), blind)
        elif chance(rng, style.blind_chance / 3):
            curtain = _side_strip((left, top, right, bottom), rng.uniform(-0.4, 0.4))
            canvas.fill(curtain, grey(rng, 90, 220, 0.1))

    crossbars = list(np.linspace(y0, y1, int((y1 - y0) / CROSSBAR_SPACING) + 1)[1:-1])
    if has_cross:
        crossbars = [(y0 + y1 - mullion) / 2]
    elif not crossbars and style.transom and y1 - y0 > LOWEST_WITH_TRANSOM:
        crossbars = [y0 + style.transom * (y1 - y0)]
    for y in crossbars:
        canvas.fill((x0, y, x1, y + mullion), style.frame)


def _paint_lattice(canvas: Canvas, rect: Rect, style: WindowStyle) -> None:
    """Paints crossing bars over a whole opening."""
    patch = canvas.patch(rect)
    y, x = np.indices(patch.shape[:2]) / (canvas.scale * style.lattice)
    sine = np.sin(style.lattice_angle)
    cosine = np.cos(style.lattice_angle)
    bar_share = min(0.4, style.mullion_width / style.lattice)
    is_bar = ((x * cosine + y * sine) % 1 < bar_share) | ((y * cosine - x * sine) % 1 < bar_share)
    patch[is_bar] = style.frame


def _cut_to_shape(
    canvas: Canvas, rect: Rect, wall_behind: Floats, style: WindowStyle, frame_width: float, shape: Shape
) -> None:
    """Gives a window's corners back to the wall, and bends its frame along the curve."""
    x0, y0, x1, y1 = canvas.snap(rect)
    # The canvas may show only a part of the opening.
    y, x = np.indices(wall_behind.shape[:2]) + np.array([max(-y0, 0), max(-x0, 0)])[:, None, None] + 0.5
    half_width = (x1 - x0) / 2
    if shape == "pointed":
        # Each side is an arc around the other side's springing point.
        rise = min(np.sqrt(3) * half_width, 0.6 * (y1 - y0))
        across = (abs(x - half_width) + half_width) / (2 * half_width)
        outside_by = (np.hypot(across, (1 - y / rise) * np.sqrt(3) / 2) - 1) * 2 * half_width
    else:
        rise = min(x1 - x0, y1 - y0) / 2
        outside_by = (np.hypot(x / half_width - 1, y / rise - 1) - 1) * rise
    is_curved = y < (np.inf if shape == "round" else rise)
    patch = canvas.patch(rect)
    patch[is_curved & (outside_by > -frame_width * canvas.scale)] = style.frame
    is_wall = is_curved & (outside_by > 0)
    patch[is_wall] = wall_behind[is_wall]


def paint_door(canvas: Canvas, rng: Generator, rect: Rect, style: WindowStyle) -> None:
    """Paints a door of one leaf or two, each solid or with a pane of any height."""
    x0, y0, x1, y1 = rect
    leaf = wall_colour(rng) * rng.uniform(0.25, 0.8) if chance(rng, 0.6) else style.frame
    canvas.fill(grown(rect, rng.choice([0, 0.1])), style.trim)
    canvas.fill(rect, leaf * 0.7)
    stile = rng.uniform(0.1, 0.25)
    glass_height = rng.choice([0, rng.uniform(0.4, 1.2), y1 - y0 - 0.4], p=[0.15, 0.55, 0.3])
    edges = np.linspace(x0, x1, 3 if x1 - x0 > WIDEST_LEAF else 2)
    for left, right in itertools.pairwise(edges):
        canvas.fill(grown((left, y0, right, y1), -0.03), leaf)
        canvas.fill((left + stile, y0 + stile, right - stile, y0 + glass_height), style.glass)
        canvas.shade((left + stile, max(y1 - 0.8, y0 + glass_height + 0.1), right - stile, y1 - 0.2), 0.8)


def paint_garage_door(canvas: Canvas, rng: Generator, rect: Rect) -> None:
    """Paints a roller door: one colour, with level ribs."""
    canvas.fill(rect, grey(rng, 60, 220, 0.12))
    paint_slats(canvas, rect, spacing=rng.uniform(0.12, 0.55), share=0.2, shade=rng.uniform(0.6, 0.9))
    canvas.shade((rect[0], rect[1], rect[2], rect[1] + 0.15), 0.55)


def paint_railing(canvas: Canvas, rect: Rect, colour: Floats) -> None:
    """Paints a handrail on thin upright bars."""
    x0, y0, x1, y1 = rect
    canvas.fill((x0, y0, x1, y0 + 0.05), colour)
    for x in np.arange(x0, x1, 0.14):
        canvas.fill((x, y0, x + 0.03, y1), colour)


def paint_loggia(canvas: Canvas, rng: Generator, rect: Rect, style: WindowStyle, parapet_colour: Floats) -> Rect:
    """Paints a shaded recess with a glazed door and clutter behind a solid parapet, and returns the parapet."""
    x0, y0, x1, y1 = rect
    canvas.shade(rect, rng.uniform(0.3, 0.6))
    door = rng.uniform(x0, x1 - 1)
    canvas.fill((door, y0 + 0.3, min(door + 1.6, x1), y1), style.glass)
    parapet = (x0 - 0.1, y1 - 1.0, x1 + 0.1, y1)
    canvas.fill(parapet, parapet_colour)
    canvas.shade((x0, y1, x1, y1 + 0.3), 0.6)
    for x in rng.uniform(x0, x1 - 0.4, rng.integers(5)):
        canvas.fill((x, y1 - rng.uniform(1.1, 1.5), x + rng.uniform(0.2, 0.6), y1 - 0.95), grey(rng, 50, 200, 0.3))
    return parapet


def paint_slats(canvas: Canvas, rect: Rect, *, spacing: float, share: float, shade: float) -> None:
    """Darkens level stripes that take this `share` of each `spacing`."""
    x0, y0, x1, y1 = rect
    for y in np.arange(y0, y1 - share * spacing, spacing):
        canvas.shade((x0, y, x1, y + share * spacing), shade)


def paint_panel(canvas: Canvas, rng: Generator, rect: Rect, wall: Floats) -> None:
    """Paints a blind panel in nearly the wall's colour."""
    canvas.fill(rect, wall * rng.uniform(0.8, 0.92))
    canvas.fill(grown(rect, -0.06), wall * rng.uniform(0.94, 1.08))


def paint_louvre(canvas: Canvas, rect: Rect, colour: Floats, spacing: float) -> None:
    """Paints the slats of a vent, or of a screen before air conditioners."""
    canvas.fill(rect, colour)
    paint_slats(canvas, rect, spacing=spacing, share=0.4, shade=0.6)


def paint_sign(canvas: Canvas, rng: Generator, rect: Rect, *, has_board: bool = True) -> None:
    """Paints rows of made-up letters, on a coloured board or straight on the wall."""
    x0, y0, x1, y1 = rect
    if has_board:
        canvas.fill(rect, rng.uniform(20, 255, 3))
    ink = rng.uniform(0, 255, 3)
    size = min(y1 - y0, x1 - x0) * rng.uniform(0.25, 0.6)
    rows = np.arange(y0 + size / 3, y1 - size, size * 1.5)
    columns = np.arange(x0 + size / 3, x1 - size, size)
    for y, x in itertools.product(rows, columns):
        for left, top, boldness in rng.random((3, 3)) * (0.6 * size):
            canvas.fill((x + left, y + top, x + left + boldness / 2 + 0.05, y + top + 0.7 * size - boldness), ink)
