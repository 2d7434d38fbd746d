"""Describes windows for reports: objects as they now stand, the user's edits included, or a run's findings."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from bpy.types import Object

from ...core.formats.report import ReportedWindow, converted, window_id
from ...core.model import Window
from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..read.coordinates import full_name, metres_to_model
from .factory import Site
from .measuring import outlines_in_building, transform_outlines
from .properties import read_labels
from .unmade import NamedWindow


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


def describe_found(site: Site, windows: Sequence[NamedWindow]) -> Iterator[tuple[str, list[ReportedWindow]]]:
    """Yields a building's name, or each of a tile's, with windows that have no objects, in the model's coordinates."""
    name = full_name(site.building)
    described: dict[str, list[ReportedWindow]] = {}
    for named in windows:
        part_name = name + named.window.building.removeprefix(site.snapshot.building.name)
        described.setdefault(part_name, []).append(ReportedWindow.of(named.window, named.name, named.id))
    return transform_report(described or {name: []}, metres_to_model(site.snapshot.pose))


def transform_report(
    described: dict[str, list[ReportedWindow]], matrix: Floats
) -> Iterator[tuple[str, list[ReportedWindow]]]:
    """Yields each building's name and windows, with the outlines carried by a 4 x 4 matrix."""
    for name, windows in described.items():
        yield name, converted(windows, partial(transformed, matrix))
