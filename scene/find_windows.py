"""Find Windows from end to end, in steps that a modal operator or a plain loop can drive."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import bpy

from ..core.errors import InputError
from ..core.formats.exchange import findings_from_json
from ..core.formats.report import ReportedWindow
from ..core.model import Findings, Region
from ..core.settings import Settings
from ..core.util.steps import Steps
from ..core.util.wording import counted
from . import engine
from .read.buildings import read_buildings
from .read.mesh import MeshSnapshot
from .windows.index import index
from .windows.make import make_windows
from .windows.objects import windows_by_building
from .windows.reporting import describe_found

FINDING = (0.02, 0.95)


@dataclass(frozen=True)
class Outcome:
    #: Each building object with all its window objects, old and new.
    windows: dict[Any, list[Any]]
    device: str
    seconds: dict[str, float]
    warnings: tuple[str, ...]

    @property
    def summary(self) -> str:
        where = f'"{next(iter(self.windows)).name}"' if len(self.windows) == 1 else f"{len(self.windows)} buildings"
        return f"{counted(sum(map(len, self.windows.values())), 'window')} on {where} ({self.device})"


def _read(
    objects: Sequence[Any], settings: Settings, selected_faces: bool
) -> Steps[tuple[list[MeshSnapshot], list[str]]]:
    snapshots, warnings = yield from read_buildings(objects, settings, selected_faces=selected_faces, to_change=True)
    if not any(snapshot.building.textures for snapshot in snapshots):
        raise InputError(warnings[0])
    if selected_faces and not any(snapshot.building.chosen.any() for snapshot in snapshots):
        raise InputError("No face is selected; select the faces to search in Edit Mode.")
    return snapshots, warnings


def _find(job: engine.Job, regions: Sequence[Region], *, with_crops: bool) -> Steps[Findings]:
    answer = yield from job.run("find", *FINDING, regions=[asdict(region) for region in regions], with_crops=with_crops)
    yield FINDING[1], "Making windows", False
    return findings_from_json(answer)


def list_windows(
    objects: Sequence[Any], settings: Settings, regions: Sequence[Region]
) -> Steps[tuple[list[tuple[str, list[ReportedWindow]]], Outcome]]:
    """The report on buildings that have no windows yet, without the crops and the objects that it has no need of."""
    start = time.perf_counter()
    snapshots, warnings = yield from _read(objects, settings, selected_faces=False)
    seconds = {"read": time.perf_counter() - start}
    with engine.job([snapshot.building for snapshot in snapshots], settings) as job:
        findings = yield from _find(job, regions, with_crops=False)
    outcome = Outcome({}, findings.device, seconds | findings.seconds, (*warnings, *findings.warnings))
    return list(describe_found(snapshots, findings)), outcome


def enrich(
    objects: Sequence[Any], settings: Settings, regions: Sequence[Region] = (), *, selected_faces: bool = False
) -> Steps[Outcome]:
    start = time.perf_counter()
    snapshots, warnings = yield from _read(objects, settings, selected_faces)
    reading_seconds = time.perf_counter() - start
    with engine.job([snapshot.building for snapshot in snapshots], settings) as job:
        findings = yield from _find(job, regions, with_crops=True)
        start = time.perf_counter()
        # Objects made in Edit Mode would fall outside its undo history.
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        buildings = yield from make_windows(
            snapshots, findings, settings.offset, FINDING[1], add_only=bool(regions) or selected_faces
        )
    if not buildings:
        raise InputError("The building was deleted during the run; undo that and run again.")
    index.start_afresh()
    windows = windows_by_building()
    seconds = {"read": reading_seconds, **findings.seconds, "objects": time.perf_counter() - start}
    return Outcome({obj: windows[obj] for obj in buildings}, findings.device, seconds, (*warnings, *findings.warnings))
