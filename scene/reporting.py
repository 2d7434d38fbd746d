"""Describes window objects as they now stand, the user's edits included."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.formats.report import ReportedWindow
from .ledger import read_ledger
from .reading import to_metres, transformed
from .windows import corners_in_building, normal_of


def describe(building: Any, windows: Sequence[Any]) -> list[ReportedWindow]:
    ledger, matrix = read_ledger(building), to_metres(building)
    to_scene = np.array(building.matrix_world, dtype=float) @ np.linalg.inv(matrix)
    described = []
    for obj in windows:
        if not obj.data.polygons:
            continue
        ring = list(max(obj.data.polygons, key=lambda polygon: polygon.area).vertices)
        outline = transformed(matrix, corners_in_building(obj)[ring])
        if obj.matrix_world.is_negative:
            outline = outline[::-1]
        normal, entry = normal_of(outline), ledger.get(obj.get("id"))
        outline = outline - normal * (entry.offset if entry else 0)
        right = np.array([-normal[1], normal[0], 0]) / max(np.hypot(*normal[:2]), 1e-9)
        width, height = (round(float(np.ptp(outline @ axis)), 4) for axis in (right, np.cross(normal, right)))
        labels = obj.get("id", ""), obj.get("kind", "window"), obj.get("score", 1.0), obj.get("wall", -1)
        described.append(ReportedWindow(obj.name, *labels, width, height, transformed(to_scene, outline).tolist()))
    return described
