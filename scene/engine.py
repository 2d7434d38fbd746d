"""The add-on's engine: which Python runs the worker, its jobs, and its installation."""

import importlib.util
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import bpy

from ..core.engine.client import Worker
from ..core.engine.install import environment
from ..core.engine.install.plans import OTHER_PACKAGES_MB, plan_for, this_machine
from ..core.engine.tasks.dispatch import perform
from ..core.errors import EngineError
from ..core.formats.exchange import save_buildings
from ..core.model import Building
from ..core.networks.catalogue import ModelFile, models_for
from ..core.settings import Folders, Settings
from ..core.util.paths import PACKAGE_FOLDER
from ..core.util.progress import Progress, sub_progress
from ..core.util.steps import Steps

ADDON = __package__.rpartition(".")[0]
_workers: dict[Path, Worker] = {}
_here: list[tuple[Folders, Progress]] = []


def _chosen(name: str) -> Path | None:
    """A path from the add-on's preferences. A .blend file has no say in what program runs."""
    addon = bpy.context.preferences.addons.get(ADDON)
    text = addon and addon.preferences and getattr(addon.preferences, name)
    return Path(text).expanduser() if text and not text.startswith("//") else None


def folders() -> Folders:
    usual = Folders()
    return Folders(_chosen("models") or usual.models, _chosen("weights") or usual.weights, _chosen("super_resolution"))


def engine_python() -> Path | None:
    if chosen := _chosen("python"):
        inside = [chosen / name for name in ("bin/python", "Scripts/python.exe", "python.exe")]
        return next((path for path in inside if path.is_file()), chosen)
    # As a Python module, Blender may already live in an environment that has everything.
    if not bpy.app.binary_path and all(map(importlib.util.find_spec, ("torch", "sam2", "embreex"))):
        return Path(sys.executable)
    return environment.engine_python() if environment.is_installed() else None


def missing_models(sam_size: str) -> list[ModelFile]:
    return [model for model in models_for(sam_size) if not model.is_in(folders().models)]


def is_ready(sam_size: str) -> bool:
    return engine_python() is not None and not missing_models(sam_size)


def download_notice(sam_size: str) -> list[str]:
    """What Install Engine will fetch, a line for each part."""
    lines = []
    if engine_python() is None:
        first, *others = plan_for(this_machine())
        lines.append(f"PyTorch, {first.build}: about {first.megabytes + OTHER_PACKAGES_MB:,} MB")
        lines += [f"({other.megabytes + OTHER_PACKAGES_MB:,} MB if pytorch.org is blocked)" for other in others]
    if megabytes := sum(model.size for model in missing_models(sam_size)) / 1e6:
        lines.append(f"Models: {megabytes:,.0f} MB")
    return lines


def _worker_for(python: Path) -> Worker:
    if python not in _workers:
        stop_workers()
        _workers[python] = Worker(python)
    return _workers[python]


def worker(sam_size: str | None) -> Worker:
    python = engine_python()
    if python is None:
        raise EngineError("The engine is not installed; click Install Engine in the sidebar's Windowsmith tab.")
    if missing := sam_size and missing_models(sam_size):
        raise EngineError(
            f"The model {missing[0].name} is missing; click Install Engine in the sidebar's Windowsmith tab."
        )
    return _worker_for(python)


@contextmanager
def in_this_process(own_folders: Folders, progress: Progress) -> Iterator[None]:
    """For the command, whose Python has everything: jobs then need no worker."""
    _here.append((own_folders, progress))
    try:
        yield
    finally:
        _here.pop()


@dataclass(frozen=True)
class Job:
    #: Private; the files that the answer names last as long as the job.
    folder: Path
    settings: Settings

    def run(self, task: str, start: float = 0, end: float = 1, **request: Any) -> Steps[Any]:
        own_folders, progress = _here[-1] if _here else (folders(), None)
        request |= {"task": task, "settings": asdict(self.settings), "folders": own_folders.to_json()}
        if progress:
            return perform(request, self.folder, sub_progress(progress, start, end))
        needs_models = task in ("find", "click")
        return (
            yield from worker(self.settings.sam_size if needs_models else None).run(request, self.folder, start, end)
        )


@contextmanager
def job(buildings: Sequence[Building], settings: Settings) -> Iterator[Job]:
    with tempfile.TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as folder:
        save_buildings(buildings, Path(folder))
        yield Job(Path(folder), settings)


def stop_workers() -> None:
    while _workers:
        _workers.popitem()[1].stop()


def install(sam_size: str, *, again: bool = False) -> Steps[Any]:
    """Returns the device that the engine will use. `again` also goes over an engine that seems complete."""
    needs_packages = engine_python() is None or (again and engine_python() == environment.engine_python())
    if (needs_packages or missing_models(sam_size)) and not bpy.app.online_access:
        raise EngineError(
            "Blender is set to work offline; turn on Allow Online Access in Preferences > System > Network."
        )
    share = 0.8 if needs_packages else 0
    if needs_packages:
        with tempfile.TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as folder:
            yield from _worker_for(Path(sys.executable)).run({"task": "install"}, Path(folder), 0, share)
    request = {"task": "download", "models": str(folders().models), "sam": sam_size, "online": bpy.app.online_access}
    with tempfile.TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as folder:
        python = engine_python() or environment.engine_python()
        return (yield from _worker_for(python).run(request, Path(folder), share, 1))


def examine(settings: Settings) -> Steps[list[tuple[bool, str]]]:
    """Whether each thing is in order, and a line about it."""
    release = tomllib.loads((PACKAGE_FOLDER / "blender_manifest.toml").read_text("utf-8"))["version"]
    own = True, f"Windowsmith {release} in Blender {bpy.app.version_string}"
    try:
        with job([], settings) as check:
            return [own, *(yield from check.run("doctor"))]
    except EngineError as problem:
        return [own, (False, str(problem))]
