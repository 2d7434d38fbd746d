"""The task of `windowsmith enrich` and `windowsmith demo`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from ...core.formats.kinds import BLENDER_EXPORTS, is_tileset
from ...core.settings import ExportSettings
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from .tasks import BatchTask, TaskResult


@dataclass(frozen=True, kw_only=True)
class EnrichTask(BatchTask):
    """Finds the windows of one model, and writes its report and exports."""

    #: Keys of `kinds.EXPORTS`, and `kinds.TILES_EXPORT`, sorted.
    exports: Sequence[str] = ()
    export_settings: ExportSettings = field(default_factory=ExportSettings)
    #: The exports' origin, if the user fixed it.
    origin: list[float] | None = None
    #: The origin that the batch's first model set. It is no option, so it stays out of the fingerprint.
    shared_origin: list[float] | None = field(default=None, compare=False)
    #: From `--roi` and `--point`: an image's name, with (x0, y0, x1, y1) or (x, y) in its pixels.
    boxes: Sequence[tuple[str, tuple[float, float, float, float]]] = ()
    points: Sequence[tuple[str, tuple[float, float]]] = ()

    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Enriches the model."""
        from .enrich_input import enrich_model

        return enrich_model(self, outputs, progress)

    def subtasks(self) -> list[BatchTask]:
        """Returns a task for each part of a tileset."""
        if not is_tileset(self.input):
            return []
        from .tileset_parts import part_tasks

        return part_tasks(self, survey=False)

    @property
    def needs_origin(self) -> bool:
        """Whether it has an export that is moved to an origin, and no origin yet. City exports are never moved."""
        has_origin = self.origin is not None or self.shared_origin is not None
        return not has_origin and not BLENDER_EXPORTS.isdisjoint(self.exports)

    def with_shared_origin(self, origin: list[float]) -> Self:
        """Returns the task with the origin that the batch's first model set."""
        return replace(self, shared_origin=origin)
