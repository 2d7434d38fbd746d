"""Turns the files and folders on a command line into inputs, each with a name of its own for its outputs."""

from collections.abc import Collection, Sequence
from pathlib import Path

from .options import UsageError


def expand(paths: Sequence[Path], suffixes: Collection[str], output: Path) -> list[tuple[Path, Path]]:
    """Each file with its outputs' stem, relative to the output folder: subfolders are mirrored, repeats numbered."""
    inputs, taken = [], set()
    for given in paths:
        files = [given]
        if given.is_dir():
            inside = (path for path in sorted(given.rglob("*")) if path.suffix.lower() in suffixes and path.is_file())
            # Results of an earlier run below the input folder are not input.
            skip_output = output.resolve() != given.resolve() and output.resolve().is_relative_to(given.resolve())
            files = [path for path in inside if not (skip_output and path.resolve().is_relative_to(output.resolve()))]
            if not files:
                raise UsageError(f"{given} holds no {', '.join(suffixes)} file.")
        for path in files:
            stem = first = (path.relative_to(given) if given.is_dir() else Path(path.name)).with_suffix("")
            number = 1
            # Without regard to case, as on Windows and macOS.
            while str(stem).casefold() in taken:
                number += 1
                stem = first.with_name(f"{first.name}-{number}")
            taken.add(str(stem).casefold())
            inputs.append((path, stem))
    return inputs
