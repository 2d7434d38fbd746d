"""Writes single files so that no reader, and no crash, ever sees half of one."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .retrying import retry_while_refused

#: Windows refuses a rename while anyone reads either file, as another run or a virus scanner does for a moment.
_RETRIES_TO_RENAME = 50


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a temporary path beside `path`, which takes its place if the block succeeds.

    It replaces whatever is there. Results for the user go through `outputs.staged_outputs`, which does not.
    """
    # The suffix stays, since some writers choose their format by it.
    partial = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        yield partial
        rename_when_free(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def rename_when_free(source: Path, target: Path) -> None:
    """Puts a file in another's place, and waits up to a second for their readers to close them."""
    retry_while_refused(lambda: source.replace(target), _RETRIES_TO_RENAME)


def write_json(path: Path, data: object) -> None:
    """Writes strict JSON, without NaN or Infinity, into a folder that exists."""
    with atomic_write(path) as partial:
        partial.write_text(json.dumps(data, allow_nan=False), "utf-8")


def write_bytes(path: Path, data: bytes) -> None:
    """Writes a file, and makes its folder if that is missing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as partial:
        partial.write_bytes(data)
