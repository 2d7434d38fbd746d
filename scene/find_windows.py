"""Find Windows from end to end, in steps that a modal operator or a plain loop can drive."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import bpy
from bpy.types import Object

from ..core.engine.tasks.find import FindWindows
from ..core.errors import InputError
from ..core.formats.report import ReportedWindow
from ..core.geometry.plausible_scale import check_storeys, no_windows_warning
from ..core.geometry.unsearchable import Cause, Unsearchable, UnsearchableError
from ..core.model import Findings, Region
from ..core.settings import Settings
from ..core.util.steps import Step, Steps
from ..core.util.wording import counted_by_kind
from . import engine
from .context import current_scene, mesh_of
from .custom_properties import properties_of
from .export.framed.own_objects import is_own_object
from .read.buildings import read_buildings
from .read.coordinates import reference_system, store_pose
from .read.mesh import MeshSnapshot
from .windows.history import has_history
from .windows.index import index
from .windows.make import MAKING, make_windows
from .windows.measuring import outlines_in_building
from .windows.objects import buildings_among, windows_by_building
from .windows.origins import CITY_LINK
from .windows.properties import is_window, kind_of
from .windows.repair import repair_scene
from .windows.reporting import describe_found
from .windows.unmade import UnmadeWindows, design_windows, name_windows

__all__ = [
    "Listing",
    "Outcome",
    "enrich",
    "is_first_run",
    "list_windows",
    "unit_is_assumed",
]

#: The stretch of the progress bar that the engine takes. Reading comes before it, and making the objects after.
FINDING_START = 0.02
FINDING_END = 0.95


@dataclass(frozen=True)
class Outcome:
    """What a run leaves."""

    #: Each building object with all its window objects, old and new.
    windows: dict[Object, list[Object]]
    #: What ran the networks, such as "cpu, float32".
    device: str
    #: By stage.
    seconds: dict[str, float]
    warnings: tuple[str, ...]

    @property
    def summary(self) -> str:
        """One line for the user. Joined or arrayed windows count as several."""
        counts: Counter[str] = Counter()
        for building, windows in self.windows.items():
            for window in windows:
                counts[kind_of(window)] += _count_of(window, building)
        return f"{counted_by_kind(counts)} on {self._where()} ({self.device})"

    def _where(self) -> str:
        """Names the one building, or says how many of several have any windows."""
        buildings = list(self.windows)
        if len(buildings) == 1:
            return f'"{buildings[0].name}"'
        with_windows = sum(len(windows) > 0 for windows in self.windows.values())
        if with_windows in (0, len(buildings)):
            return f"{len(buildings):,} buildings"
        return f"{with_windows:,} of {len(buildings):,} buildings"


@dataclass(frozen=True)
class Listing:
    """What a run leaves that makes no objects."""

    #: Each building's name with its windows, in the model's own coordinates.
    described: list[tuple[str, list[ReportedWindow]]]
    #: What an export takes in place of the objects. It is empty unless it was asked for.
    unmade: UnmadeWindows
    #: It lists no objects.
    outcome: Outcome


def _count_of(window: Object, building: Object) -> int:
    """Returns how many windows an object holds, without measuring the thousands that are plain."""
    is_plain = len(mesh_of(window).polygons) == 1 and not window.modifiers
    return 1 if is_plain else len(outlines_in_building(window, building))


def _read(
    objects: Sequence[Object], settings: Settings, *, selected_faces: bool
) -> Steps[tuple[list[MeshSnapshot], list[str]]]:
    """Reads the buildings, and returns them with any warnings. Raises `InputError` if there is nothing to search."""
    snapshots, warnings = yield from read_buildings(objects, settings, selected_faces=selected_faces, to_change=True)
    if not any(snapshot.building.textures for snapshot in snapshots):
        lacks_images = any(snapshot.lacks_image.any() for snapshot in snapshots)
        cause = Cause.UNREADABLE_IMAGES if lacks_images else Cause.NO_TEXTURED_WALL
        raise UnsearchableError(Unsearchable(cause, warnings[0]))
    if selected_faces and not any(snapshot.building.chosen.any() for snapshot in snapshots):
        raise InputError("No face is selected; select the faces to search in Edit Mode.")
    return snapshots, warnings


def unit_is_assumed(objects: Sequence[Object], settings: Settings) -> bool:
    """Returns whether nothing vouches for the buildings' size: not the user, their file, nor an earlier search."""
    buildings = buildings_among(objects)
    if settings.names_the_unit or reference_system(buildings, settings.crs):
        return False
    return not any(has_history(building) or CITY_LINK in properties_of(building) for building in buildings)


def _check_scale(task: FindWindows, findings: Findings) -> list[str]:
    """Refuses findings that show the model's size to be wrong. Returns a warning if they cannot show it."""
    check_storeys(findings.windows, task.settings)
    return [] if any(findings.windows) else [no_windows_warning(task.buildings)]


def is_first_run() -> bool:
    """Returns whether the scene holds nothing from an earlier run: no window, and no record of one."""
    return not any(is_window(obj) or has_history(obj) or is_own_object(obj) for obj in current_scene().objects)


def list_windows(
    objects: Sequence[Object], settings: Settings, regions: Sequence[Region], *, for_export: bool = False
) -> Steps[Listing]:
    """Finds the windows of a first run, and makes no objects. It is for a scene that will not be kept.

    Args:
        for_export: Also cut the crops, and design the windows. A report alone needs neither.
    """
    start = time.perf_counter()
    snapshots, warnings = yield from _read(objects, settings, selected_faces=False)
    reading_seconds = time.perf_counter() - start

    buildings = [snapshot.building for snapshot in snapshots]
    task = FindWindows(
        buildings=buildings, settings=settings, regions=regions, with_crops=for_export, for_editing=False
    )
    is_unit_assumed = not regions and unit_is_assumed(objects, settings)
    with engine.job_folder() as folder:
        findings = yield from engine.run(task, FINDING_START, FINDING_END, folder=folder)
        if is_unit_assumed:
            warnings += _check_scale(task, findings)
        seconds = {"read": reading_seconds, **findings.seconds}
        named_at = name_windows(snapshots, findings, settings.offset)
        unmade: UnmadeWindows = {}
        if for_export:
            start = time.perf_counter()
            unmade = design_windows(named_at, findings.pages)
            seconds["objects"] = time.perf_counter() - start
    for site in named_at:
        store_pose(site.building, site.snapshot.pose)
    return Listing(
        described=[building for site, windows in named_at.items() for building in describe_found(site, windows)],
        unmade=unmade,
        outcome=Outcome(windows={}, device=findings.device, seconds=seconds, warnings=(*warnings, *findings.warnings)),
    )


def enrich(
    objects: Sequence[Object], settings: Settings, regions: Sequence[Region] = (), *, selected_faces: bool = False
) -> Steps[Outcome]:
    """Finds the windows of some buildings, and makes or updates their objects. A window stands for its building.

    Args:
        regions: If given, only these parts of the textures are searched, and windows are only added.
        selected_faces: Search only the selected faces, and only add windows.
    """
    start = time.perf_counter()
    snapshots, warnings = yield from _read(objects, settings, selected_faces=selected_faces)
    reading_seconds = time.perf_counter() - start

    task = FindWindows(buildings=[snapshot.building for snapshot in snapshots], settings=settings, regions=regions)
    is_unit_assumed = not (regions or selected_faces) and unit_is_assumed(objects, settings)
    with engine.job_folder() as folder:
        findings = yield from engine.run(task, FINDING_START, FINDING_END, folder=folder)
        if is_unit_assumed:
            warnings += _check_scale(task, findings)
        yield Step(FINDING_END, MAKING)
        start = time.perf_counter()
        # Objects made in Edit Mode would fall outside its undo history.
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        # The user may have gone on working meanwhile.
        repair_scene()
        buildings = yield from make_windows(snapshots, findings, settings.offset, FINDING_END, in_regions=bool(regions))
    if not buildings:
        raise InputError("The building was deleted during the run; undo that and run again.")

    index.catch_up_with_own_work(buildings)
    windows_of = windows_by_building()
    return Outcome(
        windows={building: windows_of[building] for building in buildings},
        device=findings.device,
        seconds={"read": reading_seconds, **findings.seconds, "objects": time.perf_counter() - start},
        warnings=(*warnings, *findings.warnings),
    )
