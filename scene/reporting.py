"""Describes window objects as they now stand, the user's edits included."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.formats.report import ReportedWindow
from .importing import scene_origin
from .reading import to_metres, transformed
from .windows import corners_in_building, normal_of


def _rim(mesh: Any) -> list[int]:
    """The vertices around the edge, in the faces' order. A window may have been triangulated or subdivided."""
    rings = [list(polygon.vertices) for polygon in mesh.polygons]
    edges = [edge for ring in rings for edge in zip(ring, ring[1:] + ring[:1], strict=True)]
    inner = {(end, start) for start, end in edges}
    following = dict(edge for edge in edges if edge not in inner)
    rim = list(following)[:1]
    while rim and rim[-1] in following:
        rim.append(following.pop(rim[-1]))
    # A window that was given thickness has no rim; its largest face stands for it.
    return rim[:-1] or list(max(mesh.polygons, key=lambda polygon: polygon.area).vertices)


def describe(building: Any, windows: Sequence[Any]) -> list[ReportedWindow]:
    matrix = to_metres(building)
    to_scene = np.array(building.matrix_world, dtype=float) @ np.linalg.inv(matrix)
    to_scene[:3, 3] += scene_origin()
    described = []
    for obj in windows:
        if not obj.data.polygons:
            continue
        outline = transformed(matrix, corners_in_building(obj)[_rim(obj.data)])
        if obj.matrix_world.is_negative:
            outline = outline[::-1]
        normal = normal_of(outline)
        outline = outline - normal * obj.get("offset", 0)
        right = np.array([-normal[1], normal[0], 0]) / max(np.hypot(*normal[:2]), 1e-9)
        width, height = (round(float(np.ptp(outline @ axis)), 4) for axis in (right, np.cross(normal, right)))
        labels = obj.get("id", ""), obj.get("kind", "window"), obj.get("score", 1.0), obj.get("wall", -1)
        described.append(ReportedWindow(obj.name, *labels, width, height, transformed(to_scene, outline).tolist()))
    return described
