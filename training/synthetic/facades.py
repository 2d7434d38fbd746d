"""Synthetic facades with exact labels: rows of floors, each a repeating run of bays."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core.shapes import boxes as bx
from ...core.util.arrays import Floats
from ..data.sample import DOOR, UNSURE, WINDOW, Sample
from .openings import Glazing, paint_balcony, paint_door, paint_look_alike, paint_railing, paint_window
from .painting import Canvas, Rect, grain, grey, grown, wall_colour

#: Window families: chance, and ranges in metres for the width, the height and the pier beside it.
FAMILIES = {
    "tall": (0.26, (0.8, 1.8), (1.4, 2.8), (0.5, 2.4)),
    "square": (0.24, (1.0, 2.2), (1.0, 1.8), (0.4, 2.6)),
    "wide": (0.17, (2.0, 3.8), (0.9, 2.0), (0.3, 2.0)),
    "band": (0.09, (3.6, 6.5), (0.8, 1.9), (0.35, 1.5)),
    "tiny": (0.12, (0.5, 1.0), (0.5, 1.2), (0.5, 2.8)),
    "grid": (0.09, (0.9, 2.6), (1.5, 2.7), (0.28, 0.6)),
    "slit": (0.03, (0.45, 0.8), (1.5, 2.7), (0.4, 2.0)),
}


@dataclass(frozen=True)
class Bay:
    """One column of a facade. `content` is a window shape, "balcony", "blank" or a look-alike's kind."""

    content: str
    width: float
    height: float
    pier: float
    #: From the top of the floor down to the opening.
    drop: float


def _random_bays(rng: Generator, floor_height: float) -> list[Bay]:
    def draw(content: str) -> Bay:
        chances = [family[0] for family in FAMILIES.values()]
        _, *ranges = list(FAMILIES.values())[rng.choice(len(FAMILIES), p=chances)]
        width, height, pier = (rng.uniform(*span) for span in ranges)
        if content == "balcony":
            return Bay(content, rng.uniform(2, 4.5), floor_height - 0.4, rng.uniform(0.4, 1.2), 0.3)
        if content == "round":
            width = height = rng.uniform(0.7, 1.8)
        stair = floor_height / 2 if bays and rng.random() < 0.12 else 0
        return Bay(content, width, min(height, floor_height - 0.7), pier, drop + stair)

    drop = rng.uniform(0.3, 0.6)
    bays: list[Bay] = []
    main = draw(rng.choice(["square", "arched", "round", "panel", "blank"], p=[0.85, 0.05, 0.025, 0.035, 0.04]))
    bays += [main] * rng.integers(1, 4)
    if rng.random() < 0.2:  # A pair of windows with a narrow pier between them.
        bays.insert(0, Bay(main.content, main.width, main.height, rng.uniform(0.32, 0.55), main.drop))
    for _ in range(rng.choice(4, p=[0.4, 0.3, 0.2, 0.1])):
        extra = rng.choice(
            ["square", "round", "balcony", "blank", "panel", "vent"], p=[0.5, 0.06, 0.2, 0.14, 0.06, 0.04]
        )
        bays.insert(rng.integers(len(bays) + 1), draw(extra))
    return bays


def _paint_structure(canvas: Canvas, rng: Generator, floors: Floats, columns: list[tuple[float, Bay]]) -> None:
    """Joints, string courses, spandrels and pilasters: lines and rectangles that are not windows."""
    width, height = canvas.width, canvas.height
    if rng.random() < 0.3:
        depth = rng.uniform(0.75, 0.95)
        for y in np.arange(0, height, (floors[1] - floors[0]) / rng.integers(1, 9)):
            canvas.shade((0, y, width, y + 0.05), depth)
        for x in np.arange(0, width, rng.uniform(0.8, 4)) if rng.random() < 0.7 else ():
            canvas.shade((x, 0, x + 0.05, height), depth)
    first = columns[0][1]
    tone = rng.choice([rng.uniform(0.6, 0.92), rng.uniform(1.08, 1.3)])
    layout = rng.choice(["plain", "ribbon", "strip", "spandrel"], p=[0.6, 0.13, 0.14, 0.13])
    for y in floors if layout == "ribbon" else ():
        canvas.shade((0, y + first.drop, width, y + first.drop + first.height), tone)
    for x, bay in columns:
        if layout == "strip":
            canvas.shade((x, 0, x + bay.width, height), tone)
        for y in floors + bay.drop + bay.height if layout == "spandrel" else ():
            canvas.shade((x, y + 0.15, x + bay.width, y + 0.8), (1 + tone) / 2)
    if rng.random() < 0.35:
        thick, shadow = rng.uniform(0.08, 0.3), rng.uniform(0.5, 0.9)
        for y in floors[:: rng.integers(1, 3)]:
            canvas.shade((0, y - thick, width, y), 1.15)
            canvas.shade((0, y, width, y + thick), shadow)
    if rng.random() < 0.3:
        shadow = rng.uniform(0.5, 0.9)
        for x, bay in columns[:: rng.integers(1, 5)]:
            middle, half = x + bay.width + bay.pier / 2, min(bay.pier / 4, 0.3)
            canvas.shade((middle - half, 0, middle + half / 2, height), 1.12)
            canvas.shade((middle + half / 2, 0, middle + half * 1.3, height), shadow)


def _paint_masonry(canvas: Canvas, rng: Generator, floors: Floats) -> None:
    """Stone blocks, corner stones and toothed cornices: rows of small rectangles that are not windows."""
    if rng.random() < 0.15:
        long, high, spread = rng.uniform(0.6, 1.6), rng.uniform(0.35, 0.8), rng.uniform(0.02, 0.1)
        for row, y in enumerate(np.arange(rng.choice([0, canvas.height - 5]), canvas.height, high)):
            for x in np.arange(-long * (row % 2) / 2, canvas.width, long):
                canvas.shade((x, y, x + long - 0.05, y + high - 0.05), 1.08 + rng.normal(0, spread))
    if rng.random() < 0.08:
        x, stone = rng.choice([0, canvas.width - 0.9]), grey(rng, 150, 235)
        for row, y in enumerate(np.arange(0, canvas.height, 0.6)):
            canvas.fill((x, y, x + 0.6 + 0.3 * (row % 2), y + 0.52), stone * rng.uniform(0.85, 1))
    if rng.random() < 0.18:
        y, high, tooth = rng.choice(floors), rng.uniform(0.25, 0.5), rng.uniform(0.3, 1.1)
        canvas.shade((0, y - high - rng.uniform(0.2, 0.6), canvas.width, y - high), 1.35)
        for x in np.arange(0, canvas.width, tooth):
            canvas.shade((x, y - high, x + 0.65 * tooth, y), rng.uniform(0.35, 0.55))


def weather(canvas: Canvas, rng: Generator, strength: float = 1.0) -> None:
    """Stains, streaks and surface grain."""
    shape, metre = canvas.rgb.shape, canvas.scale
    stains = grain(rng, shape, 3 * metre, 3 * metre) * rng.uniform(0, 0.06)
    streaks = grain(rng, shape, 0.3 * metre, 3 * metre) * rng.uniform(0, 0.03)
    surface = grain(rng, shape, 0.2 * metre, 0.12 * metre) * rng.uniform(0, 0.05)
    canvas.rgb *= (1 + strength * (stains + streaks + surface))[..., None]


def random_facade(rng: Generator, width: float, height: float, pixels_per_metre: float) -> Sample:
    """A clean facade of `width` by `height` metres with windows set in a wall, in a style drawn from `rng`."""
    wall = wall_colour(rng)
    canvas = Canvas(width, height, pixels_per_metre, wall)
    style = Glazing.random(rng, wall)
    floor_height = rng.uniform(2.6, 3.6) if rng.random() < 0.6 else rng.uniform(3.6, 4.8)
    bays = _random_bays(rng, floor_height)
    floors = np.arange(-rng.uniform(0, floor_height), height + floor_height, floor_height)
    columns, x = [], rng.uniform(-4, 1.5)
    for bay in itertools.cycle(bays):
        columns.append((x, bay))
        x += bay.width + bay.pier + 2 * style.surround
        if x > width:
            break
    _paint_structure(canvas, rng, floors, columns)
    _paint_masonry(canvas, rng, floors)

    labels: list[tuple[Rect, int]] = []
    street = height - rng.uniform(3, 4) if rng.random() < 0.3 else np.inf
    missing = rng.choice([0, 0.1, 0.6], p=[0.7, 0.22, 0.08])
    railed, conditioned = rng.random(2) < (0.1, 0.12)
    parapet = wall * rng.uniform(0.8, 1.2) if rng.random() < 0.6 else wall_colour(rng)
    for y, (x, bay) in itertools.product(floors, columns):
        rect = x, y + bay.drop, x + bay.width, y + bay.drop + bay.height
        if bay.content == "blank" or rect[3] > street or rect[1] > height or rng.random() < missing:
            continue
        if bay.content == "balcony":
            paint_balcony(canvas, rng, rect, style, parapet)
            labels.append((rect, UNSURE))
        elif bay.content in ("panel", "vent"):
            paint_look_alike(canvas, rng, rect, wall, bay.content)
        else:
            paint_window(canvas, rng, rect, style, bay.content)
            labels.append((rect, WINDOW))
            if railed and bay.height > 1.7:
                paint_railing(canvas, (x - 0.1, rect[3] - 0.9, rect[2] + 0.1, rect[3]), style.frame * 0.5)
            if conditioned and rng.random() < 0.4:
                canvas.fill((x, rect[3] + 0.15, x + 0.8, rect[3] + 0.65), grey(rng, 170, 240))
                canvas.shade((x + 0.1, rect[3] + 0.25, x + 0.45, rect[3] + 0.58), 0.6)
    if street < height:
        labels += _paint_street_floor(canvas, rng, street, style)

    cover = np.zeros(canvas.rgb.shape[:2], np.float32)
    if rng.random() < 0.12:
        middle = rng.random(2) * (width, height)
        sign = grown(tuple(bx.around(middle, rng.uniform(0.6, 4, 2))), 0.1)
        paint_look_alike(canvas, rng, sign, wall, "sign")
        x0, y0, x1, y1 = np.maximum(canvas.snap(sign), 0)
        cover[y0:y1, x0:x1] = 1
    return finished(canvas, rng, labels).hidden_by(cover)


def finished(canvas: Canvas, rng: Generator, labels: list[tuple[Rect, int]]) -> Sample:
    """The canvas weathered, with its labels in pixels."""
    weather(canvas, rng)
    rgb = canvas.rgb.clip(0, 255).astype(np.uint8)
    sample = Sample.of(rgb, [canvas.snap(rect) for rect, _ in labels], [kind for _, kind in labels])
    return sample.warped(np.eye(2, 3), rgb.shape[1], rgb.shape[0])


def _paint_street_floor(canvas: Canvas, rng: Generator, top: float, style: Glazing) -> list[tuple[Rect, int]]:
    labels: list[tuple[Rect, int]] = []
    ground = canvas.height
    canvas.fill((0, top, canvas.width, ground), style.wall * rng.uniform(0.65, 1.05))
    x = rng.uniform(0, 2)
    while x < canvas.width:
        if rng.random() < 0.4:
            step = rng.choice([0, rng.uniform(0.1, 0.4)])
            rect = x, ground - step - rng.uniform(2, 2.6), x + rng.uniform(0.9, 2.2), ground - step
            paint_door(canvas, rng, rect, style)
            labels.append((rect, DOOR))
        elif rng.random() < 0.6:
            rect = x, top + 0.5, x + rng.uniform(0.9, 2), ground - 1.0
            paint_window(canvas, rng, rect, style)
            labels.append((rect, WINDOW))
        else:  # A shop front under its sign, which is no window.
            rect = x, top + 0.9, x + rng.uniform(2.5, 5), ground - 0.1
            canvas.fill(rect, style.glass)
            paint_look_alike(canvas, rng, (x, top + 0.2, rect[2], rect[1]), style.wall, "sign")
        x = rect[2] + rng.uniform(0.7, 2.5)
    return labels
