"""Settings for a process that runs the networks or `bpy`, and for the programs that it starts."""

import atexit
import ctypes
import gc
import importlib
import os
import platform
import subprocess
import sys

#: The creation flag that keeps a console window from opening on Windows.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
#: New objects between two runs of the garbage collector. PyTorch's import alone makes a million, which the collector
#: would go over again and again at Python's own threshold.
_COLLECTION_THRESHOLD = 100_000
#: Seconds that a thread may keep the GIL from another. Those that run the networks need it briefly between layers, and
#: would wait Python's own 5 ms each time.
_SWITCH_INTERVAL = 0.0005
_MEGABYTE = 2**20
#: The numbers of glibc's options, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3


def tune_process() -> None:
    """Keeps NumPy's threads, Python and the allocator out of PyTorch's way. Call it before NumPy loads."""
    # On our tiny matrices NumPy's threads mostly wait for each other, and take the cores from PyTorch.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_COLLECTION_THRESHOLD)
    atexit.register(gc.freeze)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Stops glibc from giving each layer's memory back to the kernel, which would have to clear it for the next."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_THRESHOLD, 32 * _MEGABYTE)
    libc.mallopt(_M_TRIM_THRESHOLD, 256 * _MEGABYTE)
    libc.mallopt(_M_TOP_PAD, 64 * _MEGABYTE)


def load_pytorch() -> None:
    """Imports PyTorch, and keeps the garbage collector from ever going over the lasting objects that this makes."""
    if "torch" in sys.modules or not gc.isenabled():
        return
    gc.disable()
    try:
        importlib.import_module("torch")
        gc.freeze()
    finally:
        gc.enable()


def skip_native_destructors_at_exit() -> None:
    """Has the process end, with its exit status, as soon as Python has shut down. This acts only on Linux.

    The `bpy` module shuts Blender down when the last reference to it goes, and a registered add-on keeps one. Blender's
    C++ destructors then meet threads that still run: 4.5 waits for them for ever, and 4.2 crashes.
    """
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    # The C library runs its handlers from the last to the first, so ours is added as late as Python allows.
    atexit.register(libc.on_exit, libc._exit, None)
