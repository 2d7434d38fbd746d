"""What the command shows while it works."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import TextIO

from ..core.util.names import valid_text
from ..core.util.progress import Progress

#: Seconds between redraws of a bar. A log keeps every one of them, so it gets fewer.
_REDRAW_IN_A_TERMINAL = 0.2
_REDRAW_IN_A_LOG = 5
#: A bar shows an absurd time left, or none, once it is full.
_NEARLY_FULL = 0.999
_STDOUT_DESCRIPTOR = 1
_STDERR_DESCRIPTOR = 2


def print_any_name() -> None:
    """Lets the console print names that its encoding has no letters for, or that are not text at all."""
    codecs.register_error("windowsmith.escape", _escape_unprintable)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="windowsmith.escape")


def _escape_unprintable(error: UnicodeError) -> tuple[str, int]:
    """Spells stray bytes as the reports do, and letters that the encoding lacks as Python does."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = valid_text(error.object[error.start : error.end])
    return text.encode("ascii", "backslashreplace").decode(), error.end


class ProgressBar:
    """A bar on the standard error stream, in tqdm's `layout`. It goes away when it is closed."""

    def __init__(self, layout: str, title: str = "") -> None:
        from tqdm import tqdm

        self._stream = sys.stderr
        interval = _REDRAW_IN_A_TERMINAL if self._stream.isatty() else _REDRAW_IN_A_LOG
        self._bar = tqdm(
            desc=title, total=1.0, bar_format=layout, leave=False, mininterval=interval, miniters=0, smoothing=0
        )

    def show(self, done: float, step: str) -> None:
        """Moves the bar forward to the share `done`, and names the current step."""
        if sys.stderr is not self._stream:
            # Inside `quiet_blender`, where the console cannot be written to.
            return
        self._bar.set_postfix_str(step, refresh=False)
        advance = min(done, _NEARLY_FULL) - self._bar.n
        self._bar.update(max(advance, 0))

    def print(self, line: str, stream: TextIO) -> None:
        """Prints a line above the bar, at once."""
        self._bar.write(line, stream)
        stream.flush()

    def close(self) -> None:
        """Takes the bar off the console."""
        self._bar.close()


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Shows a bar during the block, and yields the callback that moves it."""
    with closing(ProgressBar("{desc} {percentage:3.0f}% |{bar}| {elapsed}{postfix}", title)) as bar:
        yield bar.show


@contextmanager
def quiet_blender() -> Iterator[None]:
    """Discards all that is printed in the block, from Python and from C.

    Blender's importers and exporters print a line for each object, and tracebacks for bad files.
    """
    sys.stdout.flush()
    sys.stderr.flush()
    null_stream = _null_stream()
    # Python's streams are swapped too: those of a Windows console fail once their descriptor is no console.
    with (
        redirect_stdout(null_stream),
        redirect_stderr(null_stream),
        _redirect_descriptor(_STDOUT_DESCRIPTOR, null_stream),
        _redirect_descriptor(_STDERR_DESCRIPTOR, null_stream),
    ):
        yield


@cache
def _null_stream() -> TextIO:
    """Returns a stream to nowhere. It stays open, since Blender's add-ons keep `sys.stdout` in their loggers."""
    return Path(os.devnull).open("w", encoding="utf-8", errors="replace")


@contextmanager
def _redirect_descriptor(descriptor: int, target: TextIO) -> Iterator[None]:
    """Sends what C code writes to a file descriptor to `target` during the block."""
    original = os.dup(descriptor)
    try:
        os.dup2(target.fileno(), descriptor)
        yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)


def fetch_models(sam_size: str, models_folder: Path) -> None:
    """Downloads those of SAM2 and the backbones that are not in the folder yet, with a bar for each."""
    from ..core.networks.catalogue import models_for

    for model in models_for(sam_size):
        if model.is_in(models_folder):
            continue
        from ..core.networks.download import download

        print(f"Downloading {model.name} ({model.size / 1e6:.0f} MB) to {models_folder}", file=sys.stderr)
        with progress_bar(model.name) as progress:
            download(model, models_folder, progress)
