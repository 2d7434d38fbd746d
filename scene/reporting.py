"""Describes window objects as they now stand, the user's edits included."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.formats.report import ReportedWindow
from ..core.outlines import axes_facing, normal_of, transformed
from .windows import carried, outline_in_building


def describe(name: str, windows: Sequence[Any], to_metres: Floats) -> dict[str, list[ReportedWindow]]:
    """In metres, by building: `name` itself, or a tile's several."""
    described: dict[str, list[ReportedWindow]] = {}
    for obj in (obj for obj in windows if obj.data.polygons):
        outline = carried(to_metres, outline_in_building(obj))
        axes = axes_facing(normal_of(outline))
        width, height = np.ptp(outline @ axes[:2].T, axis=0).round(4).tolist()
        labels = obj.get("id", ""), obj.get("kind", "window"), obj.get("score", 1.0), obj.get("wall", -1)
        window = ReportedWindow(obj.name, *labels, width, height, (outline - axes[2] * obj.get("offset", 0)).tolist())
        described.setdefault(f"{name}_{obj['part']}" if "part" in obj else name, []).append(window)
    return described or {name: []}


def moved(described: dict[str, list[ReportedWindow]], matrix: Floats) -> Iterator[tuple[str, list[ReportedWindow]]]:
    for name, windows in described.items():
        yield name, [replace(w, outline=transformed(matrix, np.array(w.outline)).tolist()) for w in windows]
