"""Recognises an input file again, however its path is spelled and after its folder was moved."""

import hashlib
import json
import os
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Generic, Self, TypeVar

Key = TypeVar("Key")


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def input_digest(path: Path) -> str:
    """Returns `file_digest`, and reads the file again only after it has changed. Many tasks share their weights."""
    status = path.stat()
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _digest_of_version(path.resolve(), version)


@lru_cache(maxsize=256)
def _digest_of_version(path: Path, version: Hashable) -> str:
    return file_digest(path)


def file_key(path: Path) -> Hashable:
    """Returns a value that is equal for all paths of one file, links included. It holds only for this run."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(path.absolute())
    # Some network file systems number no files.
    if status.st_ino == 0:
        return os.path.normcase(path.resolve())
    return status.st_dev, status.st_ino


def relative_path(path: Path, folder: Path) -> str:
    """Returns the way from `folder` to `path` with forward slashes, or the whole path if it is on another drive."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path.as_posix()


@dataclass(frozen=True)
class InputIdentity:
    """What an output folder stores to know an input again. Each field survives another kind of move."""

    #: From the output folder. It holds when a project is moved or copied whole.
    relative_path: str
    #: It holds when only the outputs are moved.
    absolute_path: str
    #: Of the content, and empty for a folder. It holds when only the input is moved or renamed.
    digest: str

    @classmethod
    def of(cls, path: Path, output_folder: Path) -> Self:
        """Describes the input at `path` for a record that is kept in `output_folder`."""
        resolved = path.resolve()
        return cls(
            relative_path=relative_path(resolved, output_folder.resolve()),
            absolute_path=resolved.as_posix(),
            digest=input_digest(path) if path.is_file() else "",
        )

    def current_path(self, output_folder: Path) -> Path | None:
        """Returns where the input is now, or None if it is at neither of its recorded places."""
        for candidate in (output_folder.resolve() / self.relative_path, Path(self.absolute_path)):
            if os.path.lexists(candidate):
                return candidate.resolve()
        return None

    def matches(self, path: Path, output_folder: Path) -> bool:
        """Tells whether `path` is this input. An edited file is still the same input; a copy of it is another."""
        return InputIndex({"this": self}, output_folder).find(path) is not None

    def to_json(self) -> str:
        """Returns it as ASCII text, whatever bytes the path holds."""
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Reads what `to_json` wrote."""
        return cls(**json.loads(text))


class InputIndex(Generic[Key]):
    """Finds which of an output folder's recorded inputs a path is, without comparing it with each of them."""

    def __init__(self, identities: Mapping[Key, InputIdentity], output_folder: Path) -> None:
        self._by_file: dict[Hashable, Key] = {}
        self._missing_by_digest: dict[str, list[Key]] = {}
        for key, identity in identities.items():
            path = identity.current_path(output_folder)
            if path is not None:
                self._by_file.setdefault(file_key(path), key)
            elif identity.digest:
                self._missing_by_digest.setdefault(identity.digest, []).append(key)

    def find(self, path: Path) -> Key | None:
        """Returns the key of the input that `path` is, or None for a new input."""
        file = file_key(path)
        if file not in self._by_file and self._missing_by_digest and path.is_file():
            same_content = self._missing_by_digest.get(input_digest(path))
            if same_content:
                # The input has moved here. Its record is now taken, so a second copy counts as new.
                self._by_file[file] = same_content.pop(0)
        return self._by_file.get(file)
