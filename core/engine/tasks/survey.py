"""The engine's tasks that take buildings with their windows as they stand: the survey, views and training data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...formats.labels import CocoWriter, write_via
from ...formats.report import ReportedWindow
from ...model import Building
from ...settings import Settings, ViewSettings
from ...survey.building_notes import BuildingNotes
from ...survey.facade import NOT_SEARCHED, Facade
from ...survey.source import SurveySource
from ...util.arrays import Floats
from ..task import Task, TaskContext
from .wall_set_cache import cached_wall_set

if TYPE_CHECKING:
    from ...geometry.wall_set import WallSet


@dataclass(frozen=True)
class BuildingsAsTheyStand:
    """Buildings in upright metres, with the windows that they have now."""

    buildings: Sequence[Building]
    #: For each building, its windows, doors and balconies.
    openings: Sequence[Sequence[ReportedWindow]]
    #: For each building, the user's marks and the source's ids.
    notes: Sequence[BuildingNotes] = ()

    @property
    def outlines(self) -> list[list[Floats]]:
        """For each building, the (n, 3) outlines of the windows that its texture shows."""
        return [
            [np.array(opening.outline) for opening in own if opening.kind == "window" and not opening.inferred]
            for own in self.openings
        ]


@dataclass(frozen=True)
class PlacedFacade:
    """A facade's figures, and where it is."""

    facade: Facade
    #: (n, 3, 3) in upright metres.
    triangles: Floats


@dataclass(frozen=True)
class SurveyedBuildings:
    """The answer to `SurveyFacades`."""

    #: For each building, its facades.
    facades: list[list[PlacedFacade]]
    warnings: list[str]


@dataclass(frozen=True)
class SurveyTarget:
    """Where a survey is stored, and as which input."""

    folder: Path
    source: SurveySource
    #: Of all the buildings that the source has now, surveyed or not.
    building_names: Sequence[str]


@dataclass(frozen=True)
class SurveyFacades(Task[SurveyedBuildings]):
    """Works out the figures of each facade."""

    model: BuildingsAsTheyStand
    settings: Settings
    #: With one, the facades also replace these buildings' rows in a folder's survey.
    target: SurveyTarget | None = None
    #: The buildings' reference system, if they have one, and what moves their metres back to their place in it.
    crs: str = ""
    shift: Sequence[float] = (0.0, 0.0, 0.0)

    def run(self, context: TaskContext) -> SurveyedBuildings:
        """Refuses buildings of which no wall was searched."""
        from ...city.mesh_frame import mesh_frame
        from ...survey import placing
        from ...survey.unsearched import require_some_searched, unsearched_warnings
        from ...survey.walls import survey_wall_set

        context.progress(0, "Surveying")
        wall_set = cached_wall_set(self.model.buildings)
        require_some_searched(wall_set)
        frame = mesh_frame(self.crs, self.model.buildings[0].vertices[0] + self.shift)
        placed = []
        facades = []
        model = self.model
        surveyed = survey_wall_set(
            wall_set, model.openings, self.settings, context.folders, model.notes, context.progress
        )
        for walls in surveyed:
            own_facades = placing.placed([wall.facade for wall in walls], frame, self.shift)
            triangles = [surface.wall.to_world(surface.corners) for _, surface in walls]
            placed.append([PlacedFacade(*pair) for pair in zip(own_facades, triangles, strict=True)])
            facades += own_facades

        unsearched = [facade.building for facade in facades if facade.status == NOT_SEARCHED]
        warnings = wall_set.warnings + unsearched_warnings(unsearched, "the survey has no figures for those")
        if self.target is not None:
            warnings += _store(facades, self.target)
        return SurveyedBuildings(facades=placed, warnings=warnings)


def _store(facades: Iterable[Facade], target: SurveyTarget) -> list[str]:
    """Stores facades and writes the survey's files. Returns a sentence about each that took another name."""
    from ...survey.publishing import open_survey, publish

    with open_survey(target.folder) as database:
        database.store_buildings(target.source, facades, target.building_names)
        return publish(database).notes


@dataclass(frozen=True)
class WrittenPictures:
    """The answer to `CaptureViews` and `ExportTrainingData`."""

    count: int
    warnings: list[str]


@dataclass(frozen=True)
class CaptureViews(Task[WrittenPictures]):
    """Renders each main facade into a folder, with VIA labels if the settings ask for them."""

    model: BuildingsAsTheyStand
    views: ViewSettings
    #: A staging folder: files in it are replaced.
    folder: Path

    def run(self, context: TaskContext) -> WrittenPictures:
        """Refuses to label buildings of which no wall was searched."""
        from ...survey.capture import view_pictures
        from ...survey.picture_sets import VIA_FILE, write_pictures

        wall_set = cached_wall_set(self.model.buildings)
        warnings = wall_set.image_warnings
        if self.views.labels:
            warnings += _check_searched(wall_set, "the views that show those have no labels")
        labels = CocoWriter("Views of a model", ("window", "facade"))
        pictures = view_pictures(wall_set, self.model.outlines, self.views, context.progress)
        count = write_pictures(pictures, self.folder, labels)
        if self.views.labels and labels.images:
            write_via(labels, self.folder / VIA_FILE, self.folder)
        return WrittenPictures(count=count, warnings=warnings)


@dataclass(frozen=True)
class ExportTrainingData(Task[WrittenPictures]):
    """Writes each searched wall's picture into a folder, with its windows as COCO and VIA labels."""

    model: BuildingsAsTheyStand
    #: A staging folder: files in it are replaced.
    folder: Path

    def run(self, context: TaskContext) -> WrittenPictures:
        """Refuses buildings of which no wall was searched."""
        from ...survey.picture_sets import COCO_FILE, VIA_FILE, write_pictures
        from ...survey.training_walls import CLASSES, wall_pictures

        wall_set = cached_wall_set(self.model.buildings)
        wall_set.require_searchable()
        warnings = wall_set.warnings + _check_searched(wall_set, "those are left out")
        labels = CocoWriter("Walls with their corrected windows", CLASSES)
        pictures = wall_pictures(wall_set, self.model.openings, context.progress, self.model.notes)
        count = write_pictures(pictures, self.folder, labels)
        labels.write(self.folder / COCO_FILE)
        write_via(labels, self.folder / VIA_FILE, self.folder)
        return WrittenPictures(count=count, warnings=warnings)


def _check_searched(wall_set: "WallSet", consequence: str) -> list[str]:
    """Refuses buildings of which no wall was searched, and returns a warning if only some were not."""
    from ...survey.unsearched import needs_search, require_some_searched, unsearched_warnings

    require_some_searched(wall_set)
    walls = [surface for building in wall_set.buildings for surface in wall_set.legible(building)]
    return unsearched_warnings([surface.building.name for surface in walls if needs_search(surface)], consequence)
