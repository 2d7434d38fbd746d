"""Knows which files exist only while their archive is unpacked."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

#: Each folder that now holds an unpacked archive -> the user's file that it came from.
_archive_by_folder: dict[Path, Path] = {}


@contextmanager
def unpacking_folder(archive: Path) -> Iterator[Path]:
    """Yields an empty temporary folder for an archive's files, and deletes it afterwards."""
    with TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        _archive_by_folder[folder] = archive_holding(archive) or archive.absolute()
        try:
            yield folder
        finally:
            del _archive_by_folder[folder]


def archive_holding(file: Path) -> Path | None:
    """Returns the user's archive that a file in an `unpacking_folder` came from, and None for any other file."""
    for folder, archive in _archive_by_folder.items():
        if file.is_relative_to(folder):
            return archive
    return None


def lasting_files(files: Iterable[Path]) -> list[Path]:
    """Returns those of some files that were not unpacked from an archive."""
    return [file for file in files if archive_holding(file) is None]


def is_with_model(file: Path, model: Path) -> bool:
    """Returns whether a file really lies in a model's folder or below it, or came in the same archive."""
    real = Path(os.path.realpath(file))
    archive = archive_holding(model)
    if archive is not None and archive_holding(real) == archive:
        return True
    return real.is_relative_to(os.path.realpath(model.parent))
