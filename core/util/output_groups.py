"""Sorts staged files into groups that refer to each other, and so can only change their name together."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from .atomic import atomic_write
from .names import TEXTURES_SUFFIX, UNITY_TEXTURES

REPORT_SUFFIX = ".windows.json"


@dataclass(frozen=True, kw_only=True)
class OutputGroup:
    """One file, an OBJ file with its MTL file, or a folder such as a model's views with their labels."""

    #: What its files' paths are meant to start with, relative to the output folder.
    stem: str
    #: The rest of each path, such as ".obj" or "/view_0.png" -> the staged file.
    files: dict[str, Path]
    #: Exports refer to a texture by its path, so that path stays in use even if the texture is written elsewhere.
    is_texture: bool = False

    def point_references_at(self, stem: str) -> None:
        """Makes the staged files refer to each other by the names that they have under `stem`."""
        if ".obj" in self.files and ".mtl" in self.files and self.files[".mtl"].name != f"{stem}.mtl":
            _rename_material_library(self.files[".obj"], f"{stem}.mtl")


def group_outputs(staging: Path, staged_name: str, final_name: str) -> list[OutputGroup]:
    """Returns the groups of a staging folder, without its hidden files. The report, which marks the end, is last.

    Args:
        staging: The folder.
        staged_name: What the names in it start with.
        final_name: What they are meant to start with in the output folder.
    """
    groups: list[OutputGroup] = []
    for entry in sorted(staging.iterdir()):
        if is_hidden(entry, staged_name):
            continue
        holds_textures = entry.name.endswith(TEXTURES_SUFFIX) or entry.name == UNITY_TEXTURES
        if entry.is_dir() and holds_textures and entry.name != staged_name:
            groups.extend(_texture_group(path, staging) for path in _files_below(entry))
            continue
        if entry.suffix == ".mtl" and entry.with_suffix(".obj").is_file():
            continue
        if entry.name.startswith(staged_name):
            groups.append(_entry_group(entry, final_name, entry.name.removeprefix(staged_name)))
        else:
            groups.append(_entry_group(entry, entry.stem, entry.suffix))
    groups.sort(key=lambda group: REPORT_SUFFIX in group.files)
    return [group for group in groups if group.files]


def is_hidden(entry: Path, staged_name: str) -> bool:
    """Tells whether a staged entry is a working file of ours, which is no output."""
    return entry.name.startswith(".") and not entry.name.startswith(staged_name)


def _files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _texture_group(path: Path, staging: Path) -> OutputGroup:
    """Makes a texture a group by itself. Its name holds a digest, so exports can share a folder of textures."""
    stem = path.relative_to(staging).with_suffix("").as_posix()
    return OutputGroup(stem=stem, files={path.suffix: path}, is_texture=True)


def _entry_group(entry: Path, stem: str, ending: str) -> OutputGroup:
    """Makes the group of a staged file or folder that is meant to be called `stem + ending`."""
    if entry.is_dir():
        files = {f"{ending}/{path.relative_to(entry).as_posix()}": path for path in _files_below(entry)}
        return OutputGroup(stem=stem, files=files)
    files = {ending: entry}
    library = entry.with_suffix(".mtl")
    if entry.suffix == ".obj" and library.is_file():
        files[ending.removesuffix(".obj") + ".mtl"] = library
    return OutputGroup(stem=stem, files=files)


def _rename_material_library(obj_file: Path, library_name: str) -> None:
    """Rewrites the `mtllib` line of an OBJ file."""
    with atomic_write(obj_file) as partial, obj_file.open("rb") as original, partial.open("wb") as rewritten:
        for line in original:
            if line.startswith(b"mtllib "):
                rewritten.write(b"mtllib " + os.fsencode(library_name) + b"\n")
                break
            rewritten.write(line)
        shutil.copyfileobj(original, rewritten)
