"""The task that makes the engine. Blender's own Python runs it."""

import shutil
import sys
from dataclasses import dataclass

from ...errors import EngineError, InstallCommandError
from ...util.paths import worker_log
from ...util.progress import Progress, never_backwards, sub_progress
from ..install.commands import run_command
from ..install.environment import BUNDLED_WHEELS, REQUIREMENTS, engine_environment, mark_installed
from ..install.machine import this_machine
from ..install.plans import OTHER_PACKAGES_MB, PIP_PIN, TorchSource, plan_for
from ..install.pytorch import install_pytorch
from ..task import Task, TaskContext


@dataclass(frozen=True)
class InstallPackages(Task[None]):
    """Makes the engine's environment and installs its packages.

    Every step skips what is there and whole, so running it again both resumes and repairs.
    """

    def run(self, context: TaskContext) -> None:
        """Refuses a machine that cannot run PyTorch before it downloads or changes anything."""
        plan = plan_for(this_machine())
        progress = never_backwards(context.progress)
        installer = _Installer()
        installer.make_environment(sub_progress(progress, 0, 0.02))
        installer.update_pip(sub_progress(progress, 0.02, 0.04))
        installer.install_pytorch(plan, sub_progress(progress, 0.04, 0.8))
        installer.install_other_packages(sub_progress(progress, 0.8, 1))
        mark_installed()


class _Installer:
    """The steps of an installation."""

    def __init__(self) -> None:
        self._engine = engine_environment()
        self._scratch_folder = self._engine.folder / "scratch"

    def make_environment(self, progress: Progress) -> None:
        """Makes the environment, or takes over one that was left half done. Whole packages stay."""
        shutil.rmtree(self._scratch_folder, ignore_errors=True)
        self._scratch_folder.mkdir(parents=True, exist_ok=True)
        # These may lead to a Blender that is gone, and `venv` would keep them.
        for interpreter in self._engine.programs.glob("python*"):
            interpreter.unlink()
        self._engine.forget_damaged_packages()
        command = [sys.executable, "-I", "-m", "venv", str(self._engine.folder)]
        try:
            run_command(command, self._scratch_folder, "Making the environment", progress)
        except InstallCommandError as error:
            raise EngineError(
                "Blender's Python cannot make an environment; if Blender came with your Linux, install python3-venv, "
                f"or see {worker_log()}."
            ) from error

    def update_pip(self, progress: Progress) -> None:
        """Replaces the pip that came with Blender's Python, if that is too old."""
        self._pip("Updating pip", [PIP_PIN], progress)

    def install_pytorch(self, plan: tuple[TorchSource, ...], progress: Progress) -> None:
        """Installs the build of PyTorch that the plan names, also in place of another."""

        def pip_install(arguments: list[str], source: TorchSource) -> None:
            self._pip("Installing PyTorch", [*arguments, "--progress-bar", "raw"], progress, source.megabytes)

        install_pytorch(self._engine, plan, pip_install)

    def install_other_packages(self, progress: Progress) -> None:
        """Installs the wheels that the add-on carries, and the rest of the requirements."""
        wheels = [str(wheel) for wheel in BUNDLED_WHEELS.glob("*.whl")]
        arguments = [*wheels, "--requirement", str(REQUIREMENTS), "--progress-bar", "raw"]
        self._pip("Installing other packages", arguments, progress, OTHER_PACKAGES_MB)

    def _pip(self, label: str, arguments: list[str], progress: Progress, expected_megabytes: int = 1) -> None:
        """Runs the engine's `pip install`."""
        python = [str(self._engine.python), "-I", "-u", "-X", "utf8"]
        command = [*python, "-m", "pip", "--disable-pip-version-check", "--no-input", "install", *arguments]
        run_command(command, self._scratch_folder, label, progress, expected_megabytes)
