"""Find Windows from end to end, in steps that a modal operator or a plain loop can drive."""

import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import bpy

from ..core.engine.client import Result, Steps
from ..core.errors import InputError
from ..core.formats.saved import findings_from_json, save_buildings
from ..core.model import Building, Findings, Region
from ..core.progress import Progress, silent
from ..core.settings import Settings
from . import engine
from .building import build
from .ledger import read_ledger
from .reading import Reader
from .windows import buildings_among, windows_by_building

#: Runs the core on buildings, with a private folder for its files.
Finder: TypeAlias = Callable[[list[Building], Settings, Sequence[Region], Path], Steps[Findings]]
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
        count = sum(map(len, self.windows.values()))
        where = f'"{next(iter(self.windows)).name}"' if len(self.windows) == 1 else f"{len(self.windows)} buildings"
        return f"{count:,} window{'s' * (count != 1)} on {where} ({self.device})"


def in_the_worker(
    buildings: list[Building], settings: Settings, regions: Sequence[Region], folder: Path
) -> Steps[Findings]:
    worker = engine.worker(settings.sam_size)
    save_buildings(buildings, folder)
    request = {
        "task": "find",
        "settings": asdict(settings),
        "regions": [asdict(region) for region in regions],
        "folders": {name: path and str(path) for name, path in vars(engine.folders()).items()},
    }
    return findings_from_json((yield from worker.run(request, folder, *FINDING)))


def enrich(
    objects: Sequence[Any], settings: Settings, regions: Sequence[Region] = (), find: Finder = in_the_worker
) -> Steps[Outcome]:
    """A building that cannot be used is named in a warning, unless no other can be used either."""
    buildings = buildings_among(objects)
    if not buildings:
        raise InputError("No mesh is selected; select a textured building first.")
    with tempfile.TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as name:
        folder, start = Path(name), time.perf_counter()
        reader, readings = Reader(folder), []
        warnings: list[str] = []
        # A script can change a mesh without telling Blender, which would then hand out the old one.
        for obj in buildings:
            obj.data.update_tag()
        for obj in buildings:
            try:
                if obj.library:
                    raise InputError(f'"{obj.name}" is linked from another file; make it local first.')
                read_ledger(obj)
                readings.append(reader.read(obj))
                warnings += readings[-1].warnings
            except InputError as refusal:
                warnings.append(str(refusal))
            yield 0, "Reading the model", False
        if not readings:
            raise InputError(warnings[0])
        reading_seconds = time.perf_counter() - start
        findings = yield from find([reading.building for reading in readings], settings, regions, folder)

        start = time.perf_counter()
        # Objects made in Edit Mode would fall outside its undo history.
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        buildings = yield from build(readings, findings, settings.offset, FINDING[1], add_only=bool(regions))
    if not buildings:
        raise InputError("The building was deleted during the run; undo that and run again.")
    bpy.context.view_layer.update()
    windows = windows_by_building()
    seconds = {"read": reading_seconds, **findings.seconds, "objects": time.perf_counter() - start}
    in_order = {obj: sorted(windows[obj], key=lambda window: (len(window.name), window.name)) for obj in buildings}
    return Outcome(in_order, findings.device, seconds, (*warnings, *findings.warnings))


def to_the_end(steps: Steps[Result], progress: Progress = silent) -> Result:
    """Blocks until the steps are done."""
    try:
        while True:
            done, step, idle = next(steps)
            progress(done, step)
            if idle:
                time.sleep(0.02)
    except StopIteration as finished:
        return finished.value
    finally:
        steps.close()
