"""Fetches and checks model files."""

import io
from pathlib import Path

from huggingface_hub import hf_hub_download
from tqdm import tqdm

from ..errors import DiskFullError, EngineError, FileAccessError, classify
from ..util.progress import Progress, never_backwards, no_progress
from .catalogue import ModelFile


def _progress_bar_class(model: ModelFile, progress: Progress) -> type[tqdm]:
    """Returns a progress bar for the hub's client, which reports to `progress` and draws nothing.

    With Xet the client makes two, for the bytes received and the bytes written. Without it, a bar is turned back when
    a download has to start again. The furthest that any of them has come is what counts.
    """
    report = never_backwards(progress)
    label = f"Downloading {model.name} ({model.size / 1e6:.0f} MB)"

    class ReportingBar(tqdm):
        """Takes the client's byte counts."""

        def __init__(self, initial: int = 0, **_style: object) -> None:
            super().__init__(total=model.size, initial=initial, file=io.StringIO())

        def display(self, *_message: object, **_position: object) -> None:
            """Reports where tqdm would draw."""
            report(min(self.n / model.size, 1), label)

    return ReportingBar


def download(model: ModelFile, models_folder: Path, progress: Progress = no_progress) -> Path:
    """Makes sure that an intact copy of `model` is in the folder, and returns its path."""
    path = model.path(models_folder)
    if model.is_intact_in(models_folder):
        return path
    try:
        hf_hub_download(
            model.repository,
            path.name,
            revision=model.revision,
            local_dir=path.parent,
            force_download=path.exists(),
            token=False,
            tqdm_class=_progress_bar_class(model, progress),
        )
    except Exception as error:  # The hub's client raises its HTTP library's errors, which change with its version.
        cause = classify(error)
        if isinstance(cause, DiskFullError | FileAccessError):
            raise cause from error
        raise EngineError(
            f"{model.name} could not be downloaded ({type(error).__name__}); "
            "check the connection and the disk, and try again."
        ) from error
    if not model.is_intact_in(models_folder):
        path.unlink()
        raise EngineError(f"The download of {model.name} does not match its checksum; try again.")
    return path
