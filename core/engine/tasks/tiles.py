"""The engine's tasks that decode tilesets and compressed glTF for Blender."""

from dataclasses import dataclass
from pathlib import Path

from ...formats.gltf import DecodedGltf
from ...limits import check_triangle_count
from ..task import Task, TaskContext
from .city import CityMesh, with_shared_vertices


@dataclass(frozen=True)
class DecodeGltf(Task[DecodedGltf]):
    """Writes a plain copy of a glTF or GLB file into the job's folder."""

    path: Path

    def run(self, context: TaskContext) -> DecodedGltf:
        """Returns the copy."""
        from ...formats.gltf_decoding import decode_for_blender

        context.progress(0, "Decoding the model")
        return decode_for_blender(self.path, context.job_folder)


@dataclass(frozen=True)
class TilesetMeshes:
    """A tileset's buildings, ready to become objects."""

    #: Their textures are files in the job's folder.
    meshes: list[CityMesh]
    #: The files that they were read from, besides the tileset's own.
    sources: list[Path]
    warnings: list[str]


@dataclass(frozen=True)
class ReadTileset(Task[TilesetMeshes]):
    """Reads a tileset or a lone tile as the buildings that the command reports."""

    path: Path
    up: str = "auto"
    unit: str = "auto"

    def run(self, context: TaskContext) -> TilesetMeshes:
        """Returns the buildings, upright and in metres."""
        from ...tiles.loading import load_part
        from ...tiles.plan import plan_tileset

        plan = plan_tileset(self.path, self.up, self.unit, context.progress)
        meshes = []
        warnings = list(plan.warnings)
        triangle_count = 0
        for number, part in enumerate(plan.parts):
            context.progress(number / len(plan.parts), "Reading tiles")
            loaded = load_part(part, self.path, self.unit, context.job_folder, with_surroundings=False)
            warnings += loaded.image_errors
            triangle_count += sum(len(building.triangles) for building in loaded.buildings)
            check_triangle_count(triangle_count, self.path.name)
            for building in loaded.buildings:
                attributes = loaded.attributes[building.name]
                meshes.append(
                    CityMesh(with_shared_vertices(building), parent="", attributes=attributes, surface_types=[])
                )
        return TilesetMeshes(meshes=meshes, sources=sorted(plan.sources), warnings=list(dict.fromkeys(warnings)))
