"""Starts a worker: `python -I launch.py`. Loads the extension's folder as `windowsmith`, whatever it is called."""

import importlib
import importlib.util
import sys
from pathlib import Path


def _load_package() -> None:
    """Makes the folder that holds `core` importable as `windowsmith`."""
    spec = importlib.util.spec_from_file_location("windowsmith", Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    package = importlib.util.module_from_spec(spec)
    sys.modules["windowsmith"] = package
    spec.loader.exec_module(package)


if __name__ == "__main__":
    _load_package()
    # This comes first because the worker's module loads NumPy.
    importlib.import_module("windowsmith.core.util.process").tune_process()
    importlib.import_module("windowsmith.core.engine.worker").serve()
