"""Unpacks the model in a ZIP, KMZ or USDZ file into a temporary folder."""

import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from ..errors import InputError
from ..limits import LARGEST_UNPACKED_SIZE, MOST_ARCHIVED_FILES
from ..util.unpacked import unpacking_folder
from .kinds import ARCHIVE_SUFFIXES, CITY_SUFFIXES, TILE_SUFFIXES, TILESET_NAME, USD_SUFFIXES, suffix_of

#: A download often holds one model in several formats. The first of these that it has is read: those that know their
#: place on the map come first, and those that might be anything last.
_PREFERRED_SUFFIXES = (
    *(*CITY_SUFFIXES, ".kmz", ".kml", ".glb", ".gltf", ".obj", ".fbx", ".dae", ".usdz", *USD_SUFFIXES, ".blend"),
    *(*TILE_SUFFIXES, ".jsonl", ".json", ".xml"),
)
#: Python unpacks these a little at a time, and stops at the size that the archive states. With others it cannot.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
#: A refusal names this many of an archive's models.
_NAMED_MODELS = 3
_FILE_AND_FOLDER = "The archive has a file and a folder of one name; pack the model again."


@contextmanager
def model_file(path: Path) -> Iterator[Path]:
    """Yields the file to read for an input: the model in it if it is an archive, and else the input itself.

    What was unpacked is deleted when the block ends.
    """
    if suffix_of(path) not in ARCHIVE_SUFFIXES or not path.is_file():
        yield path
        return
    # A ZIP may hold a KMZ or a USDZ file, and those hold no further archive.
    with unpacking_folder(path) as folder, model_file(_unpack(path, folder)) as model:
        yield model


def _unpack(path: Path, folder: Path) -> Path:
    """Writes an archive's files into an empty folder, and returns its model. A link becomes a plain file."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = _checked_members(archive)
            model = _model_among([PurePosixPath(member.filename) for member in members], suffix_of(path))
            unpacked = {PurePosixPath(member.filename): archive.extract(member, folder) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError(f"This is no complete ZIP archive ({error}); download or pack it again.") from error
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        # A disk can take more names for the same than the table of contents shows, as macOS does with "A" and "a".
        raise InputError(_FILE_AND_FOLDER) from error
    return Path(unpacked[model])


def _checked_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Returns the files to unpack, under their proper names. Every refusal here needs only the table of contents."""
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    if size > LARGEST_UNPACKED_SIZE or len(members) > MOST_ARCHIVED_FILES:
        raise InputError(
            f"The archive unpacks to {size / 1e9:,.1f} GB in {len(members):,} files, and the limits are "
            f"{LARGEST_UNPACKED_SIZE / 1e9:,.0f} GB and {MOST_ARCHIVED_FILES:,} files; unpack it yourself."
        )
    files = []
    for member in members:
        member.filename = _proper_name(member)
        place = PureWindowsPath(member.filename)
        if place.anchor or ".." in place.parts:
            raise InputError(f'The archive\'s file "{member.filename}" would land outside it; pack the model again.')
        if member.flag_bits & _ENCRYPTED_FLAG or member.compress_type not in _BOUNDED_METHODS:
            raise InputError("The archive has a password or an unusual compression; unpack it yourself.")
        # macOS adds a "._" twin of each file, for its extended attributes.
        if place.name and not member.is_dir() and not place.name.startswith("._"):
            files.append(member)
    if _has_file_and_folder_of_one_name(files):
        raise InputError(_FILE_AND_FOLDER)
    return files


def _has_file_and_folder_of_one_name(files: Sequence[zipfile.ZipInfo]) -> bool:
    """Tells whether one file would lie inside another. Windows reports that only as a missing or forbidden path."""
    # Sorted by their parts, the paths inside a folder come straight after its own.
    paths = sorted(PurePath(os.path.normcase(member.filename)).parts for member in files)
    return any(len(later) > len(path) and later[: len(path)] == path for path, later in pairwise(paths))


def _proper_name(member: zipfile.ZipInfo) -> str:
    """Returns a member's name with forward slashes. Many programs write UTF-8 without saying so."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _model_among(names: Sequence[PurePosixPath], archive_suffix: str) -> PurePosixPath:
    """Returns which of an archive's files is its model."""
    # Both formats say that the first such file is the main one.
    main_suffixes = {".kmz": (".kml",), ".usdz": USD_SUFFIXES}.get(archive_suffix)
    if main_suffixes:
        candidates = _nearest_the_top([name for name in names if name.suffix.lower() in main_suffixes])[:1]
    else:
        candidates = _nearest_the_top(_in_the_best_format(names))
    if not candidates:
        raise InputError("The archive holds no model that Windowsmith reads; unpack it, and look at what it holds.")
    if len(candidates) > 1:
        examples = ", ".join(f'"{name}"' for name in candidates[:_NAMED_MODELS])
        raise InputError(f"The archive holds {len(candidates)} models, such as {examples}; unpack it, and give those.")
    return candidates[0]


def _in_the_best_format(names: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    """Returns the tilesets among some files, or else all those of the most preferred format."""
    if tilesets := [name for name in names if name.name.lower() == TILESET_NAME]:
        return tilesets
    for suffix in _PREFERRED_SUFFIXES:
        if models := [name for name in names if suffix_of(Path(name.name)) == suffix]:
            return models
    return []


def _nearest_the_top(models: Sequence[PurePosixPath]) -> list[PurePosixPath]:
    """Leaves out deeper files, in the formats in which one file gathers others. In the rest, each is a model."""
    if not models or not (
        models[0].suffix.lower() in (".kml", *USD_SUFFIXES) or models[0].name.lower() == TILESET_NAME
    ):
        return list(models)
    depth = min(len(model.parts) for model in models)
    return [model for model in models if len(model.parts) == depth]
