"""Exports buildings with their windows in any of the mesh formats."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from bpy.types import Object

from ...core.settings import ExportSettings
from ...core.util.arrays import Floats
from ..windows.unmade import UnmadeWindows
from .copies import temporary_copies
from .failures import writing
from .formats import MESH_FORMATS, Needs
from .materials import MaterialCopier
from .sources import outside_image_warnings
from .staging import stage
from .textures import TextureWriter


def export_meshes(
    meshes: Sequence[Object],
    folder: Path,
    name: str,
    kinds: Collection[str],
    settings: ExportSettings,
    origin: Floats,
    *,
    unmade: UnmadeWindows | None = None,
    keeps_scene: bool = True,
) -> list[str]:
    """Writes mesh objects and their windows as NAME.KIND, for each of `kinds` that is in `MESH_FORMATS`.

    Args:
        unmade: Windows that have no objects. They are written just as their objects would be.
        keeps_scene: False saves time where the scene is of no further use, and leaves it spoiled.

    Returns:
        Warnings that name the images which were left out, and those taken from outside the model's folder.
    """
    formats_by_needs: dict[Needs, list[str]] = {}
    for kind, mesh_format in MESH_FORMATS.items():
        if kind in kinds:
            formats_by_needs.setdefault(mesh_format.needs, []).append(kind)

    outside = outside_image_warnings(meshes)
    warnings = []
    # Formats that need the same materials share one set of copies.
    for number, (needs, sharing_kinds) in enumerate(formats_by_needs.items(), start=1):
        is_needed_again = keeps_scene or number < len(formats_by_needs)
        with tempfile.TemporaryDirectory() as scratch, temporary_copies(keeps_scene=is_needed_again) as copies:
            texture_folder = folder / needs.texture_folder(name) if needs.texture_folder else Path(scratch)
            textures = TextureWriter(copies, texture_folder)
            materials = MaterialCopier(copies, textures, plain_only=not needs.translates_nodes)
            staged = stage(meshes, unmade or {}, origin, settings, copies, materials, takes_faces=needs.takes_faces)
            for kind in sharing_kinds:
                path = folder / f"{name}.{kind}"
                with writing(path):
                    MESH_FORMATS[kind].write(staged, path)
        warnings += textures.warnings
    return [*dict.fromkeys(warnings), *outside]
