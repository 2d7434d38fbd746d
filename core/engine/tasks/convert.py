"""The engine's task that reads the mesh formats for which Blender has no importer."""

from dataclasses import dataclass
from pathlib import Path

from ...formats.converted import ConvertedModel
from ..task import Task, TaskContext


@dataclass(frozen=True)
class ConvertToObj(Task[ConvertedModel]):
    """Turns a COLLADA or KML file into an OBJ file."""

    path: Path

    def run(self, context: TaskContext) -> ConvertedModel:
        """Writes it into the job's folder."""
        context.progress(0, "Reading the model")
        from ...pipelines.convert import convert_to_obj

        return convert_to_obj(self.path, context.job_folder)
