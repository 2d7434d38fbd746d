"""Builds the wheels that `wheels/requirements.txt` pins."""

import os
import re
import subprocess
from pathlib import Path

from core.engine.install.environment import BUNDLED_WHEELS
from core.engine.install.plans import PIP_PIN
from core.errors import InstallCommandError

from interpreters import tools_python

WHEEL_PINS = BUNDLED_WHEELS / "requirements.txt"
_PIN = re.compile(r"^(\w+)==(\S+)", re.MULTILINE)


def bundled_wheels() -> list[Path]:
    """Returns the wheels, after building them if any is missing."""
    pins = _PIN.findall(WHEEL_PINS.read_text("utf-8"))
    wheels = [BUNDLED_WHEELS / f"{name}-{version}-py3-none-any.whl" for name, version in pins]
    if not all(wheel.exists() for wheel in wheels):
        _build()
    return wheels


def _build() -> None:
    """Builds pure wheels from the pinned source archives."""
    pip = [str(tools_python(PIP_PIN, "setuptools>=77")), "-m", "pip", "--disable-pip-version-check"]
    # An isolated build would download PyTorch, which sam2 needs only for its optional CUDA extension.
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", str(BUNDLED_WHEELS)]
    command = [*pip, "wheel", *options, "--require-hashes", "--requirement", str(WHEEL_PINS)]
    if subprocess.run(command, env=os.environ | {"SAM2_BUILD_CUDA": "0"}).returncode:
        raise InstallCommandError(f"The wheels in {WHEEL_PINS} could not be built; see pip's message above.")
