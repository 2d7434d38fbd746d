"""Surveys a model, from its walls and its openings as they stand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from ..geometry.exposure import exposure
from ..geometry.rectify import rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..geometry.wall_set import WallSet
from ..model import Building, Outline
from ..settings import Folders, Settings
from ..util.arrays import Bools, Pixels
from ..util.progress import Progress, no_progress
from .building_notes import BuildingNotes
from .facade import NOT_SEARCHED, UNREADABLE, Facade, Opening
from .facade_view import FacadeView
from .measuring import described, measure_building
from .openings_on_walls import FoundOpening, openings_by_wall
from .outlines import DECIMALS, shape_of, wall_outline
from .thumbnails import large_picture, thumbnail
from .unsearched import is_marked_unreadable, needs_search
from .wall_previews import WallPreview, is_readable, preview_wall

#: Square metres in the open below which a wall without openings is a ledge or a chimney.
SMALLEST_BLIND_AREA = 2.0
#: A shut-in wall that has windows counts with this many square metres, so that it has a ratio.
SMALLEST_AREA = 0.01


class SurveyedWall(NamedTuple):
    """A facade's figures, and the wall that they are of."""

    facade: Facade
    surface: Surface


@dataclass(frozen=True, eq=False)
class _OpenWall:
    """A wall that gets a row, with what is known of it before its figures are worked out."""

    surface: Surface
    number: int
    #: Square metres in the open, and a coarse picture of where they are.
    area: float
    is_open: Bools
    #: In metres from the wall's bottom left corner.
    openings: list[Outline]
    #: None for a wall that shows no image.
    preview: WallPreview | None


def survey_wall_set(
    wall_set: WallSet,
    openings: Sequence[Sequence[FoundOpening]],
    settings: Settings | None = None,
    folders: Folders | None = None,
    notes: Sequence[BuildingNotes] = (),
    progress: Progress = no_progress,
) -> list[list[SurveyedWall]]:
    """Returns, for each building, its facades in the open. A wall that was never searched gets no figures.

    Args:
        openings: For each building, its windows, doors and balconies.
        settings: Those of the search. With the paper's preset, the survey paper's equations apply.
        notes: For each building, if there are any.
    """
    surveyor = _Surveyor(settings or Settings(), folders or Folders())
    on_walls = openings_by_wall(wall_set, openings)
    surveyed: list[list[SurveyedWall]] = []
    for building, own_notes in zip(wall_set.buildings, notes or [BuildingNotes()] * len(openings), strict=True):
        building_walls = []
        for part in wall_set.parts[building]:
            progress(len(surveyed) / len(openings), "Surveying")
            building_walls += surveyor.survey(part, _open_walls(wall_set, part, on_walls), own_notes)
        surveyed.append(building_walls)
    return surveyed


def _open_walls(wall_set: WallSet, part: Building, on_walls: Mapping[Surface, list[Outline]]) -> list[_OpenWall]:
    """Returns a building's walls that have openings or enough area in the open. The textured ones come first."""
    textured = wall_set.surfaces[part]
    occluders = wall_set.occluders_of(part)
    walls = []
    for number, surface in enumerate([*textured, *wall_set.bare_surfaces(part)]):
        if surface.wall.is_roof:
            continue
        area, is_open = exposure(surface, occluders)
        openings = on_walls.get(surface, [])
        if area < SMALLEST_BLIND_AREA and not openings:
            continue
        wall = _OpenWall(
            surface=surface,
            number=number,
            area=max(area, SMALLEST_AREA),
            is_open=is_open,
            openings=openings,
            preview=preview_wall(surface, is_open) if number < len(textured) else None,
        )
        walls.append(wall)
    return walls


@dataclass(frozen=True)
class _Surveyor:
    """Surveys one building after another."""

    settings: Settings
    folders: Folders

    def survey(self, building: Building, walls: Sequence[_OpenWall], notes: BuildingNotes) -> list[SurveyedWall]:
        """Returns the facades of one building."""
        if not walls:
            return []
        shape = shape_of(building)
        facades = {wall: _without_figures(wall, notes) for wall in walls}
        facades[walls[0]] = replace(facades[walls[0]], shape=shape)
        is_photographed = any(wall.preview is not None and wall.preview.has_grain for wall in walls)
        readable = [wall for wall in walls if _can_be_measured(wall, notes, is_photographed=is_photographed)]
        if readable:
            facades |= self._measured({wall: facades[wall] for wall in readable}, shape.foot)
        return [SurveyedWall(facade=facade, surface=wall.surface) for wall, facade in facades.items()]

    def _measured(self, facades: Mapping[_OpenWall, Facade], foot: float) -> dict[_OpenWall, Facade]:
        """Returns a building's readable facades with their figures. `foot` is its lowest height."""
        pictures = [rectify_wall(wall.surface, PIXELS_PER_METRE) for wall in facades]
        views = [_view(wall, picture, foot) for wall, picture in zip(facades, pictures, strict=True)]
        as_the_paper = self.settings.preset == "paper"
        read_materials = None
        if not as_the_paper:
            # PyTorch takes seconds to load, and unreadable buildings need none of it.
            from .wall_reader import WallReader

            reader = WallReader(self.settings, self.folders)
            views = reader.with_maps(views, pictures)
            read_materials = reader.materials
        by_view = {}
        for (wall, facade), view, picture in zip(facades.items(), views, pictures, strict=True):
            openings = _in_space(view.openings, wall.surface)
            by_view[view] = replace(facade, openings=openings, large_picture=large_picture(picture))
        measured = measure_building(by_view, as_the_paper=as_the_paper, read_materials=read_materials)
        return dict(zip(facades, measured.values(), strict=True))


def _without_figures(wall: _OpenWall, notes: BuildingNotes) -> Facade:
    """Returns a wall's row as it is if the wall cannot be measured."""
    surface = wall.surface
    east, north = surface.wall.normal[:2]
    facade = Facade(
        building=surface.building.name,
        facade=wall.number,
        area_m2=round(wall.area, 2),
        azimuth=round(float(np.degrees(np.arctan2(east, north))), 1) % 360,
        surface_id=_surface_id(surface, notes),
        checked=notes.checked,
        outline=wall_outline(surface),
    )
    if wall.preview is None:
        return facade
    width, height = surface.wall.size.tolist()
    return replace(
        facade,
        status=NOT_SEARCHED if needs_search(surface) and not is_marked_unreadable(surface, notes) else UNREADABLE,
        picture=thumbnail(wall.preview.picture),
        picture_box=[0, height, width, 0],
    )


def _surface_id(surface: Surface, notes: BuildingNotes) -> str | None:
    """Returns the id of the source's surface that makes up most of a wall."""
    if len(notes.surface_ids) != len(surface.building.triangles):
        return None
    areas: dict[str, float] = {}
    for triangle, area in zip(surface.triangles.tolist(), surface.areas.tolist(), strict=True):
        surface_id = notes.surface_ids[triangle]
        areas[surface_id] = areas.get(surface_id, 0) + area
    return max(areas, key=lambda surface_id: areas[surface_id], default=None) or None


def _can_be_measured(wall: _OpenWall, notes: BuildingNotes, *, is_photographed: bool) -> bool:
    """Returns whether a wall was searched, and has windows or would show them."""
    if wall.preview is None or needs_search(wall.surface) or is_marked_unreadable(wall.surface, notes):
        return False
    has_windows = any(opening.kind == "window" for opening in wall.openings)
    return has_windows or is_readable(wall.surface, wall.preview, is_photographed=is_photographed)


def _view(wall: _OpenWall, picture: Pixels, foot: float) -> FacadeView:
    """Returns the view of a wall, given its whole picture. What other geometry shuts in is left out."""
    is_open = cv2.resize(wall.is_open.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    in_the_open = picture.copy()
    # A wall that is wholly shut in gets here only because it has windows, which then need a wall to lie on.
    if (picture[..., 3] * is_open).any():
        in_the_open[..., 3] *= is_open
    width, height = np.array(picture.shape[1::-1]) / PIXELS_PER_METRE
    return FacadeView(
        picture=in_the_open,
        box=np.array([0, height, width, 0]),
        openings=wall.openings,
        area=wall.area,
        in_metres=True,
        density=wall.surface.density,
        elevation=float(wall.surface.wall.origin[2]) - foot,
    )


def _in_space(openings: Sequence[Outline], surface: Surface) -> list[Opening]:
    """Returns a wall's openings as the survey keeps them, with their corners."""
    return [
        replace(record, corners=surface.wall.to_world(opening.points).round(DECIMALS).tolist())
        for record, opening in zip(described(openings), openings, strict=True)
    ]
