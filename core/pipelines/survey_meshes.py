"""Searches and surveys a model of meshes batch by batch, so that a survey can be stopped between two batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..city.frame import Frame
from ..geometry.plausible_scale import check_storeys
from ..geometry.wall_set import WallSet
from ..model import Building
from ..settings import Folders, Settings
from ..survey.building_notes import BuildingNotes
from ..survey.facade import Facade
from ..survey.openings_on_walls import FoundOpening
from ..survey.placing import placed
from ..survey.walls import survey_wall_set
from ..util.progress import Progress

#: Square metres of wall with which a batch ends. That is seconds of work on a CPU, and still fills a GPU.
BATCH_AREA = 10_000


@dataclass(frozen=True, kw_only=True)
class StandingMesh:
    """A mesh as it was read."""

    building: Building
    #: Its windows, doors and balconies. None if it is still to be searched.
    openings: Sequence[FoundOpening] | None
    notes: BuildingNotes


@dataclass(frozen=True, kw_only=True)
class SurveyedBatch:
    """The facades of some buildings."""

    facades: list[Facade]
    #: What ran the networks; empty if nothing had to.
    device: str


class MeshSurvey:
    """The walls of a model, divided into batches. The same model always gives the same batches.

    Args:
        shift: What moves the meshes' metres to the frame's.
    """

    def __init__(self, meshes: Sequence[StandingMesh], frame: Frame, shift: Sequence[float]) -> None:
        self._frame = frame
        self._shift = shift
        # A mesh without marks counts as wholly searched, which it will be.
        buildings = [
            replace(mesh.building, searched=np.zeros(0, bool)) if mesh.openings is None else mesh.building
            for mesh in meshes
        ]
        self.wall_set = WallSet(buildings)
        self._openings: dict[Building, Sequence[FoundOpening]] = {}
        self._notes: dict[Building, BuildingNotes] = {}
        unsearched = []
        for building, mesh in zip(buildings, meshes, strict=True):
            self._notes |= dict.fromkeys([building, *self.wall_set.parts[building]], mesh.notes)
            if mesh.openings is None:
                unsearched += self.wall_set.parts[building]
            else:
                self._openings[building] = mesh.openings
        #: Those that have their windows come first, and all at once, since they are quick.
        self.batches = [batch for batch in (list(self._openings), *self._in_batches(unsearched)) if batch]

    def _in_batches(self, parts: Sequence[Building]) -> Iterator[list[Building]]:
        """Divides buildings into batches. Those that share a facade stay together, since a window may span them."""
        walls = self.wall_set.only(parts)
        joined_to = {part: joined for joined in walls.joined_walls.joined_buildings() for part in joined}
        positions = {part: position for position, part in enumerate(parts)}
        waiting = set(parts)
        batch: set[Building] = set()
        area = 0.0
        for part in parts:
            together = joined_to.get(part, {part}) & waiting
            waiting -= together
            batch |= together
            area += sum(round(wall.areas.sum()) for member in together for wall in walls.legible(member))
            if area >= BATCH_AREA or not waiting:
                yield sorted(batch, key=positions.__getitem__)
                batch = set()
                area = 0.0

    def survey(
        self, batch: Sequence[Building], settings: Settings, folders: Folders, progress: Progress, *, check_unit: bool
    ) -> SurveyedBatch:
        """Surveys one of the batches, after searching it if need be.

        Args:
            check_unit: Whether to refuse windows that show the model's size to be wrong.
        """
        walls = self.wall_set.only(batch)
        openings: Sequence[Sequence[FoundOpening]] = [self._openings.get(building, ()) for building in batch]
        device = ""
        if batch[0] not in self._openings and any(map(walls.legible, batch)):
            # PyTorch takes seconds to load, and a model that has its windows may need none of it.
            from .find_windows import find_windows

            findings = find_windows(walls, settings, folders, None, progress=progress)
            if check_unit:
                check_storeys(findings.windows, settings)
            openings = findings.windows
            device = findings.device
        surveyed = survey_wall_set(walls, openings, settings, folders, [self._notes[building] for building in batch])
        facades = [wall.facade for own in surveyed for wall in own]
        return SurveyedBatch(facades=placed(facades, self._frame, self._shift), device=device)
