"""Starts a worker: `python -I launch.py`. Loads the extension's folder as `windowsmith`, whatever it is called."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("windowsmith", Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules["windowsmith"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["windowsmith"])
    importlib.import_module("windowsmith.core.engine.worker").serve()
