"""Renders each main facade of a model, as the survey paper's screenshots show it."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.wall_set import WallSet
from ..model import Building
from ..settings import ViewSettings
from ..shapes import boxes as bx
from ..util.arrays import Floats
from ..util.names import file_name
from ..util.progress import Progress, no_progress
from .picture_sets import PictureToWrite
from .unsearched import needs_search
from .views import View, backdrop, camera_for, main_facades, take_view


class FacadeView(NamedTuple):
    """A view, and the facade that it is aimed at."""

    building: str
    wall_number: int
    view: View


def views_of(
    wall_set: WallSet,
    outlines: Sequence[Sequence[Floats]],
    settings: ViewSettings,
    progress: Progress = no_progress,
    only: Container[tuple[str, int]] | None = None,
) -> Iterator[FacadeView]:
    """Yields a view of each main facade.

    Args:
        wall_set: The buildings.
        outlines: For each building, its windows' outlines, each (n, 3) in world space.
        settings: Where the camera stands, and the pictures' size.
        progress: Is told of each view.
        only: The facades to take, each as its building's name and its wall's number. None takes all.
    """
    windows_of = {surface.wall: windows for surface, windows in wall_set.sort_by_wall(outlines).items()}
    walls_of = {part: [surface.wall for surface in surfaces] for part, surfaces in wall_set.surfaces.items()}
    parts = list(walls_of)
    bounds = np.array([_bounds_of(part) for part in parts])
    middles = bounds.mean(axis=1)
    for index, part in enumerate(parts):
        lowest_corner = bounds[index, 0]
        for number, wall in main_facades(wall_set.surfaces[part]):
            if only is not None and (part.name, number) not in only:
                continue
            progress(index / len(parts), part.name)
            camera = camera_for(wall, lowest_corner[2], settings)
            shown = [part, *backdrop(wall, camera, parts, middles)]
            view = take_view({building: walls_of[building] for building in shown}, windows_of, camera, wall_set.store)
            yield FacadeView(building=part.name, wall_number=number, view=view)


def _bounds_of(building: Building) -> Floats:
    """Returns (2, 3): the lowest and the highest corner of the box around a building."""
    corners = building.corners().reshape(-1, 3)
    return np.array([np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)])


def view_pictures(
    wall_set: WallSet, outlines: Sequence[Sequence[Floats]], settings: ViewSettings, progress: Progress
) -> Iterator[PictureToWrite]:
    """Yields each view with the boxes of its facades and windows.

    A view that shows an unsearched wall gets no labels, since they would say that this wall has no windows.
    """
    surfaces = [surface for building in wall_set.buildings for surface in wall_set.textured_surfaces(building)]
    unsearched = {surface.wall for surface in surfaces if needs_search(surface)}
    for building, wall_number, view in views_of(wall_set, outlines, settings, progress):
        yield PictureToWrite(
            file_name=f"{file_name(building)}_{wall_number}.png",
            rgb=view.picture,
            outlines=_labels_of(view) if unsearched.isdisjoint(view.facades) else None,
            details={"group": building},
        )


def _labels_of(view: View) -> dict[str, list[Floats]]:
    """Returns the corners of a view's boxes, by category."""
    labels: dict[str, list[Floats]] = {"facade": [], "window": []}
    for facade in view.facades.values():
        labels["facade"].append(bx.corners(facade.box))
        labels["window"].extend(bx.corners(facade.windows))
    return labels
