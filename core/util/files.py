"""Naming and finding files, and writing them so that no reader, and no crash, ever sees half of one."""

import hashlib
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path, PureWindowsPath


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a temporary path beside `path`, which takes its place if the block succeeds."""
    partial = path.with_name(f".partial-{os.getpid()}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, data: object) -> None:
    with atomic_write(path) as partial:
        partial.write_text(json.dumps(data, allow_nan=False), "utf-8")


def write_bytes(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as partial:
        partial.write_bytes(data)


def file_name(text: str) -> str:
    """A plain name for any text. Where the text had to change, a digest keeps it apart from similar ones."""
    plain = re.sub(r"[^\w-]+", "_", text)[:48]
    return text if plain == text != "" else f"{plain}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def textures_folder(name: str) -> str:
    """For the export called `name`. An MTL file cannot quote a path, and a URI gives # and % a meaning."""
    return re.sub(r"[\s#%]", "_", f"{name}_textures")


def _spelled_alike(folder: Path, name: str) -> Path:
    def folded(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold()

    if os.path.lexists(folder / name) or not os.path.isdir(folder):  # noqa: PTH112 - pathlib raises on a long name
        return folder / name
    return next((path for path in sorted(folder.iterdir()) if folded(path.name) == folded(name)), folder / name)


def locate(address: str, folders: Sequence[Path]) -> Path:
    """The file that a model means, despite backslashes, another letter case, or another machine's folders.

    Ever shorter ends of the address are tried in each folder. If none is there, it is where the file should be.
    """
    address = address.replace("\\", "/").replace("\0", "")
    plain = (folders[0] / address).absolute()
    if os.path.isfile(plain):  # noqa: PTH113
        return plain
    steps = [step for step in PureWindowsPath(address).parts if step.strip("/\\") and ":" not in step]
    tries = (reduce(_spelled_alike, steps[start:], folder) for start in range(len(steps)) for folder in folders)
    return next((path.absolute() for path in tries if os.path.isfile(path)), plain)  # noqa: PTH113


def partial_folder(folder: Path, name: str) -> Path:
    return folder.absolute() / f".partial-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"


@contextmanager
def staging_folder(folder: Path, name: str) -> Iterator[Path]:
    """Yields an empty folder, whose files move into `folder` if the block succeeds; a report moves last.

    Its name is always the same, so that it also clears away what a killed run left.
    """
    partial = partial_folder(folder, name)
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        for path in sorted(filter(Path.is_file, partial.rglob("*")), key=lambda p: p.name.endswith(".windows.json")):
            target = folder / path.relative_to(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
