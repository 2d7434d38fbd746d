"""Exports buildings with their windows in any of the mesh formats."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from bpy.types import Object

from ...core.settings import ExportSettings
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..read.coordinates import SHARED_WITHIN, far_origin, scene_origin
from ..read.shown_images import name_outside_images
from ..windows.objects import windows_by_building
from ..windows.unmade import UnmadeWindows
from .copies import temporary_copies
from .failures import writing
from .formats import MESH_FORMATS, Needs
from .materials import MaterialCopier
from .staging import stage
from .textures import TextureWriter


def origin_for(
    meshes: Sequence[Object], fixed: Sequence[float] | None = None, shared: Sequence[float] | None = None
) -> Floats:
    """Returns the point of the model's own coordinates that becomes the export's origin.

    Args:
        meshes: What is exported. The first one tells where the model lies.
        fixed: The origin that the user asked for.
        shared: That of the other files of a run. It counts unless this model is somewhere else altogether.
    """
    if fixed is not None:
        return np.array(fixed, dtype=float)
    first = meshes[0]
    position = transformed(np.array(first.matrix_world, dtype=float), np.array(first.bound_box).mean(axis=0))
    if shared is not None and abs(position + scene_origin() - shared).max() < SHARED_WITHIN:
        return np.array(shared, dtype=float)
    return scene_origin() + far_origin(position)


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

    windows_of = windows_by_building()
    outside = name_outside_images([*meshes, *(window for mesh in meshes for window in windows_of.get(mesh, ()))])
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
