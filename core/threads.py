"""Leaves the processor's cores to PyTorch."""

import os


def keep_numpy_on_one_thread() -> None:
    """Call it before NumPy loads. On our tiny matrices its threads mostly wait for each other."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
