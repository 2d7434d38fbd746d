"""Which PyTorch build a machine gets, and from where. The rules follow PyTorch's support matrix for 2.14."""

import os
from dataclasses import dataclass

from ...errors import VISUAL_CPP_REMEDY, EngineError, VisualCppError
from .machine import Machine, NvidiaCard

#: The one pin of PyTorch, for the engine and for `scripts/set_up.py`.
TORCH_PINS = ("torch==2.14.1", "torchvision==0.29.1")
#: Older versions of pip neither resume downloads nor report them in a form that can be read.
PIP_PIN = "pip>=25.2"
#: A round upper estimate of the download for everything but PyTorch.
OTHER_PACKAGES_MB = 150
_PYTORCH_INDEX = "https://download.pytorch.org/whl"

#: The oldest NVIDIA driver for each CUDA version, and the compute capabilities that its build has kernels for.
_CUDA_13_DRIVER = 580
_CUDA_12_DRIVER = 528
_MAXWELL = 5.0
_TURING = 7.5
_BLACKWELL = 10.0
#: The kernel of macOS 14, the oldest for which PyTorch is built.
_OLDEST_DARWIN = 23
#: With an older runtime, PyTorch's first use of a mutex fails while its DLLs load.
_OLDEST_VISUAL_CPP = (14, 40)


@dataclass(frozen=True)
class TorchSource:
    """A build of PyTorch, and the package index that has it."""

    #: The CUDA version, as `torch.version.cuda` gives it; None for the CPU build.
    cuda: str | None
    #: None for the index that pip is set up to use.
    index: str | None
    #: A round upper estimate of the download.
    megabytes: int

    @property
    def build(self) -> str:
        """The build's name for the user."""
        return f"CUDA {self.cuda}" if self.cuda else "CPU"


def _refuse_unsupported(machine: Machine) -> None:
    """Raises with the cause if no build of the engine's packages could run on the machine."""
    is_mac = machine.system == "Darwin"
    is_windows = machine.system == "Windows"
    processor = machine.processor.lower()
    if is_mac and processor == "x86_64":
        raise EngineError(
            "PyTorch has no build for Intel Macs; on Apple silicon, use the Arm build of Blender or Python."
        )
    if is_windows and processor == "arm64":
        raise EngineError("The engine's packages have no build for Windows on Arm; use another computer.")
    if machine.darwin_release is not None and machine.darwin_release < _OLDEST_DARWIN:
        raise EngineError("PyTorch needs macOS 14 or later; update macOS.")
    if is_windows and machine.visual_cpp is None:
        raise VisualCppError(f"PyTorch needs the Visual C++ runtime, which is missing; {VISUAL_CPP_REMEDY}")
    if machine.visual_cpp is not None and machine.visual_cpp < _OLDEST_VISUAL_CPP:
        raise VisualCppError(f"This computer's Visual C++ runtime is too old for PyTorch; {VISUAL_CPP_REMEDY}")


def _runs_cuda_13(card: NvidiaCard) -> bool:
    return card.driver >= _CUDA_13_DRIVER and card.compute_capability >= _TURING


def _runs_cuda_12(card: NvidiaCard) -> bool:
    return card.driver >= _CUDA_12_DRIVER and _MAXWELL <= card.compute_capability < _BLACKWELL


def plan_for(machine: Machine) -> tuple[TorchSource, ...]:
    """Returns the sources of PyTorch to try, in order. Raises if the machine cannot run the engine."""
    _refuse_unsupported(machine)
    is_linux = machine.system == "Linux"
    # This is what a plain `pip install torch` gets.
    if is_linux:
        standard = TorchSource(cuda="13.0", index=None, megabytes=3000)
    else:
        standard = TorchSource(cuda=None, index=None, megabytes=150)
    if os.environ.get("WINDOWSMITH_PIP_INDEX_ONLY") or machine.system == "Darwin":
        return (standard,)

    pytorch_index = (os.environ.get("WINDOWSMITH_TORCH_INDEX") or _PYTORCH_INDEX).rstrip("/")
    if machine.card and _runs_cuda_13(machine.card):
        return (standard,) if is_linux else (TorchSource(cuda="13.0", index=f"{pytorch_index}/cu130", megabytes=3000),)
    if machine.card and _runs_cuda_12(machine.card):
        return (TorchSource(cuda="12.6", index=f"{pytorch_index}/cu126", megabytes=4000),)
    if is_linux:
        # The standard build runs on a CPU too, for networks that reach only a package mirror.
        return (TorchSource(cuda=None, index=f"{pytorch_index}/cpu", megabytes=250), standard)
    return (standard,)
