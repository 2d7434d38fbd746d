"""Paints the lines and rectangles of a wall that are not windows."""

import numpy as np
from numpy.random import Generator

from .bays import Grid
from .painting import Canvas, chance, grey, pick


def paint_structure(canvas: Canvas, rng: Generator, grid: Grid) -> None:
    """Paints, each by chance, joints, tinted strips, string courses and pilasters."""
    if chance(rng, 0.3):
        _paint_joints(canvas, rng, grid)
    _paint_strips(canvas, rng, grid)
    if chance(rng, 0.35):
        thickness = rng.uniform(0.08, 0.3)
        shadow = rng.uniform(0.5, 0.9)
        for y in grid.floor_tops[:: rng.integers(1, 3)]:
            canvas.shade((0, y - thickness, canvas.width, y), 1.15)
            canvas.shade((0, y, canvas.width, y + thickness), shadow)
    if chance(rng, 0.3):
        shadow = rng.uniform(0.5, 0.9)
        for x, bay in grid.columns[:: rng.integers(1, 5)]:
            middle = x + bay.width + bay.pier / 2
            half = min(bay.pier / 4, 0.3)
            canvas.shade((middle - half, 0, middle + half / 2, canvas.height), 1.12)
            canvas.shade((middle + half / 2, 0, middle + half * 1.3, canvas.height), shadow)


def _paint_joints(canvas: Canvas, rng: Generator, grid: Grid) -> None:
    shade = rng.uniform(0.75, 0.95)
    for y in np.arange(0, canvas.height, grid.floor_height / rng.integers(1, 9)):
        canvas.shade((0, y, canvas.width, y + 0.05), shade)
    if chance(rng, 0.7):
        for x in np.arange(0, canvas.width, rng.uniform(0.8, 4)):
            canvas.shade((x, 0, x + 0.05, canvas.height), shade)


def _paint_strips(canvas: Canvas, rng: Generator, grid: Grid) -> None:
    """Tints the wall between the windows of each row, of each column, or under each window."""
    tone = rng.choice([rng.uniform(0.45, 0.92), rng.uniform(1.08, 1.3)])
    pattern = pick(rng, {"none": 0.55, "rows": 0.14, "columns": 0.18, "spandrels": 0.13})
    if pattern == "rows":
        _, first = grid.columns[0]
        for y in grid.floor_tops + first.drop:
            canvas.shade((0, y, canvas.width, y + first.height), tone)
    for x, bay in grid.columns:
        if pattern == "columns":
            canvas.shade((x, 0, x + bay.width, canvas.height), tone)
        if pattern == "spandrels":
            for y in grid.floor_tops + bay.drop + bay.height:
                canvas.shade((x, y + 0.15, x + bay.width, y + 0.8), (1 + tone) / 2)


def paint_masonry(canvas: Canvas, rng: Generator, grid: Grid) -> None:
    """Paints, each by chance, stone blocks, corner stones and a toothed cornice."""
    if chance(rng, 0.18):
        length = rng.uniform(0.6, 1.6)
        course = rng.uniform(0.35, 0.8)
        spread = rng.uniform(0.02, 0.12)
        for row, y in enumerate(np.arange(rng.choice([0, canvas.height - 5]), canvas.height, course)):
            for x in np.arange(-length * (row % 2) / 2, canvas.width, length):
                canvas.shade((x, y, x + length - 0.05, y + course - 0.05), 1.08 + rng.normal(0, spread))
    if chance(rng, 0.08):
        x = rng.choice([0, canvas.width - 0.9])
        stone = grey(rng, 150, 235)
        for row, y in enumerate(np.arange(0, canvas.height, 0.6)):
            canvas.fill((x, y, x + 0.6 + 0.3 * (row % 2), y + 0.52), stone * rng.uniform(0.85, 1))
    if chance(rng, 0.18):
        y = rng.choice(grid.floor_tops)
        tooth_height = rng.uniform(0.25, 0.5)
        tooth_spacing = rng.uniform(0.3, 1.1)
        canvas.shade((0, y - tooth_height - rng.uniform(0.2, 0.6), canvas.width, y - tooth_height), 1.35)
        for x in np.arange(0, canvas.width, tooth_spacing):
            canvas.shade((x, y - tooth_height, x + 0.65 * tooth_spacing, y), rng.uniform(0.35, 0.55))


def paint_fins(canvas: Canvas, rng: Generator, grid: Grid) -> None:
    """Paints a projecting fin on each pier, whose shadow falls across the windows beside it."""
    colour = grey(rng, 140, 245)
    shadow_width = rng.uniform(0.1, 0.6)
    shadow = rng.uniform(0.45, 0.85)
    share = rng.uniform(0.5, 1)
    for x, bay in grid.columns:
        right = x + bay.width + bay.pier
        left = right - min(share * bay.pier, 0.8)
        canvas.fill((left, 0, right, canvas.height), colour)
        canvas.shade((left, 0, (2 * left + right) / 3, canvas.height), 0.8)
        canvas.shade((right, 0, right + shadow_width, canvas.height), shadow)
