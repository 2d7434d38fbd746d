"""Describes windows for reports: objects as they now stand, the user's edits included, or a run's findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...core.formats.report import ReportedWindow, window_id
from ...core.model import Findings
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..read.coordinates import full_name, metres_to_model
from ..read.mesh import MeshSnapshot
from .objects import free_names, name_order, rings_of


def describe_windows(name: str, windows: Sequence[Any], to_metres: Floats) -> dict[str, list[ReportedWindow]]:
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


def describe_found(snapshots: Sequence[MeshSnapshot], findings: Findings) -> Iterator[tuple[str, list[ReportedWindow]]]:
    """In the model's own coordinates, with the names and the ids that their objects would get."""
    objects = {obj.session_uid: obj for obj in bpy.context.scene.objects}
    names = {kind: free_names(kind, set(bpy.data.objects.keys())) for kind in ("window", "door")}
    for snapshot, windows in zip(snapshots, findings.windows, strict=True):
        building, taken, to_local = objects[snapshot.session_uid], set[str](), np.linalg.inv(snapshot.to_metres)
        name, described = full_name(building), dict[str, list[ReportedWindow]]()
        named = [(next(names[window.kind]), window) for window in windows]
        for own, window in sorted(named, key=lambda pair: name_order(pair[0])):
            key = window_id(building.name, transformed(to_local, window.centre), taken)
            part = name + window.building.removeprefix(snapshot.building.name)
            described.setdefault(part, []).append(ReportedWindow.of(window, own, key))
        if snapshot.building.textures:
            yield from transform_report(described or {name: []}, metres_to_model(snapshot.pose))


def transform_report(
    described: dict[str, list[ReportedWindow]], matrix: Floats
) -> Iterator[tuple[str, list[ReportedWindow]]]:
    for name, windows in described.items():
        yield name, [replace(w, outline=transformed(matrix, np.array(w.outline)).tolist()) for w in windows]
