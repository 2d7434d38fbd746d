"""Makes objects of the buildings in a 3D tileset or a lone tile."""

from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Object

from ...core.engine.tasks.tiles import ReadTileset
from ...core.util.steps import Steps
from .. import engine
from .city import READING, add_buildings


@dataclass(frozen=True)
class ImportedTileset:
    """What a tileset became."""

    objects: list[Object]
    #: The files that it was read from, besides its own.
    sources: list[Path]
    warnings: list[str]


def import_tileset(path: Path, up: str = "auto", unit: str = "auto") -> Steps[ImportedTileset]:
    """Adds an object for each building, upright and in true metres. Its images are packed into the .blend file.

    Args:
        up, unit: Those of the settings.
    """
    with engine.job_folder() as folder:
        read = yield from engine.run(ReadTileset(path, up, unit), 0, READING, folder=folder)
        objects = yield from add_buildings(read.meshes, path.parent, link=None)
        # The images' files go with the job's folder.
        for image in bpy.data.images:
            file = Path(image.filepath_raw)
            if file.parent == folder:
                image.pack()
                image.filepath_raw = f"//{file.name}"
    return ImportedTileset(objects=objects, sources=read.sources, warnings=read.warnings)
