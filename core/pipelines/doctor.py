"""Checks an environment, and says what to do about each problem."""

import importlib
import platform
import shutil
from importlib.metadata import version
from pathlib import Path

from ..errors import VisualCppError, classify, explain
from ..networks.catalogue import ModelFile, models_for
from ..settings import Folders, Settings
from ..util.check import Check
from ..util.paths import SHIPPED_WEIGHTS

#: The packages whose versions are worth reporting, by the names that they are imported under.
_PACKAGES = (
    "torch",
    "torchvision",
    "sam2",
    "numpy",
    "scipy",
    "shapely",
    "cv2",
    "embreex",
    "lxml",
    "pyproj",
    "collada",
    "huggingface_hub",
)
#: Weights that only the survey of pictures needs, so that a folder without them can still find windows.
_OPTIONAL_WEIGHTS = ("facades.safetensors",)
#: With fewer free bytes than this, SAM2's largest model or a city's results would not fit.
_LEAST_FREE_BYTES = 1e9


def examine(settings: Settings, folders: Folders) -> list[Check]:
    """Returns a line about each part of the installation. If the parts are there, it also runs a network."""
    python = Check(is_ok=True, text=f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    checks = [python, *_check_packages()]
    checks += [_check_model(model, folders.models) for model in models_for(settings.sam_size)]
    checks += _missing_weights(folders.weights)
    if all(check.is_ok for check in checks):
        checks.append(_try_the_networks(settings, folders))
    return checks + _lack_of_space(folders.models)


def _check_packages() -> list[Check]:
    """Returns a line for each package that cannot be imported, and one with the versions of the others."""
    problems = []
    versions = []
    for name in _PACKAGES:
        try:
            module = importlib.import_module(name)
            versions.append(f"{name} {getattr(module, '__version__', None) or version(name)}")
        except Exception as error:  # A broken package can raise anything.
            problems.append(Check(is_ok=False, text=_explain_failed_import(name, error)))
    # The packages that build on PyTorch fail with it, and in the same words.
    distinct_problems = list(dict.fromkeys(problems))
    return [*distinct_problems, Check(is_ok=True, text=", ".join(versions))]


def _explain_failed_import(name: str, error: Exception) -> str:
    """Returns the cause and the remedy for a package that cannot be imported."""
    if isinstance(classify(error), VisualCppError):
        return explain(error)
    return f"{name} cannot be loaded ({type(error).__name__}: {error}); install the engine again."


def _check_model(model: ModelFile, models_folder: Path) -> Check:
    """Checks that a downloaded model is there and has its checksum."""
    if model.is_intact_in(models_folder):
        return Check(is_ok=True, text=f"{model.name} is in {models_folder}")
    remedy = "click Install Engine or run `windowsmith demo` to download it."
    path = model.path(models_folder)
    if path.exists():
        return Check(is_ok=False, text=f"{model.name} is damaged; delete {path}, then {remedy}")
    return Check(is_ok=False, text=f"{model.name} is not in {models_folder}; {remedy}")


def _missing_weights(weights_folder: Path) -> list[Check]:
    """Returns a problem for each of our own networks that the folder lacks."""
    problems = []
    for shipped in sorted(SHIPPED_WEIGHTS.glob("*.safetensors")):
        if shipped.name not in _OPTIONAL_WEIGHTS and not (weights_folder / shipped.name).is_file():
            text = f"{shipped.name} is not in {weights_folder}; copy it from {SHIPPED_WEIGHTS}."
            problems.append(Check(is_ok=False, text=text))
    return problems


def _lack_of_space(models_folder: Path) -> list[Check]:
    """Returns a problem if the models' disk is nearly full, and else nothing."""
    folder = models_folder.absolute()
    nearest_existing = next(place for place in (folder, *folder.parents) if place.exists())
    free_bytes = shutil.disk_usage(nearest_existing).free
    if free_bytes >= _LEAST_FREE_BYTES:
        return []
    text = f"Only {free_bytes / 1e6:.0f} MB are free in {nearest_existing}; make room for models and results."
    return [Check(is_ok=False, text=text)]


def _try_the_networks(settings: Settings, folders: Folders) -> Check:
    """Loads the networks, runs the first of them on a blank picture, and names the device."""
    import numpy as np

    from ..detection.loaded_networks import networks_for

    blank_picture = np.full((32, 32, 4), 255, np.uint8)
    try:
        networks = networks_for(settings, folders)
        networks.load_all()
        networks.proposer.propose(blank_picture)
    except Exception as error:  # Whatever went wrong is the finding.
        return Check(is_ok=False, text=explain(error))
    has_nvidia_driver = shutil.which("nvidia-smi") is not None
    if has_nvidia_driver and settings.device == "auto" and not networks.device.is_cuda:
        text = "PyTorch cannot use the NVIDIA card, so the CPU works; update the driver and repair the engine."
        return Check(is_ok=False, text=text)
    return Check(is_ok=True, text=f"The networks run on {networks.device}")
