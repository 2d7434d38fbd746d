"""The former calls of the survey, kept only until it has moved to `city_input` and `blender_model`."""
# mypy: ignore-errors
# ruff: noqa

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Iterable, Sequence

from ...core.errors import InputError
from ...core.formats.report import ReportedWindow
from ...core.settings import Settings
from ...core.survey.facade import Facade
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from ...core.util.wording import counted
from .blender_model import opened_model
from .city_input import search_city
from .fingerprints import made_from
from .runner import Done, Task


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


def stream_city(task, folder, progress, *, survey):
    search = search_city(task, progress, survey=survey)
    results = search.results
    return Enriched(
        facades=results.facades(),
        building_count=results.building_count,
        device=search.finder.device,
        warnings=search.warnings,
        sources=search.images,
    )


@contextmanager
def opened(task, progress):
    with opened_model(task, progress) as model:
        yield model.meshes, model.sources, model.settings
