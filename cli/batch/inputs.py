"""Turns the files and folders on a command line into inputs, each with a name of its own for its outputs."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ...core.formats.kinds import suffix_of
from ..options import UsageError


def _files_in(folder: Path, suffixes: Collection[str], output: Path) -> list[Path]:
    """Results of an earlier run below the folder are not input, nor are hidden files such as macOS's `._` ones."""
    skips_output = output.resolve() != folder.resolve() and output.resolve().is_relative_to(folder.resolve())
    return [
        path
        for path in sorted(folder.rglob("*"))
        if suffix_of(path) in suffixes
        and path.is_file()
        and not path.name.endswith(".marked.jpg")
        and not any(step.startswith(".") for step in path.relative_to(folder).parts)
        and not (skips_output and path.resolve().is_relative_to(output.resolve()))
    ]


def expand(
    paths: Sequence[Path], suffixes: Collection[str], output: Path, otherwise: Collection[str] = ()
) -> list[tuple[Path, Path]]:
    """Each file with its outputs' stem, relative to the output folder: subfolders are mirrored, repeats numbered.

    A folder that holds no file of the `suffixes` is searched for those of `otherwise`.
    """
    if output.is_file():
        raise UsageError(f"{output} is a file; give a folder")
    inputs, taken = [], set()
    for given in paths:
        files = (
            (_files_in(given, suffixes, output) or _files_in(given, otherwise, output)) if given.is_dir() else [given]
        )
        if not files:
            raise UsageError(f"{given} holds no {', '.join([*suffixes, *otherwise])} file.")
        for path in files:
            name = path.name[: len(path.name) - len(suffix_of(path))]
            stem = first = (path.relative_to(given).parent if given.is_dir() else Path()) / (name.strip(".") or "model")
            number = 1
            # Without regard to case, as on Windows and macOS.
            while str(stem).casefold() in taken:
                number += 1
                stem = first.with_name(f"{first.name}-{number}")
            taken.add(str(stem).casefold())
            inputs.append((path, stem))
    return inputs
