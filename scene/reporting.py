"""Describes window objects as they now stand, the user's edits included."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.formats.report import ReportedWindow
from ..core.outlines import transformed
from .windows import rings_of


def describe(name: str, windows: Sequence[Any], to_metres: Floats) -> dict[str, list[ReportedWindow]]:
    """In metres, by building: `name` itself, or a tile's several."""
    described: dict[str, list[ReportedWindow]] = {}
    windows = [obj for obj in windows if obj.data.polygons]
    rings = rings_of(windows, to_metres)
    axes = rings.axes()
    offsets = axes[:, 2] * np.reshape([obj.get("offset", 0) for obj in windows], (-1, 1))
    outlines, sizes = rings.split(rings.points - offsets[rings.owner]), rings.sizes(axes).round(4).tolist()
    for obj, outline, (width, height) in zip(windows, outlines, sizes, strict=True):
        labels = obj.get("id", ""), obj.get("kind", "window"), obj.get("score", 1.0), obj.get("wall", -1)
        window = ReportedWindow(obj.name, *labels, width, height, outline.tolist())
        described.setdefault(f"{name}_{obj['part']}" if "part" in obj else name, []).append(window)
    return described or {name: []}


def moved(described: dict[str, list[ReportedWindow]], matrix: Floats) -> Iterator[tuple[str, list[ReportedWindow]]]:
    for name, windows in described.items():
        yield name, [replace(w, outline=transformed(matrix, np.array(w.outline)).tolist()) for w in windows]
