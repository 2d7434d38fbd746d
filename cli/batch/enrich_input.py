"""One model, from its file to its results. It runs in the command's own process or on a worker."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.formats.kinds import is_city_model, suffix_of
from ...core.formats.report import ReportedWindow, write_report
from ...core.model import regions_from
from ...core.settings import Settings
from ...core.survey.facade import Facade
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from ...core.util.wording import counted
from ..console import quiet_blender
from .fingerprints import made_from
from .runner import Done, Task

CITY_EXPORTS = {"citygml", "cityjson"}


@dataclass
class Enriched:
    """A model with its windows."""

    #: For the report.
    windows: Iterable[tuple[str, Sequence[ReportedWindow]]] = ()
    facades: Iterable[Facade] = ()
    window_count: int = 0
    building_count: int = 0
    device: str = ""
    origin: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])
    seconds: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    #: The files that it was read from, besides the model's own.
    sources: Iterable[Path] = ()

    def done(self, task: Task, what: str) -> Done:
        where = counted(self.building_count, "building")
        summary = f"{what} on {where}" + f" ({self.device})" * bool(self.device)
        return Done(summary, self.building_count, self.warnings, self.origin, made_from(task, self.sources))


def stream_city(task: Task, folder: Path, progress: Progress, *, survey: bool) -> Enriched:
    """A city model needs no Blender unless an export does, and then need not fit in memory."""
    from ...core.city.sources import open_city
    from ...core.pipelines.city import Finder, enrich_city

    city, finder, kinds = open_city(task.input), Finder(task.settings, task.folders), task.exports
    results = enrich_city(
        city, finder, progress, survey=survey or bool(kinds), as_the_paper=task.settings.preset == "paper"
    )
    # A survey can still say that the walls are unreadable.
    if not (survey and results.building_count):
        finder.check()
    start = time.perf_counter()
    results.write(folder, task.stem.name, kinds)
    seconds = {**finder.seconds, "export": time.perf_counter() - start}
    counts = results.window_count, results.building_count
    details = {"seconds": seconds, "warnings": list(dict.fromkeys(finder.warnings)), "sources": finder.images}
    return Enriched(results.windows(), results.facades(), *counts, finder.device, **details)  # type: ignore[arg-type]


def _in_scene_axes(task: Task) -> Settings:
    """`--up` names an axis of the file, and Blender's importers take these formats to have Y up."""
    is_turned = suffix_of(task.input) in (".obj", ".gltf", ".glb")
    up = {"y": "z", "z": "-y", "-y": "y"}.get(task.settings.up, "auto") if is_turned else task.settings.up
    return replace(task.settings, up=up)


@contextmanager
def opened(task: Task, progress: Progress) -> Iterator[tuple[list[Any], list[Path], Settings]]:
    """The model's meshes in Blender, the files behind them, and the settings. Jobs then run in this process."""
    from ...scene.engine import in_this_process
    from ...scene.importing.models import open_model

    with in_this_process(task.folders, progress):
        with quiet_blender():
            meshes, sources = open_model(task.input, task.origin or task.shared_origin)
        yield meshes, sources, _in_scene_axes(task)


def find_unless_corrected(meshes: list[Any], settings: Settings, progress: Progress) -> Enriched:
    """Buildings that have windows already are taken as they stand."""
    from ...scene.find_windows import enrich
    from ...scene.survey import is_searched

    meshes[:] = [mesh.make_local() if mesh.library else mesh for mesh in meshes]
    new = [mesh for mesh in meshes if not is_searched(mesh)]
    try:
        outcome = run_blocking(enrich(new, replace(settings, crops="atlas")), progress)
    except InputError:
        # A survey can still say that their walls are unreadable.
        return Enriched()
    return Enriched(device=outcome.device, seconds=outcome.seconds, warnings=list(outcome.warnings))


def _through_blender(task: Task, folder: Path, progress: Progress) -> Enriched:
    from ...scene.export.city import export_city
    from ...scene.export.files import export_meshes, origin_for, save_blend
    from ...scene.find_windows import enrich, list_windows
    from ...scene.read.coordinates import full_name, metres_to_model, stored_pose, to_metres
    from ...scene.windows.objects import windows_by_building
    from ...scene.windows.reporting import describe_windows, transform_report

    kinds, name = task.exports, task.stem.name
    with opened(task, progress) as (meshes, sources, settings):
        # One image and material each is slow to make, and only a .blend file keeps them.
        settings = settings if "blend" in kinds else replace(settings, crops="atlas")
        regions, windows = regions_from(task.boxes, task.points), None
        if kinds or is_city_model(task.input) or windows_by_building(with_rejected=True):
            outcome = run_blocking(enrich(meshes, settings, regions), progress)
        else:
            windows, outcome = run_blocking(list_windows(meshes, settings, regions), progress)
        progress(1, "Exporting")
        start, origin = time.perf_counter(), origin_for(meshes, task.origin, task.shared_origin)
        if is_city_model(task.input) or CITY_EXPORTS & set(kinds):
            windows = list(run_blocking(export_city(meshes, settings, folder, name, CITY_EXPORTS & set(kinds))).items())
        elif windows is None:
            described = (
                (obj, describe_windows(full_name(obj), own, to_metres(obj))) for obj, own in outcome.windows.items()
            )
            windows = [
                pair for obj, own in described for pair in transform_report(own, metres_to_model(stored_pose(obj)))
            ]
        with quiet_blender():
            warnings = export_meshes(meshes, folder, name, kinds, task.export_settings, origin)
            if "blend" in kinds:
                save_blend(folder / f"{name}.blend")
    seconds, count = outcome.seconds | {"export": time.perf_counter() - start}, sum(len(own) for _, own in windows)
    warnings = [*outcome.warnings, *warnings]
    return Enriched(windows, (), count, len(windows), outcome.device, origin.tolist(), seconds, warnings, sources)


def enrich_model(task: Task, folder: Path, progress: Progress) -> Done:
    """Writes the report and the exports into `folder`."""
    if is_city_model(task.input) and set(task.exports) <= CITY_EXPORTS and not (task.boxes or task.points):
        model = stream_city(task, folder, progress, survey=False)
    else:
        model = _through_blender(task, folder, progress)
    done = model.done(task, counted(model.window_count, "window"))
    write_report(
        folder / f"{task.stem.name}.windows.json",
        task.input.name,
        model.windows,
        origin=model.origin,
        preset=task.settings.preset,
        device=model.device,
        seconds={stage: round(taken, 3) for stage, taken in model.seconds.items()},
        warnings=model.warnings,
        made_from=done.made_from,
    )
    return done
