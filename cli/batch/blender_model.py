"""Opens a task's model in Blender, and writes the exports that only Blender can.

Blender takes a second to load, so it is imported only when one of these functions runs.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.formats.kinds import BLENDER_EXPORTS, CITY_EXPORTS, is_city_model, is_tileset, suffix_of
from ...core.settings import Settings
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ..console import quiet_blender
from .enrich_task import EnrichTask
from .tasks import BatchTask

if TYPE_CHECKING:
    from bpy.types import Object

    from ...scene.windows.unmade import UnmadeWindows

#: Blender's importers take these formats to have Y up, and turn them.
_TURNED_FORMATS = (".obj", ".gltf", ".glb")
#: An axis of such a file -> the same axis in the scene.
_TURNED_AXES = {"y": "z", "z": "-y", "-y": "y"}
#: The exports that are made from window objects. The others can do with blueprints.
_EXPORTS_OF_OBJECTS = CITY_EXPORTS | {"blend"}


@dataclass(frozen=True)
class OpenedModel:
    """A model in Blender's scene."""

    #: Its visible buildings.
    meshes: list["Object"]
    #: The files that it was read from, besides its own.
    sources: list[Path]
    #: The task's, with Up and Unit as they apply to the scene.
    settings: Settings


@dataclass(frozen=True)
class BlenderExports:
    """What came of the exports that Blender wrote."""

    #: The point of the model that became their origin.
    origin: list[float]
    warnings: list[str]


def _scene_settings(task: BatchTask) -> Settings:
    """Returns the settings for the scene. `--up` and `--unit` describe the file, which its import has changed."""
    if is_city_model(task.input) or is_tileset(task.input):
        return replace(task.settings, up="z", unit="m", scale=0.0, crs="")
    if suffix_of(task.input) in _TURNED_FORMATS:
        return replace(task.settings, up=_TURNED_AXES.get(task.settings.up, "auto"))
    return task.settings


@contextmanager
def opened_model(task: BatchTask, progress: Progress, origin: list[float] | None = None) -> Iterator[OpenedModel]:
    """Yields a task's model, alone in the scene. Within the block, the engine's tasks run in this process.

    Args:
        origin: The point of the model to put at the scene's origin, if the model lies near it.
    """
    from ...scene.engine import in_this_process
    from ...scene.importing.city import open_city_model
    from ...scene.importing.models import open_model
    from ...scene.read.shown_images import shown_files

    with in_this_process(task.folders, progress):
        with quiet_blender():
            if is_city_model(task.input):
                meshes = open_city_model(task.input, origin, task.settings.up, task.settings.unit, task.settings.theme)
                sources = shown_files(meshes)
            else:
                meshes, sources = open_model(task.input, origin, task.settings.up, task.settings.unit)
        yield OpenedModel(meshes=meshes, sources=sources, settings=_scene_settings(task))


def needs_window_objects(exports: Collection[str]) -> bool:
    """Returns whether the opened model's windows must become objects, for some exports or to keep its corrections.

    Objects are slow to make, so they are left out wherever blueprints will do.
    """
    from ...scene.find_windows import is_first_run

    return not (_EXPORTS_OF_OBJECTS.isdisjoint(exports) and is_first_run())


def settings_for_crops(task: EnrichTask, settings: Settings) -> Settings:
    """Returns settings that share atlas pages unless a .blend file is wanted, since only that keeps single crops."""
    return settings if "blend" in task.exports else replace(settings, crops="atlas")


def write_blender_exports(
    task: EnrichTask, meshes: Sequence["Object"], outputs: StagedOutputs, unmade: "UnmadeWindows | None" = None
) -> BlenderExports:
    """Writes those of a task's exports that are FBX, GLB, OBJ or .blend. With none, it still gives the warnings.

    Unless it saves a .blend file, it leaves the scene spoiled.

    Args:
        unmade: Windows that have no objects.
    """
    from ...scene.export.sources import origin_for, outside_image_warnings

    origin = origin_for(meshes, task.origin, task.shared_origin)
    if BLENDER_EXPORTS.isdisjoint(task.exports):
        return BlenderExports(origin=origin.tolist(), warnings=outside_image_warnings(meshes))

    from ...scene.export.blend import save_blend
    from ...scene.export.files import export_meshes

    saves_scene = "blend" in task.exports
    with quiet_blender():
        warnings = export_meshes(
            meshes,
            outputs.folder,
            outputs.name,
            task.exports,
            task.export_settings,
            origin,
            unmade=unmade,
            keeps_scene=saves_scene,
        )
        if saves_scene:
            save_blend(outputs.folder / f"{outputs.name}.blend")
    return BlenderExports(origin=origin.tolist(), warnings=warnings)
