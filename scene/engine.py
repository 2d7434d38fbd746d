"""The add-on's side of the engine: which Python runs the worker, running a task there, and installing it."""

import importlib.util
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import bpy

from ..core.engine.client import Worker
from ..core.engine.install.environment import engine_environment, is_installed
from ..core.engine.install.machine import this_machine
from ..core.engine.install.plans import OTHER_PACKAGES_MB, plan_for
from ..core.engine.task import Answer, Task, TaskContext
from ..core.engine.tasks.doctor import CheckEngine
from ..core.engine.tasks.download import DownloadModels
from ..core.errors import EngineError, NotInstalledError
from ..core.networks.catalogue import ModelFile, models_for
from ..core.settings import Folders, Settings
from ..core.util.check import Check
from ..core.util.paths import PACKAGE_FOLDER
from ..core.util.process import skip_native_destructors_at_exit
from ..core.util.progress import Progress, sub_progress
from ..core.util.steps import Steps

#: The add-on's module name, under which Blender keeps its preferences.
ADDON = __name__.rsplit(".", 2)[0]
#: Where the interpreter lies in a virtual environment on Linux and macOS, in one on Windows, and in conda's on Windows.
_INTERPRETER_PLACES = ("bin/python", "Scripts/python.exe", "python.exe")
#: A Python that has these is taken to have all that the engine needs.
_TELLTALE_PACKAGES = ("torch", "sam2", "embreex")
#: The part of Install Engine's progress bar that the packages take. The models take the rest.
_PACKAGES_SHARE = 0.8
#: Whether Blender runs as the `bpy` module inside a Python, and not as a program of its own.
_IS_PYTHON_MODULE = not bpy.app.binary_path
_HOW_TO_INSTALL = "click Install Engine in the sidebar's Windowsmith tab."


@dataclass(frozen=True)
class _InProcess:
    """What tasks are given while they run without a worker."""

    folders: Folders
    progress: Progress


#: At most one worker, under the Python that runs it.
_workers: dict[Path, Worker] = {}
#: One entry for each open `in_this_process` block.
_in_process: list[_InProcess] = []

# Both the add-on and the command load this module whenever they use Blender.
if _IS_PYTHON_MODULE:
    skip_native_destructors_at_exit()


def _preferred_path(name: str) -> Path | None:
    """Returns a path from the add-on's preferences, or None if it is not set."""
    assert bpy.context.preferences is not None
    addon = bpy.context.preferences.addons.get(ADDON)
    if addon is None or addon.preferences is None:
        return None
    text = getattr(addon.preferences, name)
    # A path that starts with // is relative to the open .blend file, which must have no say in what program runs.
    if not text or text.startswith("//"):
        return None
    return Path(text).expanduser()


def folders() -> Folders:
    """Returns where the networks' files lie, going by the preferences."""
    defaults = Folders()
    return Folders(
        models=_preferred_path("models") or defaults.models,
        weights=_preferred_path("weights") or defaults.weights,
        super_resolution=_preferred_path("super_resolution"),
    )


def _interpreter_in(chosen: Path) -> Path:
    """Returns the interpreter, whether the user chose that or its environment's folder."""
    for place in _INTERPRETER_PLACES:
        if (chosen / place).is_file():
            return chosen / place
    return chosen


def engine_python() -> Path | None:
    """Returns the Python that runs the worker, or None if the engine has yet to be installed."""
    if chosen := _preferred_path("python"):
        return _interpreter_in(chosen)
    # As a Python module, Blender may already live in an environment that has everything.
    if _IS_PYTHON_MODULE and all(importlib.util.find_spec(name) for name in _TELLTALE_PACKAGES):
        return Path(sys.executable)
    return engine_environment().python if is_installed() else None


def _missing(models: Sequence[ModelFile]) -> list[ModelFile]:
    """Returns those of the models that have not been downloaded."""
    models_folder = folders().models
    return [model for model in models if not model.is_in(models_folder)]


def is_ready(sam_size: str) -> bool:
    """Whether the engine and the models for Find Windows are installed."""
    return engine_python() is not None and not _missing(models_for(sam_size))


def download_notice(sam_size: str) -> list[str]:
    """Returns what Install Engine will fetch, a line for each part."""
    lines = []
    if engine_python() is None:
        preferred, *fallbacks = plan_for(this_machine())
        lines.append(f"PyTorch, {preferred.build}: about {preferred.megabytes + OTHER_PACKAGES_MB:,} MB")
        for fallback in fallbacks:
            lines.append(f"({fallback.megabytes + OTHER_PACKAGES_MB:,} MB if pytorch.org is blocked)")
    if missing := _missing(models_for(sam_size)):
        megabytes = sum(model.size for model in missing) / 1e6
        lines.append(f"Models: {megabytes:,.0f} MB")
    return lines


def _worker_for(python: Path) -> Worker:
    """Returns the worker on that Python, and stops one that runs on another."""
    if python not in _workers:
        stop_workers()
        _workers[python] = Worker(python)
    return _workers[python]


def worker() -> Worker:
    """Returns the engine's worker. Its process starts with the first task."""
    python = engine_python()
    if python is None:
        raise NotInstalledError(f"The engine is not installed; {_HOW_TO_INSTALL}")
    return _worker_for(python)


def stop_workers() -> None:
    """Ends the worker's process, which frees its memory."""
    for running in _workers.values():
        running.stop()
    _workers.clear()


@contextmanager
def in_this_process(task_folders: Folders, progress: Progress) -> Iterator[None]:
    """Runs the block's tasks without a worker. This is for the command, whose Python has everything."""
    _in_process.append(_InProcess(folders=task_folders, progress=progress))
    try:
        yield
    finally:
        _in_process.pop()


@contextmanager
def job_folder() -> Iterator[Path]:
    """Yields a private folder for `run`. The files that an answer names last until the block ends."""
    with tempfile.TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def run(task: Task[Answer], start: float = 0, end: float = 1, *, folder: Path | None = None) -> Steps[Answer]:
    """Has the engine run a task, and returns its answer.

    Args:
        start, end: The part of the caller's progress that the task takes up.
        folder: A `job_folder`. Only a task whose answer names files, such as crops, needs one.
    """
    if folder is None:
        with job_folder() as temporary:
            return (yield from run(task, start, end, folder=temporary))
    if _in_process:
        here = _in_process[-1]
        progress = sub_progress(here.progress, start, end)
        return task.run(TaskContext(job_folder=folder, folders=here.folders, progress=progress))
    engine_worker = worker()
    if missing := _missing(task.models_needed()):
        raise NotInstalledError(f"The model {missing[0].name} is missing; {_HOW_TO_INSTALL}")
    return (yield from engine_worker.run(task, folders(), folder, start, end))


def install(sam_size: str, *, again: bool = False) -> Steps[str]:
    """Installs what is missing of the engine and the models, and returns the device that the engine will use.

    Args:
        again: Repair: also go over an engine that seems complete. A Python that the user chose is never changed.
    """
    from ..core.engine.tasks.install import InstallPackages

    python = engine_python()
    needs_packages = python is None or (again and python == engine_environment().python)
    needs_network = needs_packages or _missing(models_for(sam_size))
    if needs_network and not bpy.app.online_access:
        raise EngineError(
            "Blender is set to work offline; turn on Allow Online Access in Preferences > System > Network."
        )
    models_start = 0.0
    if needs_packages:
        models_start = _PACKAGES_SHARE
        with job_folder() as folder:
            # There is no engine yet, so Blender's own Python runs this worker.
            yield from _worker_for(Path(sys.executable)).run(InstallPackages(), folders(), folder, 0, models_start)
    return (yield from run(DownloadModels(sam_size=sam_size, is_online=bpy.app.online_access), models_start, 1))


def examine(settings: Settings) -> Steps[list[Check]]:
    """Returns a line about each part of the installation, whether it is in order or not."""
    manifest = tomllib.loads((PACKAGE_FOLDER / "blender_manifest.toml").read_text("utf-8"))
    versions = Check(is_ok=True, text=f"Windowsmith {manifest['version']} in Blender {bpy.app.version_string}")
    try:
        engine_checks = yield from run(CheckEngine(settings))
    except EngineError as problem:
        engine_checks = [Check(is_ok=False, text=str(problem))]
    return [versions, *engine_checks]
