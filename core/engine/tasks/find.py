"""The engine's main task, and the look at a model's pose that may have to come before it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ...model import Building, Findings, Region
from ...networks.catalogue import ModelFile, models_for
from ...settings import Settings
from ...util.arrays import Floats
from ...util.process import load_pytorch
from ..task import Task, TaskContext
from .wall_set_cache import cached_store, cached_wall_set


@dataclass(frozen=True)
class FindWindows(Task[Findings]):
    """Finds the windows of buildings."""

    buildings: Sequence[Building]
    settings: Settings
    #: The user's prompts on textures. Without any, every wall is searched.
    regions: Sequence[Region] = ()
    #: Whether to write each window's picture into the job's folder. A report alone needs none.
    with_crops: bool = True
    #: Whether to add the near misses and the wall areas, which only windows that stay in a scene need.
    for_editing: bool = True

    def models_needed(self) -> tuple[ModelFile, ...]:
        """Returns SAM2 in the chosen size, and the verifier's backbone."""
        return models_for(self.settings.sam_size)

    def run(self, context: TaskContext) -> Findings:
        """Finds the walls first, so that a model without any is refused before PyTorch loads."""
        context.progress(0, "Finding walls")
        start = time.perf_counter()
        wall_set = cached_wall_set(self.buildings)
        wall_seconds = time.perf_counter() - start

        context.progress(0.01, "Loading PyTorch")
        load_pytorch()
        from ...pipelines.find_windows import find_windows

        crops_folder = context.job_folder if self.with_crops else None
        findings = find_windows(
            wall_set,
            self.settings,
            context.folders,
            crops_folder,
            self.regions,
            context.progress,
            for_editing=self.for_editing,
        )
        findings.seconds["walls"] += wall_seconds
        return findings


@dataclass(frozen=True)
class ComparePoses(Task[list[int]]):
    """Counts, for each of two ways up, the windows on faces that are walls only that way up."""

    buildings: Sequence[Building]
    settings: Settings
    #: Each is (3, 3), and turns the model's coordinates into upright metres.
    first_pose: Floats
    second_pose: Floats

    def run(self, context: TaskContext) -> list[int]:
        """Returns the count for the first pose, which stops once it wins, and the count for the second."""
        context.progress(0, "Loading PyTorch")
        load_pytorch()
        from ...detection.loaded_networks import networks_for
        from ...pipelines.orient import count_windows_by_pose

        proposer = networks_for(self.settings, context.folders).proposer
        store = cached_store(self.buildings)
        return count_windows_by_pose(self.buildings, self.first_pose, self.second_pose, proposer, store)
