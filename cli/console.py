"""What the command shows while it works."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.util.progress import Progress


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}{postfix}"
    interval = 0.2 if sys.stderr.isatty() else 5
    with tqdm(desc=title, total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0) as bar:

        def report(done: float, step: str) -> None:
            bar.set_postfix_str(step, refresh=False)
            bar.update(max(min(done, 0.999) - bar.n, 0))

        yield report


@contextmanager
def quiet_blender() -> Iterator[None]:
    """Blender's importers and exporters print a line for each object, from C, and tracebacks for bad files."""
    streams = sys.stdout, sys.stderr
    for stream in streams:
        stream.flush()
    saved = [os.dup(number) for number in (1, 2)]
    with Path(os.devnull).open("wb") as nowhere:
        for number in (1, 2):
            os.dup2(nowhere.fileno(), number)
    try:
        yield
    finally:
        for number, stream, original in zip((1, 2), streams, saved, strict=True):
            stream.flush()
            os.dup2(original, number)
            os.close(original)


def fetch_models(sam_size: str, models_folder: Path) -> None:
    from ..core.networks.catalogue import models_for

    for model in models_for(sam_size):
        if not model.is_in(models_folder):
            from ..core.networks.download import download

            print(f"Downloading {model.name} ({model.size / 1e6:.0f} MB) to {models_folder}", file=sys.stderr)
            with progress_bar(model.name) as progress:
                download(model, models_folder, progress)
