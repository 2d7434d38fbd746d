"""Describes windows for reports: objects as they now stand, the user's edits included, or a run's findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.formats.report import ReportedWindow, window_id
from ...core.model import Findings, Window
from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..context import current_scene
from ..read.coordinates import full_name, metres_to_model
from ..read.mesh import MeshSnapshot
from .measuring import outlines_in_building, transform_outlines
from .names import free_names_by_kind, name_order
from .properties import read_labels


def describe_windows(name: str, windows: Sequence[Object], to_metres: Floats) -> dict[str, list[ReportedWindow]]:
    """Returns a building's windows for a report, under `name`, or under NAME_NUMBER for each building of a tile.

    An object that holds several windows gives one for each. The second is called NAME_2, and its id is derived from the
    object's.

    Args:
        to_metres: The 4 x 4 matrix from the building's own coordinates to the metres that the outlines are wanted in.
    """
    owners = []
    outlines = []
    for obj in windows:
        for number, outline in enumerate(outlines_in_building(obj), start=1):
            owners.append((obj, number))
            outlines.append(outline)
    outlines = transform_outlines(to_metres, outlines)
    all_axes = Rings(outlines).axes()

    described: dict[str, list[ReportedWindow]] = {}
    for (obj, number), outline, axes in zip(owners, outlines, all_axes, strict=True):
        labels = read_labels(obj)
        window = Window(
            kind=labels.kind,
            score=labels.score,
            wall=labels.wall,
            outline=outline - labels.offset * axes[2],
            axes=axes,
            texture=-1,
            layout=labels.layout,
        )
        if number == 1:
            reported = ReportedWindow.of(window, obj.name, labels.id)
        else:
            derived_id = window_id(f"{labels.id}/{number}", np.zeros(3), set())
            reported = ReportedWindow.of(window, f"{obj.name}_{number}", derived_id)
        described.setdefault(name if labels.part is None else f"{name}_{labels.part}", []).append(reported)
    return described or {name: []}


def describe_found(snapshots: Sequence[MeshSnapshot], findings: Findings) -> Iterator[tuple[str, list[ReportedWindow]]]:
    """Yields each building's name and windows in the model's coordinates, named as their objects would be."""
    objects = {obj.session_uid: obj for obj in current_scene().objects}
    names = free_names_by_kind()
    for snapshot, windows in zip(snapshots, findings.windows, strict=True):
        if not snapshot.building.textures:
            continue
        building = objects[snapshot.session_uid]
        to_building = np.linalg.inv(snapshot.to_metres)
        taken: set[str] = set()
        described: dict[str, list[ReportedWindow]] = {}
        for window in windows:
            new_id = window_id(building.name, transformed(to_building, window.centre), taken)
            part_name = full_name(building) + window.building.removeprefix(snapshot.building.name)
            described.setdefault(part_name, []).append(ReportedWindow.of(window, next(names[window.kind]), new_id))
        for reported in described.values():
            reported.sort(key=lambda window: name_order(window.name))
        yield from transform_report(described or {full_name(building): []}, metres_to_model(snapshot.pose))


def transform_report(
    described: dict[str, list[ReportedWindow]], matrix: Floats
) -> Iterator[tuple[str, list[ReportedWindow]]]:
    """Yields each building's name and windows, with the outlines carried by a 4 x 4 matrix."""
    for name, windows in described.items():
        outlines = [transformed(matrix, np.array(window.outline)).tolist() for window in windows]
        yield name, [replace(window, outline=outline) for window, outline in zip(windows, outlines, strict=True)]
