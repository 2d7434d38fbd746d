"""Turns the files and folders on a command line into inputs, each with a destination of its own."""

import os
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.formats.kinds import TILE_SUFFIXES, TILESET_NAME, suffix_of
from ...core.util.identity import file_key
from ...core.util.output_records import Destination, assign_numbers, recorded_files
from ..options import UsageError


@dataclass(frozen=True, kw_only=True)
class PlannedInput:
    """An input file, and where its outputs go."""

    path: Path
    destination: Destination


def plan_inputs(
    arguments: Sequence[Path], output: Path, *, writer: str, suffixes: Collection[str], otherwise: Collection[str] = ()
) -> list[PlannedInput]:
    """Lists each input once, however often and by whichever paths it is named. Subfolders are mirrored in `output`.

    Args:
        arguments: The files and folders on the command line.
        output: The output folder.
        writer: The command's name, under which its outputs are recorded.
        suffixes: The kinds of file to take from a folder.
        otherwise: The kinds to take from a folder that holds none of `suffixes`.
    """
    if output.is_file():
        raise UsageError(f"{output} is a file; give a folder")
    paths: list[Path] = []
    destinations: list[Destination] = []
    seen: set[Hashable] = set()
    for argument in arguments:
        for path in _files_meant_by(argument, output, writer, suffixes, otherwise):
            key = file_key(path)
            if key in seen:
                continue
            seen.add(key)
            subfolder = path.parent.relative_to(argument) if argument.is_dir() else Path()
            if suffix_of(path) == TILESET_NAME:
                subfolder = subfolder.parent
            paths.append(path)
            destinations.append(Destination(folder=output / subfolder, name=_name_of(path), writer=writer, input=path))
    numbered = assign_numbers(destinations)
    return [PlannedInput(path=path, destination=destination) for path, destination in zip(paths, numbered, strict=True)]


def folder_name_of(path: Path) -> str:
    """Returns the name of a file's folder, even if the path leaves it out or says ".."."""
    return Path(os.path.normpath(path.absolute())).parent.name


def _name_of(path: Path) -> str:
    """Returns what an input's outputs are called: its name without the suffix, and never a hidden one.

    A tileset.json goes by its folder's name.
    """
    if suffix_of(path) == TILESET_NAME:
        return folder_name_of(path).strip(".") or "tileset"
    length = len(path.name) - len(suffix_of(path))
    return path.name[:length].strip(".") or "model"


def _files_meant_by(
    argument: Path, output: Path, writer: str, suffixes: Collection[str], otherwise: Collection[str]
) -> list[Path]:
    """Returns the file that an argument names, or the inputs in the folder that it names."""
    if not argument.is_dir():
        return [argument]
    holds_results = False
    for kinds in (suffixes, otherwise):
        files = _files_in(argument, kinds)
        inputs = _without_results(files, argument, output, writer)
        if inputs:
            return inputs
        if files:
            holds_results = True
    if holds_results:
        raise UsageError(f"{argument} holds only earlier results; name the files, or choose another folder with -o")
    raise UsageError(f"{argument} holds no {', '.join([*suffixes, *otherwise])} file.")


def _files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Returns the files of some kinds below a folder, without hidden ones such as macOS's `._` files."""
    files = []
    for path in sorted(folder.rglob("*")):
        if suffix_of(path) not in suffixes or not path.is_file():
            continue
        is_hidden = any(step.startswith(".") for step in path.relative_to(folder).parts)
        if not is_hidden:
            files.append(path)
    return _without_tiles_of_tilesets(files)


def _without_tiles_of_tilesets(files: Sequence[Path]) -> list[Path]:
    """Leaves out the tiles and the further tilesets that lie in the folder of a tileset.json, or below it."""
    tileset_folders = {path.parent for path in files if suffix_of(path) == TILESET_NAME}
    inputs = []
    for path in files:
        is_tileset = suffix_of(path) == TILESET_NAME
        folders_above = path.parent.parents if is_tileset else path.parents
        may_be_a_tile = is_tileset or suffix_of(path) in (*TILE_SUFFIXES, ".glb", ".gltf")
        if not may_be_a_tile or tileset_folders.isdisjoint(folders_above):
            inputs.append(path)
    return inputs


def _without_results(files: Sequence[Path], folder: Path, output: Path, writer: str) -> list[Path]:
    """Leaves out the results of earlier runs, which would otherwise get results of their own on every run."""
    files = [path for path in files if not path.name.endswith(".marked.jpg")]
    resolved_output = output.resolve()
    if resolved_output == folder.resolve():
        results: set[Path] = set()
        # A tileset that was exported lies one folder below its record.
        exported_from = {path.parent.parent for path in files if suffix_of(path) == TILESET_NAME}
        for subfolder in {path.parent for path in files} | exported_from:
            results |= recorded_files(subfolder, writer)
        return [path for path in files if path not in results]
    if resolved_output.is_relative_to(folder.resolve()):
        return [path for path in files if not path.resolve().is_relative_to(resolved_output)]
    return files
