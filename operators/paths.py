"""The files and folders that the user chooses, and writing there without costing anyone's work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event

from ..core.errors import InputError
from ..scene.context import window_manager
from .base import OperatorResult, WindowsmithOperator


class FolderOperator(WindowsmithOperator):
    """A base for operators that start by asking for a folder. Blender's own helpers ask only for files."""

    directory: StringProperty(name="Folder", subtype="DIR_PATH")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Opens the file browser, which calls `execute` when the user accepts."""
        window_manager().fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen_folder(self) -> Path:
        """Returns the folder as an absolute path. It need not exist yet."""
        if not self.directory:
            raise InputError("No folder is given; set directory.")
        return absolute_path(self.directory)


def absolute_path(blender_path: str) -> Path:
    """Returns the path that a property means, which with a leading // is relative to the .blend file."""
    return Path(bpy.path.abspath(blender_path)).absolute()


@dataclass
class Staging:
    """Where an operator writes, and after the `with` block what became of its files."""

    #: An empty folder to write into.
    folder: Path
    #: What the main file must be called there, without its extension.
    name: str
    #: Where the main file, or the folder's contents, ended up.
    final_path: Path
    #: A sentence about each existing file that was kept, and what was written instead.
    notes: list[str] = field(default_factory=list)


@contextmanager
def staged_file(path: Path, extension: str, *, was_named: bool) -> Iterator[Staging]:
    """Stages an export. Whatever comes with its main file, such as textures, replaces only files that are ours.

    Args:
        path: The main file.
        extension: How its name ends, with the dot.
        was_named: Whether the user gave exactly this path. Only then does it replace a file that is not ours.
    """
    # Imported on first use, so that enabling the add-on stays quick.
    from ..core.util.outputs import Destination, staged_outputs

    destination = Destination(folder=path.parent, name=path.name[: -len(extension)], writer="export", input=None)
    with staged_outputs(destination) as outputs:
        staging = Staging(folder=outputs.folder, name=outputs.name, final_path=path)
        yield staging
        main_file = outputs.folder / f"{outputs.name}{extension}"
        if was_named:
            main_file.replace(path)
    staging.final_path = outputs.final_paths.get(main_file, path)
    staging.notes = outputs.notes


@contextmanager
def staged_folder(folder: Path, subfolder_name: str) -> Iterator[Staging]:
    """Stages files that refer to each other, such as pictures and their labels.

    They go straight into `folder` if none of their names is taken there. Otherwise they all go into a subfolder,
    because Blender's browser does not warn of overwriting inside a folder, and the files there may be corrected ones.
    """
    from ..core.util.outputs import Destination, staged_outputs

    destination = Destination(folder=folder, name=subfolder_name, writer=subfolder_name, input=None)
    with staged_outputs(destination) as outputs:
        staging = Staging(folder=outputs.folder / outputs.name, name=outputs.name, final_path=folder)
        staging.folder.mkdir()
        yield staging
        entries = sorted(staging.folder.iterdir())
        taken = [entry.name for entry in entries if os.path.lexists(folder / entry.name)]
        if not taken:
            for entry in entries:
                entry.replace(folder / entry.name)
    if taken:
        first_file = next(iter(outputs.final_paths.values()))
        staging.final_path = folder / first_file.relative_to(folder).parts[0]
        staging.notes = [f"{folder} holds {taken[0]} already, so the new files are in a subfolder.", *outputs.notes]
