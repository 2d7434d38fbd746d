"""Finds a Python of a given version, or has uv fetch one. This file must itself run on Python 3.9."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
#: A small environment for the tools that setting up needs.
TOOLS_FOLDER = ROOT / f".venv-tools{sys.version_info.major}.{sys.version_info.minor}"
#: Prints a Python's version and its path. It fails on one that cannot make environments, as Debian's may not.
_DESCRIBE_YOURSELF = "import ensurepip, sys; print('%d.%d' % sys.version_info[:2]); print(sys.executable)"


def interpreter_behind(command: list[str], version: str) -> Path | None:
    """Returns the interpreter that the command starts, if that has the version and can make environments."""
    try:
        answer = subprocess.run(
            [*command, "-I", "-X", "utf8", "-c", _DESCRIBE_YOURSELF], capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    reported_version, executable = os.fsdecode(answer.stdout).splitlines()[-2:]
    return Path(executable) if reported_version == version else None


def _likely_commands(version: str) -> Iterator[list[str]]:
    """Yields commands that may start that version: this Python, each on the PATH, and Windows' launcher."""
    yield [sys.executable]
    # Each folder is tried, because the first match can be a version manager's stub that refuses to run.
    for folder in os.get_exec_path():
        if program := shutil.which(f"python{version}", path=folder):
            yield [program]
    if launcher := shutil.which("py"):
        yield [launcher, f"-{version}"]


def tools_python(*requirements: str) -> Path:
    """Returns the Python of the tools' environment, with those packages installed."""
    python = TOOLS_FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    has_pip = python.exists() and shutil.which("pip", path=python.parent)
    if not has_pip and subprocess.run([sys.executable, "-m", "venv", "--clear", TOOLS_FOLDER]).returncode:
        sys.exit("This Python cannot make an environment; on Debian or Ubuntu, install python3-venv.")
    pip_install = [str(python), "-m", "pip", "--disable-pip-version-check", "install", "--quiet"]
    if subprocess.run([*pip_install, *requirements]).returncode:
        sys.exit(f"pip could not install {' and '.join(requirements)}; check the connection.")
    return python


def _fetch_with_uv(version: str) -> Path:
    """Has uv download that Python into its own folder, unless it is there already. The PATH is left alone."""
    print(f"Python {version} is not on the PATH, so uv provides it.", flush=True)
    uv_python = [str(tools_python("uv>=0.8")), "-m", "uv", "python"]
    if subprocess.run([*uv_python, "install", version, "--no-bin", "--no-registry"]).returncode:
        sys.exit(f"Python {version} could not be fetched; check the connection, or install it yourself and try again.")
    found = subprocess.check_output([*uv_python, "find", version, "--managed-python", "--system", "--no-project"])
    return Path(os.fsdecode(found).strip())


def find_python(version: str) -> Path:
    """Returns an interpreter of the version, such as "3.11". One that is already on the computer comes first."""
    for command in _likely_commands(version):
        if interpreter := interpreter_behind(command, version):
            return interpreter
    return _fetch_with_uv(version)
