"""Reads the files of a tileset, and keeps account of those that were read and those that could not be."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..formats.checked_json import MalformedError
from ..formats.image_files import real_path
from ..util.names import valid_text

_GZIP_MAGIC = b"\x1f\x8b"
#: Tells zlib to expect a gzip header.
_GZIP_BITS = 16 + zlib.MAX_WBITS
#: A tile is made to be sent to a browser, so a larger file is something else.
LARGEST_FILE_BYTES = 2**30
#: A warning gives the causes for this many files, and counts the rest.
_NAMED_FILES = 3


def read_tile_file(path: Path) -> bytes:
    """Returns the content of a tile, a subtree or a tileset. Copies from a server are often still gzipped."""
    if not path.is_file():
        raise InputError("The file is missing; get a full copy of the tileset.")
    too_large = InputError(f"It holds over {LARGEST_FILE_BYTES // 2**20:,} MB, which no tile does.")
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise too_large
    data = path.read_bytes()
    if not data.startswith(_GZIP_MAGIC):
        return data
    unpacker = zlib.decompressobj(_GZIP_BITS)
    try:
        data = unpacker.decompress(data, LARGEST_FILE_BYTES)
    except zlib.error as error:
        raise MalformedError from error
    if unpacker.unconsumed_tail:
        raise too_large
    return data


@dataclass
class FileLog:
    """What happened to the files of one tileset."""

    #: The tileset's own file, or a lone tile.
    root: Path
    #: Every file that was looked for, missing ones too.
    sources: set[Path] = field(default_factory=set)
    #: The messages on the first few files that could not be read.
    _problems: list[str] = field(default_factory=list)
    _problem_count: int = 0

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Notes a file as a source. If it cannot be read, this ends the block and notes why."""
        if path != self.root:
            self.sources.add(path)
        try:
            yield
        except MalformedError:
            self.note_problem(path, "It is damaged, or is no part of a 3D tileset; download it again.")
        except InputError as error:
            self.note_problem(path, str(error))

    def note_problem(self, path: Path, message: str) -> None:
        """Notes that something was left out, and in which file."""
        self._problem_count += 1
        if len(self._problems) < _NAMED_FILES:
            self._problems.append(message if path == self.root else valid_text(f'"{path.name}": {message}'))

    def nothing_read_error(self) -> InputError:
        """Returns the refusal of a tileset that gave no triangle."""
        if self._problems:
            return InputError(self._problems[0])
        return InputError("The tileset holds no mesh; check that it is the city's building layer.")

    def warnings(self) -> list[str]:
        """Names what was left out, and the folders outside the tileset's from which files were taken."""
        warnings = [f"Part of the tileset was left out. {problem}" for problem in self._problems]
        if self._problem_count > len(self._problems):
            warnings.append(f"{self._problem_count - len(self._problems):,} more files of the tileset were left out.")
        own_folder = real_path(self.root.parent)
        folders = {real_path(path).parent for path in self.sources if path.is_file()}
        for folder in sorted(folders):
            if not folder.is_relative_to(own_folder):
                warnings.append(valid_text(f"Files were read from {folder}, outside the tileset's folder."))
        return warnings
