"""Surveys buildings with their windows as they stand, and writes views and training data of them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.settings import Settings, ViewSettings
from ..core.shapes.outlines import transformed
from ..core.survey.facade import Facade
from ..core.util.arrays import Floats
from ..core.util.steps import Steps
from . import engine
from .read.buildings import read_buildings
from .read.colour_source import colour_source
from .read.mesh import MeshSnapshot
from .windows.history import PROPERTY
from .windows.index import index
from .windows.objects import windows_by_building
from .windows.reporting import describe_windows


@dataclass(frozen=True)
class Survey:
    #: By the building's session UID: each facade, with its triangles in the building's own coordinates.
    facades: dict[int, list[tuple[Facade, Floats]]]
    warnings: tuple[str, ...]


def is_searched(building: Any) -> bool:
    """Whether its windows are known. One without a texture has nothing to search."""
    is_textured = any(colour_source(slot.material) for slot in building.material_slots)
    return PROPERTY in building or building in index.tables() or not is_textured


def _ask(
    task: str, objects: Sequence[Any], settings: Settings, **request: Any
) -> Steps[tuple[list[MeshSnapshot], list[str], Any]]:
    snapshots, warnings = yield from read_buildings(objects, settings)
    windows = {building.session_uid: own for building, own in windows_by_building().items()}
    described = (
        describe_windows("", windows.get(snapshot.session_uid, []), snapshot.to_metres) for snapshot in snapshots
    )
    outlines = [[w.outline for own in parts.values() for w in own if w.kind == "window"] for parts in described]
    with engine.job([snapshot.building for snapshot in snapshots], settings) as job:
        return snapshots, warnings, (yield from job.run(task, outlines=outlines, **request))


def survey(objects: Sequence[Any], settings: Settings, database: Path | None = None) -> Steps[Survey]:
    request = {"database": database and str(database), "source": Path(bpy.data.filepath).name or "untitled.blend"}
    snapshots, warnings, answer = yield from _ask(
        "survey", objects, settings, as_the_paper=settings.preset == "paper", **request
    )
    facades = {}
    for snapshot, own in zip(snapshots, answer, strict=True):
        to_local = np.linalg.inv(snapshot.to_metres)
        facades[snapshot.session_uid] = [
            (Facade(**facade), transformed(to_local, np.array(shape))) for facade, shape in own
        ]
    return Survey(facades, tuple(warnings))


def capture(objects: Sequence[Any], settings: Settings, views: ViewSettings, folder: Path) -> Steps[int]:
    return (yield from _ask("capture", objects, settings, views=asdict(views), target=str(folder)))[2]


def export_labels(objects: Sequence[Any], settings: Settings, folder: Path) -> Steps[int]:
    return (yield from _ask("labels", objects, settings, target=str(folder)))[2]
