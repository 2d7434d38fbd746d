"""Makes an environment with Windowsmith and everything that its tests need."""

import hashlib
import os
import subprocess
import tomllib
from pathlib import Path

from core.engine.install.environment import REQUIREMENTS, Environment
from core.engine.install.machine import this_machine
from core.engine.install.plans import PIP_PIN, TORCH_PINS, TorchSource, plan_for
from core.engine.install.pytorch import install_pytorch
from core.errors import InputError, InstallCommandError

from bundled_wheels import WHEEL_PINS, bundled_wheels
from interpreters import ROOT, find_python, interpreter_behind

_PROJECT_FILE = ROOT / "pyproject.toml"
_COMMAND_REQUIREMENTS = ROOT / "cli" / "requirements.txt"
#: Blender moved from Python 3.11 to 3.13 with this version.
_FIRST_BPY_ON_PYTHON_313 = (5, 1)


def _python_version_for(bpy_version: str | None) -> str:
    """Returns the only Python on which that `bpy` runs. None stands for the one that the project pins."""
    if bpy_version is None:
        return "3.11"
    try:
        major, minor = map(int, bpy_version.split("."))
    except ValueError:
        raise InputError(f'"{bpy_version}" is no version of bpy; give one such as 4.2.') from None
    return "3.13" if (major, minor) >= _FIRST_BPY_ON_PYTHON_313 else "3.11"


def _stamp_file(environment: Environment) -> Path:
    """Returns the file that exists once the environment has been set up for today's requirements in this clone."""
    digest = hashlib.sha256(bytes(ROOT) + " ".join(TORCH_PINS).encode())
    for definition in (_PROJECT_FILE, REQUIREMENTS, _COMMAND_REQUIREMENTS, WHEEL_PINS):
        digest.update(definition.read_bytes())
    return environment.folder / f"complete-{digest.hexdigest()[:12]}"


def _pip_install(environment: Environment, *arguments: str | Path) -> None:
    """Runs the environment's `pip install`, which prints to the terminal."""
    command: list[str | Path] = [environment.python, "-m", "pip", "--disable-pip-version-check", "install", *arguments]
    if subprocess.run(command, cwd=ROOT).returncode:
        raise InstallCommandError("pip failed; see its message above, and run the same command to go on.")


def _make_environment(environment: Environment, python_version: str) -> None:
    """Makes the environment. One that is there stays if it runs the right Python, and is replaced if not."""
    environment.forget_damaged_packages()
    if interpreter_behind([str(environment.python)], python_version):
        # This does nothing unless pip itself was damaged.
        command: list[str | Path] = [environment.python, "-m", "ensurepip"]
    else:
        command = [find_python(python_version), "-m", "venv", "--clear", environment.folder]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise InstallCommandError(f"{environment.folder} could not be made; see the message above.")
    _pip_install(environment, "--quiet", PIP_PIN)


def _requirements_with(bpy_version: str) -> list[str]:
    """Returns what the command and its tests need besides the core, with that `bpy` in place of the pinned one."""
    extras = tomllib.loads(_PROJECT_FILE.read_text("utf-8"))["project"]["optional-dependencies"]
    lines = _COMMAND_REQUIREMENTS.read_text("utf-8").splitlines()
    for extra in extras.values():
        lines += extra
    others = [line for line in lines if line and not line.startswith(("#", "bpy", "windowsmith"))]
    return [f"bpy=={bpy_version}.*", *others]


def set_up(bpy_version: str | None = None, *, repair: bool = False) -> Environment:
    """Returns `.venv`, after installing what it lacks.

    Args:
        bpy_version: Such as "4.2", for an environment of its own with that `bpy`.
        repair: Whether to go over an environment that seems complete.
    """
    python_version = _python_version_for(bpy_version)
    environment = Environment(ROOT / (f".venv-bpy{bpy_version}" if bpy_version else ".venv"))
    stamp = _stamp_file(environment)
    if stamp.exists() and not repair:
        return environment

    def install_from(arguments: list[str], source: TorchSource) -> None:
        print(f"Installing PyTorch ({source.build}): about {source.megabytes:,} MB, unless it is there.", flush=True)
        _pip_install(environment, *arguments)

    plan = plan_for(this_machine())
    print(f"Setting up {environment.folder.name}; the first time takes a few minutes.", flush=True)
    stamp.unlink(missing_ok=True)
    _make_environment(environment, python_version)
    install_pytorch(environment, plan, install_from)
    if bpy_version is None:
        _pip_install(environment, *bundled_wheels(), "--editable", ".[dev]")
    else:
        _pip_install(environment, *bundled_wheels(), "--requirement", REQUIREMENTS, *_requirements_with(bpy_version))
        _pip_install(environment, "--no-deps", "--ignore-requires-python", "--editable", ".")
    stamp.touch()
    return environment


def set_up_test_engine(environment: Environment) -> Environment:
    """Returns an environment with the versions that Install Engine gets, for the worker of the add-on's tests.

    `bpy` holds the command to NumPy 1, and so to OpenCV 4, while the engine takes the newest of both. This environment
    has only what differs, and borrows the rest, such as PyTorch.
    """
    engine = Environment(environment.folder / "test-engine")
    stamp = _stamp_file(engine)
    if stamp.exists():
        return engine
    if subprocess.run([environment.python, "-m", "venv", "--clear", "--without-pip", engine.folder]).returncode:
        raise InstallCommandError(f"{engine.folder} could not be made; see the message above.")
    own_packages = engine.site_packages()
    borrowed_packages = environment.site_packages()
    assert own_packages and borrowed_packages
    # A relative path is ASCII wherever the clone lies. Python reads this file in the system's own encoding.
    (own_packages / "borrowed.pth").write_text(os.path.relpath(borrowed_packages, own_packages), "ascii")
    _pip_install(engine, "--upgrade", "--no-warn-conflicts", *TORCH_PINS, "--requirement", REQUIREMENTS)
    stamp.touch()
    return engine
