"""The engine's part in going through a building wall by wall."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...model import Building
from ...shapes.elevation import Elevation
from ...util.arrays import Floats
from ..task import Task, TaskContext


@dataclass(frozen=True)
class PlanElevations(Task[list[Elevation]]):
    """Plans the views that show each of a building's textured walls from the front."""

    building: Building
    #: The outlines of its windows.
    windows: Sequence[Floats]
    #: The meshes around it, which may hide its walls.
    neighbours: Sequence[Building] = ()

    def run(self, context: TaskContext) -> list[Elevation]:
        """Returns the views, beginning with that of the largest wall."""
        from ...geometry.elevations import plan_elevations
        from ...geometry.wall_set import WallSet

        wall_set = WallSet([self.building], self.neighbours)
        return plan_elevations(list(wall_set.legible(self.building)), wall_set.occluders, self.windows)
