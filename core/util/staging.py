"""Hidden folders in which outputs are written until all of them are complete."""

import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .locks import LockState, locked, try_lock
from .names import valid_text

#: A staging folder, or the lock beside it that shows that its run is alive.
_STAGING_ENTRY = re.compile(r"(\.partial-[0-9a-f]{12})(\.lock)?")


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yields a new, empty folder in `parent` that no other run uses, and deletes it afterwards."""
    parent = parent.absolute()
    parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned_staging(parent)
    folder = parent / f".partial-{secrets.token_hex(6)}"
    # The lock comes first, so that no other run ever takes the folder for an abandoned one.
    with locked(_lock_of(folder)):
        try:
            folder.mkdir()
            with _reachable_as_text(folder) as path:
                yield path
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _reachable_as_text(folder: Path) -> Iterator[Path]:
    """Yields a path to `folder` that is valid text: its own, or else a temporary link to it.

    An FBX file stores its textures' whole paths, so Blender cannot write one below a name that is not UTF-8.
    """
    if valid_text(str(folder)) == str(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as temporary:
        link = Path(temporary, folder.name)
        link.symlink_to(folder, target_is_directory=True)
        yield link


def clear_abandoned_staging(parent: Path) -> None:
    """Deletes the staging folders that killed runs left in `parent`, and leaves those of living runs."""
    for entry in list(parent.glob(".partial-*")):
        match = _STAGING_ENTRY.fullmatch(entry.name)
        if not match:
            continue
        folder = parent / match[1]
        # Another user's lock may not open; that folder is then not ours to clear.
        with suppress(OSError), try_lock(_lock_of(folder)) as state:
            if state is LockState.ACQUIRED:
                shutil.rmtree(folder, ignore_errors=True)


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")
