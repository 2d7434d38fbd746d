"""Which PyTorch build a machine gets, and from where. The rules follow PyTorch's support matrix for 2.14."""

import os
import platform
import subprocess
from dataclasses import dataclass
from functools import cache

from ...errors import EngineError
from ...util.process import NO_CONSOLE

TORCH = ("torch==2.14.1", "torchvision==0.29.1")
OTHER_PACKAGES_MB = 150
_PYTORCH_INDEX = "https://download.pytorch.org/whl/"


@dataclass(frozen=True)
class Machine:
    #: As `platform.system()` and `platform.machine()` give them.
    system: str
    processor: str
    #: The NVIDIA driver's major version and the GPU's compute capability; 0 without one.
    driver: int = 0
    capability: float = 0


@dataclass(frozen=True)
class TorchSource:
    build: str
    #: Empty for the index that pip is set up to use.
    index: str
    #: A round upper estimate of the download.
    megabytes: int


@cache
def this_machine() -> Machine:
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, timeout=5, check=True, creationflags=NO_CONSOLE)
        driver, capability = answer.stdout.splitlines()[0].split(",")
        return Machine(platform.system(), platform.machine(), int(driver.split(".")[0]), float(capability))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return Machine(platform.system(), platform.machine())


def plan_for(machine: Machine) -> tuple[TorchSource, ...]:
    """The sources to try, in order."""
    if (machine.system, machine.processor.lower()) in (("Darwin", "x86_64"), ("Windows", "arm64")):
        raise EngineError("The engine's packages have no build for this processor; use another computer.")
    standard = TorchSource("CUDA 13.0", "", 3000) if machine.system == "Linux" else TorchSource("CPU", "", 150)
    if os.environ.get("WINDOWSMITH_PIP_INDEX_ONLY") or machine.system == "Darwin":
        return (standard,)
    if machine.driver >= 580 and machine.capability >= 7.5:
        return (standard if machine.system == "Linux" else TorchSource("CUDA 13.0", _PYTORCH_INDEX + "cu130", 3000),)
    if machine.driver >= 528 and 5 <= machine.capability < 10:
        return (TorchSource("CUDA 12.6", _PYTORCH_INDEX + "cu126", 4000),)
    # Linux's standard build runs on a CPU too, for networks that reach only a package mirror.
    return (TorchSource("CPU", _PYTORCH_INDEX + "cpu", 250), standard) if machine.system == "Linux" else (standard,)
