"""The engine's tasks that take buildings with their windows as they stand."""

from pathlib import Path
from typing import Any

import numpy as np

from ...settings import ViewSettings
from ...survey.capture import capture_views, write_walls
from ...survey.database import open_database
from ...survey.publishing import publish
from ...survey.walls import survey_wall_set
from ...util.arrays import Floats
from ...util.progress import Progress
from .wall_set_cache import cached_wall_set


def _outlines(request: dict[str, Any]) -> list[list[Floats]]:
    return [[np.array(outline) for outline in own] for own in request["outlines"]]


def survey(request: dict[str, Any], folder: Path, progress: Progress) -> list[Any]:
    """For each building its facades, each with its triangles. With a `database` they are also stored there."""
    progress(0, "Surveying")
    surveyed = survey_wall_set(cached_wall_set(folder), _outlines(request), as_the_paper=request["as_the_paper"])
    if request["database"]:
        with open_database(Path(request["database"])) as database:
            database.store(request["source"], request["source"], (facade for own in surveyed for facade, _ in own))
            publish(database, Path(request["database"]))
    return [[(vars(facade), s.wall.to_world(s.corners).round(4).tolist()) for facade, s in own] for own in surveyed]


def capture(request: dict[str, Any], folder: Path, progress: Progress) -> int:
    settings = ViewSettings(**request["views"])
    return capture_views(cached_wall_set(folder), _outlines(request), settings, Path(request["target"]), progress)


def labels(request: dict[str, Any], folder: Path, progress: Progress) -> int:
    return write_walls(cached_wall_set(folder), _outlines(request), Path(request["target"]), progress)
