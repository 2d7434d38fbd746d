"""Settings for a process that runs the networks."""

import atexit
import gc
import os


def tune_process() -> None:
    """Call it before NumPy loads."""
    # On our tiny matrices NumPy's threads mostly wait for each other, and take the cores from PyTorch.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # PyTorch's import alone makes a million objects, which the collector would go over again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
