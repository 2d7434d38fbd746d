"""Fetches and checks model files."""

import hashlib
import io
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tqdm import tqdm

from ..errors import EngineError
from ..util.progress import Progress, no_progress
from .catalogue import ModelFile


def is_intact(model: ModelFile, models_folder: Path) -> bool:
    if not model.is_in(models_folder):
        return False
    with model.path(models_folder).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == model.sha256


def download(model: ModelFile, models_folder: Path, progress: Progress = no_progress) -> Path:
    """Makes sure that an intact copy of `model` is in the folder."""
    path = model.path(models_folder)
    if is_intact(model, models_folder):
        return path

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(total=model.size, initial=options.get("initial", 0), file=io.StringIO())

        def display(self, *_: object, **__: object) -> None:
            progress(self.n / model.size, f"Downloading {model.name} ({model.size / 1e6:.0f} MB)")

    try:
        hf_hub_download(
            model.repository,
            path.name,
            revision=model.revision,
            local_dir=path.parent,
            force_download=path.exists(),
            token=False,
            tqdm_class=Reporter,
        )
    except Exception as error:  # The hub's client raises its HTTP library's errors, which change with its version.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise EngineError(
            f"{model.name} could not be downloaded ({cause}); check the connection and the disk, and try again."
        ) from error
    if not is_intact(model, models_folder):
        path.unlink()
        raise EngineError(f"The download of {model.name} does not match its checksum; try again.")
    return path
