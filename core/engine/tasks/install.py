"""The task that makes the engine. It runs on Blender's own Python, so it uses only the standard library."""

import os
import re
import shutil
import subprocess
import sys
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import EngineError
from ...util.paths import PACKAGE_FOLDER, worker_log
from ...util.progress import Progress, sub_progress
from ..task import Task, TaskContext
from ...util.process import NO_CONSOLE, child_processes
from ..install.environment import REQUIREMENTS, engine_folder, engine_python, mark_installed
from ..install.plans import OTHER_PACKAGES_MB, TORCH, TorchSource, plan_for, this_machine


def _scratch() -> Path:
    return engine_folder() / "scratch"


def _clear_leftovers() -> None:
    """Of an installation that was stopped, or made by a Blender that is gone. Whole packages stay."""
    shutil.rmtree(_scratch(), ignore_errors=True)
    for link in engine_python().parent.glob("python*"):
        link.unlink()
    # pip writes INSTALLER last, but would take a package without it for complete.
    for record in list(engine_folder().glob("[lL]ib/**/site-packages/*.dist-info")):
        if not (record / "INSTALLER").exists():
            shutil.rmtree(record)


def _follow(command: list[str], megabytes: int, step: str, progress: Progress) -> None:
    """Runs pip or venv, and turns pip's byte counts into progress."""
    progress(0, step)
    fetched, current = 0, 0
    last_lines: deque[str] = deque(maxlen=40)
    plumbing: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # The system's temporary folder is often too small for PyTorch, and a stopped pip would leave gigabytes in it.
    plumbing["env"] = os.environ | {"TMPDIR": str(_scratch())}
    with subprocess.Popen(command, encoding="utf-8", errors="replace", creationflags=NO_CONSOLE, **plumbing) as child:
        child_processes.add(child)
        for line in child.stdout or ():
            if counted := re.match(r"Progress (\d+) of", line):
                fetched += int(counted[1]) - (current if int(counted[1]) >= current else 0)
                current = int(counted[1])
                progress(0.8 * min(fetched / 1e6 / megabytes, 1), f"{step}: {fetched // 10**7 * 10:,} MB")
                continue
            print(line, end="")
            last_lines.append(line)
            if line.startswith("Installing collected"):
                progress(0.8, f"{step}: unpacking")
    child_processes.discard(child)
    if child.returncode and "No space left" in "".join(last_lines):
        raise EngineError(f"The disk that holds {engine_folder()} is full; free some space and try again.")
    if child.returncode:
        raise EngineError(
            f"{step} failed; check the connection and click Install Engine to resume, or see {worker_log()}."
        )


def _pip(arguments: list[str], megabytes: int, step: str, progress: Progress) -> None:
    pip = [str(engine_python()), "-I", "-u", "-X", "utf8", "-m", "pip", "--disable-pip-version-check", "--no-input"]
    _follow([*pip, "install", *arguments], megabytes, step, progress)


def _install_torch(sources: tuple[TorchSource, ...], progress: Progress) -> None:
    source, *others = sources
    index = ["--index-url", source.index, "--retries", "2"] if source.index else []
    try:
        _pip([*TORCH, *index, "--progress-bar", "raw"], source.megabytes, "Installing PyTorch", progress)
    except EngineError:
        if not others:
            raise
        _install_torch(tuple(others), progress)


def _install(progress: Progress) -> None:
    """Every step skips what is there already, so running it again resumes."""
    sources = plan_for(this_machine())
    _clear_leftovers()
    _scratch().mkdir(parents=True)
    _follow(
        [sys.executable, "-I", "-m", "venv", str(engine_folder())],
        1,
        "Making the environment",
        sub_progress(progress, 0, 0.02),
    )
    # Older versions of pip neither resume downloads nor report them in a form that can be read.
    _pip(["pip>=25.2"], 2, "Updating pip", sub_progress(progress, 0.02, 0.04))
    _install_torch(sources, sub_progress(progress, 0.04, 0.8))
    carried = [str(wheel) for wheel in (PACKAGE_FOLDER / "wheels").glob("*.whl")]
    arguments = [*carried, "-r", str(REQUIREMENTS), "--progress-bar", "raw"]
    _pip(arguments, OTHER_PACKAGES_MB, "Installing other packages", sub_progress(progress, 0.8, 1))
    mark_installed()


@dataclass(frozen=True)
class InstallPackages(Task[None]):
    """Makes the engine's environment and installs its packages."""

    def run(self, context: TaskContext) -> None:
        """Resumes an installation that was stopped."""
        _install(context.progress)
