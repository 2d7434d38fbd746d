"""Checks an environment, and says what to do about each problem."""

import importlib
import platform
import shutil
from collections.abc import Iterator
from importlib.metadata import version

from ..errors import explain
from ..networks.catalogue import models_for
from ..networks.download import is_intact
from ..settings import Folders, Settings
from ..util.paths import SHIPPED_WEIGHTS

PACKAGES = ("torch", "torchvision", "sam2", "numpy", "scipy", "shapely", "cv2", "embreex", "lxml", "pyproj")


def examine(settings: Settings, folders: Folders) -> Iterator[tuple[bool, str]]:
    """Whether each thing is in order, and a line about it."""
    yield True, f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    loaded, sound = [], True
    for name in PACKAGES:
        try:
            module = importlib.import_module(name)
            loaded.append(f"{name} {getattr(module, '__version__', None) or version(name)}")
        except Exception as error:  # A broken package can raise anything.
            sound = False
            yield False, f"{name} cannot be loaded ({type(error).__name__}: {error}); install the engine again."
    yield True, ", ".join(loaded)
    for model in models_for(settings.sam_size):
        if is_intact(model, folders.models):
            yield True, f"{model.name} is in {folders.models}"
        else:
            sound, path = False, model.path(folders.models)
            state = f"is damaged; delete {path}, then" if path.exists() else f"is not in {folders.models};"
            yield False, f"{model.name} {state} click Install Engine or run `windowsmith demo` to download it."
    for path in SHIPPED_WEIGHTS.glob("*.safetensors"):
        if not (folders.weights / path.name).is_file() and path.stem != "facades":
            sound = False
            yield False, f"{path.name} is not in {folders.weights}; copy it from {SHIPPED_WEIGHTS}."
    place = next(
        folder for folder in (folders.models.absolute(), *folders.models.absolute().parents) if folder.exists()
    )
    if (free := shutil.disk_usage(place).free) < 1e9:
        yield False, f"Only {free / 1e6:.0f} MB are free in {place}; make room for models and results."
    if sound:
        yield _try_the_networks(settings, folders)


def _try_the_networks(settings: Settings, folders: Folders) -> tuple[bool, str]:
    import numpy as np

    from ..detection.loaded_networks import networks_for

    try:
        networks = networks_for(settings, folders)
        networks.proposer.propose(np.full((32, 32, 4), 255, np.uint8))
    except Exception as error:
        return False, explain(error)
    if shutil.which("nvidia-smi") and not networks.device.is_cuda and settings.device == "auto":
        return False, "PyTorch cannot use the NVIDIA card, so the CPU works; update the driver and repair the engine."
    return True, f"The networks run on {networks.device}"
