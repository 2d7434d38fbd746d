"""The facts about a computer that decide which PyTorch build can run on it."""

import os
import platform
import shutil
import struct
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ...util.process import NO_CONSOLE

#: Seconds to wait for `nvidia-smi`, which can hang with a broken driver.
_NVIDIA_SMI_TIMEOUT = 5
#: How the record with a DLL's version begins (VS_FIXEDFILEINFO): its signature, and its own version, 1.0.
_VERSION_RECORD = struct.pack("<II", 0xFEEF04BD, 0x0001_0000)


@dataclass(frozen=True)
class NvidiaCard:
    """A computer's first NVIDIA GPU."""

    #: The driver's major version, such as 580.
    driver: int
    #: Such as 8.6.
    compute_capability: float


@dataclass(frozen=True)
class Machine:
    """A computer's operating system, processor and GPU."""

    #: As `platform.system()` and `platform.machine()` give them.
    system: str
    processor: str
    card: NvidiaCard | None = None
    #: On macOS, the kernel's major version: 22 is macOS 13, and 23 is macOS 14.
    darwin_release: int | None = None
    #: On Windows, the major and minor version of the Visual C++ runtime; None if it is not installed.
    visual_cpp: tuple[int, int] | None = None


@cache
def _nvidia_card() -> NvidiaCard | None:
    """Returns the first NVIDIA GPU, if a driver reports one. It asks only once, since the panel calls this to draw."""
    program = shutil.which("nvidia-smi")
    if program is None:
        return None
    query = [program, "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.check_output(
            query, stdin=subprocess.DEVNULL, text=True, timeout=_NVIDIA_SMI_TIMEOUT, creationflags=NO_CONSOLE
        )
        first_line = answer.partition("\n")[0]
        driver_version, compute_capability = first_line.split(",")
        return NvidiaCard(driver=int(driver_version.split(".")[0]), compute_capability=float(compute_capability))
    except (OSError, subprocess.SubprocessError, ValueError):
        return None


def dll_version(path: Path) -> tuple[int, int] | None:
    """Returns the major and minor version of a Windows library, or None if it is missing or states none."""
    if not path.is_file():
        return None
    _, found, after_signature = path.read_bytes().partition(_VERSION_RECORD)
    if not found:
        return None
    minor, major = struct.unpack_from("<HH", after_signature)
    return major, minor


def _visual_cpp_version() -> tuple[int, int] | None:
    """Returns the version of the C++ runtime that PyTorch will load on Windows.

    Blender's own copy lies where its Python does not look. Conda's Python has one beside it.
    """
    folders = (Path(os.environ["SYSTEMROOT"], "System32"), Path(sys.base_prefix))
    versions = [dll_version(folder / "msvcp140.dll") for folder in folders]
    return max((version for version in versions if version is not None), default=None)


def this_machine() -> Machine:
    """Describes the computer that this runs on."""
    system = platform.system()
    # The kernel's version is used because a Python that was built for an old macOS is told that it runs on 10.16.
    darwin_release = int(platform.release().partition(".")[0]) if system == "Darwin" else None
    return Machine(
        system=system,
        processor=platform.machine(),
        card=_nvidia_card(),
        darwin_release=darwin_release,
        visual_cpp=_visual_cpp_version() if system == "Windows" else None,
    )
