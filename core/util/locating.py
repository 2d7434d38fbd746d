"""Finds the file that a model refers to, when the reference was written on another machine."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath


def locate(address: str, folders: Sequence[Path]) -> Path:
    """Returns the file that `address` means, despite backslashes, another letter case, or another machine's folders.

    Ever shorter ends of the address are tried in each of `folders`. If none is there, the result is where the file
    should be.
    """
    address = address.replace("\\", "/").replace("\0", "")
    as_written = (folders[0] / address).absolute()
    if _is_file(as_written):
        return as_written
    # Without the drive and the root.
    steps = [step for step in PureWindowsPath(address).parts if step.strip("/\\") and ":" not in step]
    for start in range(len(steps)):
        for folder in folders:
            candidate = _follow_ignoring_case(folder, steps[start:])
            if _is_file(candidate):
                return candidate.absolute()
    return as_written


def _is_file(path: Path) -> bool:
    """Tells whether it is a file. Unlike `Path.is_file`, it does not raise when the name is too long."""
    try:
        return path.is_file()
    except OSError:
        return False


def _follow_ignoring_case(folder: Path, steps: Sequence[str]) -> Path:
    """Walks down from `folder`, taking at each step the entry that is spelled alike."""
    path = folder
    for step in steps:
        path = _entry_spelled_alike(path, step)
    return path


def _entry_spelled_alike(folder: Path, name: str) -> Path:
    """Returns the entry called `name`, or else one that differs only in case or in how accents are composed."""
    exact = folder / name
    if os.path.lexists(exact):
        return exact
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        return exact
    wanted = _folded(name)
    for entry in entries:
        if _folded(entry.name) == wanted:
            return entry
    return exact


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
