"""Writes results for the user without ever replacing a file that is not ours.

A file is ours while it is, byte for byte, what the same writer made from the same input. Any other file is kept, and
the new one is written beside it as NAME-new. That one is ours in turn, so repeated runs need no further names.
"""

import errno
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from .atomic import rename_when_free
from .fingerprints import Fingerprint
from .identity import InputIdentity, file_digest
from .locks import is_held, locked
from .names import valid_text
from .output_groups import OutputGroup, group_outputs, is_hidden
from .output_records import Destination, OutputRecord, assign_numbers, read_record, write_record
from .staging import staging_folder

__all__ = ["Destination", "StagedOutputs", "follow_moved_input", "staged_outputs"]

#: Held while files move into a folder, so that two runs take turns.
_FOLDER_LOCK = ".windowsmith.lock"
#: Shows that a staging folder was never deleted. A writer that makes its own subfolders would not notice.
_SENTINEL = ".windowsmith-staging"


@dataclass(kw_only=True)
class StagedOutputs:
    """The outputs of one input while they are written, and afterwards what became of them."""

    #: The staging folder to write into.
    folder: Path
    #: The name to give the files there, as in f"{name}.fbx". It is always valid text.
    name: str
    #: The writer may set these two for the record. They let a later run skip the input.
    fingerprint: Fingerprint | None = None
    origin: list[float] | None = None
    #: After the block: a sentence for the user about each output that did not get its usual name.
    notes: list[str] = field(default_factory=list)
    #: After the block: each staged file -> where it is now.
    final_paths: dict[Path, Path] = field(default_factory=dict)


@contextmanager
def staged_outputs(destination: Destination) -> Iterator[StagedOutputs]:
    """Yields a staging folder, whose files move to the destination together if the block succeeds.

    Hidden files are working files: they move as they are, and are not recorded.
    """
    if destination.number == 1:
        [destination] = assign_numbers([destination])
    with staging_folder(destination.folder) as folder:
        outputs = StagedOutputs(folder=folder, name=valid_text(destination.numbered_name))
        sentinel = folder / _SENTINEL
        sentinel.touch()
        yield outputs
        if not sentinel.exists():
            raise FileNotFoundError(errno.ENOENT, "it was deleted while the results were being written", str(folder))
        sentinel.unlink()
        with locked(destination.folder / _FOLDER_LOCK):
            _publish(outputs, destination)


def follow_moved_input(destination: Destination, record: OutputRecord) -> None:
    """Stores where a record's input is now, so that it is still known there after it was edited."""
    if record.input is None or destination.input is None:
        return
    if record.input.current_path(destination.folder) is not None:
        return
    with locked(destination.folder / _FOLDER_LOCK):
        if read_record(destination.record_path) == record:
            write_record(destination.record_path, replace(record, input=_identity_of(destination)))


def _publish(outputs: StagedOutputs, destination: Destination) -> None:
    """Moves staged files into the output folder, each under a name that costs no one's work, and records them."""
    destination, known_digests = _claim(destination)
    groups = group_outputs(outputs.folder, outputs.name, destination.numbered_name)
    if groups and destination.number > 1:
        outputs.notes.append(
            f"Another input has the name {destination.name} in {destination.folder}, "
            f"so the results of this one are called {destination.numbered_name}."
        )
    digests: dict[str, list[str]] = {}
    for group in groups:
        stem = _choose_stem(group, destination.folder, known_digests, outputs.notes)
        group.point_references_at(stem)
        for ending, staged in group.files.items():
            outputs.final_paths[staged] = destination.folder / (stem + ending)
            digests[stem + ending] = [file_digest(staged)]
    outputs.notes[:] = [valid_text(note) for note in outputs.notes]

    for entry in list(outputs.folder.iterdir()):
        if is_hidden(entry, outputs.name):
            rename_when_free(entry, destination.folder / entry.name)
    if groups:
        _move_and_record(outputs, destination, known_digests, digests)


def _claim(destination: Destination) -> tuple[Destination, dict[str, list[str]]]:
    """Returns the destination that is this input's now, with the digests of what was written there before.

    Another run may have taken the planned number while the outputs were being made.
    """
    while True:
        record = read_record(destination.record_path)
        if record is None:
            return destination, {}
        if record.belongs_to(destination):
            return destination, record.digests
        destination = destination.with_next_number()


def _move_and_record(
    outputs: StagedOutputs,
    destination: Destination,
    old_digests: dict[str, list[str]],
    new_digests: dict[str, list[str]],
) -> None:
    """Moves the files. They are recorded first, so that a run that is killed halfway leaves none unaccounted for."""
    either_version = dict(old_digests)
    for path, digests in new_digests.items():
        either_version[path] = old_digests.get(path, []) + digests
    unfinished = OutputRecord(input=_identity_of(destination), digests=either_version, latest=list(new_digests))
    write_record(destination.record_path, unfinished)

    for staged, final in outputs.final_paths.items():
        final.parent.mkdir(parents=True, exist_ok=True)
        rename_when_free(staged, final)

    finished = replace(
        unfinished, digests=old_digests | new_digests, fingerprint=outputs.fingerprint, origin=outputs.origin
    )
    write_record(destination.record_path, finished)


def _identity_of(destination: Destination) -> InputIdentity | None:
    if destination.input is None:
        return None
    return InputIdentity.of(destination.input, destination.folder)


def _choose_stem(group: OutputGroup, folder: Path, known_digests: dict[str, list[str]], notes: list[str]) -> str:
    """Returns the first of NAME, NAME-new, NAME-new-2... under which a group replaces only files that are ours.

    If that is not the first, a sentence that says so is added to `notes`.
    """
    obstacle = _find_obstacle(group, group.stem, folder, known_digests)
    if obstacle is None:
        return group.stem
    stem = f"{group.stem}-new"
    numbers = itertools.count(2)
    while _find_obstacle(group, stem, folder, known_digests) is not None:
        stem = f"{group.stem}-new-{next(numbers)}"

    if is_held(folder / obstacle):
        reason = "is read-only or open in another program"
    elif obstacle in known_digests:
        reason = "was changed after it was written"
    else:
        reason = "is not recorded as a result of this input"
    first_ending = next(iter(group.files))
    written = stem + first_ending.partition("/")[0]
    if group.is_texture:
        notes.append(f"Kept {folder / obstacle}, which {reason}. The exports show it; the original is {written}.")
    else:
        notes.append(f"Kept {folder / obstacle}, which {reason}, and wrote {written} instead.")
    return stem


def _find_obstacle(group: OutputGroup, stem: str, folder: Path, known_digests: dict[str, list[str]]) -> str | None:
    """Returns the path of a file that keeps a group from being written under `stem`, or None if there is none."""
    staged_at: dict[str, Path | None] = {stem + ending: staged for ending, staged in group.files.items()}
    subfolder, slash, _ = next(iter(staged_at)).partition("/")
    if slash and not group.is_texture:
        if os.path.lexists(folder / subfolder) and not (folder / subfolder).is_dir():
            return subfolder
        # Corrected labels also need their pictures to stay, even if this run writes no labels.
        for path in known_digests:
            if path.startswith(f"{subfolder}/"):
                staged_at.setdefault(path, None)
    for path, staged in staged_at.items():
        if not _may_replace(folder / path, known_digests.get(path, []), staged):
            return path
    return None


def _may_replace(target: Path, our_digests: list[str], staged: Path | None) -> bool:
    """Tells whether nothing is lost with `target`: it is absent, still as we wrote it, or equal to the staged file."""
    if not os.path.lexists(target):
        return True
    if target.is_symlink() or not target.is_file() or is_held(target):
        return False
    try:
        digest = file_digest(target)
    except OSError:
        return False
    return digest in our_digests or (staged is not None and digest == file_digest(staged))
