"""Surveys a model, from its walls and its windows as they stand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..geometry.exposure import exposure
from ..geometry.surface import Surface
from ..geometry.wall_set import WallSet
from ..model import Building
from ..util.arrays import Floats
from .colour import as_hex, mean_wall_colour, name_colour
from .facade import Facade
from .glazing import with_glazing
from .thumbnails import thumbnail
from .unsearched import needs_search
from .wall_previews import WallPreview, is_readable, preview_wall

#: Square metres in the open below which a wall without windows is a ledge or a chimney.
SMALLEST_BLIND_AREA = 2.0
#: A hidden wall that has windows counts with this many square metres, so that it has a ratio.
SMALLEST_AREA = 0.01
#: About a centimetre.
DEGREE_DECIMALS = 7


class SurveyedWall(NamedTuple):
    """A facade's figures, and the wall that they are of."""

    facade: Facade
    surface: Surface


@dataclass(frozen=True)
class _OpenWall:
    """A wall that gets a row, with what is known of it before its figures are worked out."""

    surface: Surface
    number: int
    #: Square metres in the open.
    area: float
    #: Each is (n, 2), in metres from the wall's bottom left corner.
    windows: list[Floats]
    #: None for a wall that shows no image.
    preview: WallPreview | None
    needs_search: bool


def survey_wall_set(
    wall_set: WallSet, outlines: Sequence[Sequence[Floats]], *, as_the_paper: bool = False
) -> list[list[SurveyedWall]]:
    """Returns, for each building, its facades in the open. A wall that was never searched gets no figures.

    Args:
        wall_set: The buildings.
        outlines: For each building, its windows' outlines, each (n, 3) in world space.
        as_the_paper: Whether to follow the survey paper's equations.
    """
    windows_by_wall = wall_set.sort_by_wall(outlines)
    surveyed = []
    for building in wall_set.buildings:
        building_walls = []
        for part in wall_set.parts[building]:
            open_walls = _open_walls(wall_set, part, windows_by_wall)
            building_walls += _survey_walls(part.name, open_walls, as_the_paper=as_the_paper)
        surveyed.append(building_walls)
    return surveyed


def placed_facades(walls: Sequence[SurveyedWall], to_degrees: Callable[[Floats], Floats] | None) -> list[Facade]:
    """Returns the walls' facades, with their places on the Earth if the model has one.

    Args:
        to_degrees: Converts (n, 3) points in world space to (n, 2) longitudes and latitudes.
    """
    if to_degrees is None or not walls:
        return [facade for facade, _ in walls]
    middles = np.array([surface.wall.to_world(surface.wall.size / 2) for _, surface in walls])
    places = to_degrees(middles).round(DEGREE_DECIMALS).tolist()
    return [
        replace(wall.facade, longitude=longitude, latitude=latitude)
        for wall, (longitude, latitude) in zip(walls, places, strict=True)
    ]


def _open_walls(
    wall_set: WallSet, part: Building, windows_by_wall: Mapping[Surface, Sequence[Floats]]
) -> list[_OpenWall]:
    """Returns a building's walls that have windows or enough area in the open. The textured ones come first."""
    textured = wall_set.surfaces[part]
    occluders = wall_set.occluders_of(part)
    walls = []
    for number, surface in enumerate([*textured, *wall_set.bare_surfaces(part)]):
        if surface.wall.is_roof:
            continue
        area, is_open = exposure(surface, occluders)
        windows = windows_by_wall.get(surface, ())
        if area < SMALLEST_BLIND_AREA and not windows:
            continue
        is_textured = number < len(textured)
        wall = _OpenWall(
            surface=surface,
            number=number,
            area=max(area, SMALLEST_AREA),
            windows=[surface.flatten(outline) for outline in windows],
            preview=preview_wall(surface, is_open) if is_textured else None,
            needs_search=is_textured and needs_search(surface),
        )
        walls.append(wall)
    return walls


def _survey_walls(building: str, walls: Sequence[_OpenWall], *, as_the_paper: bool) -> list[SurveyedWall]:
    """Returns the figures of one building's walls."""
    colours = _colours_of_measurable(walls)
    building_colours = np.array(list(colours.values()))
    surveyed = []
    for wall in walls:
        east, north = wall.surface.wall.normal[:2]
        facade = Facade(
            building=building,
            facade=wall.number,
            area_m2=round(wall.area, 2),
            azimuth=round(float(np.degrees(np.arctan2(east, north))), 1) % 360,
            picture="" if wall.preview is None else thumbnail(wall.preview.picture),
            needs_search=wall.needs_search,
        )
        if wall.number in colours:
            colour = colours[wall.number]
            colour_name = name_colour(colour, building_colours, as_the_paper=as_the_paper)
            facade = replace(facade, wall_colour=colour_name, wall_rgb=as_hex(colour))
            extent = np.append(np.zeros(2), wall.surface.wall.size)
            facade = with_glazing(facade, wall.windows, extent, wall.area, in_metres=True, as_the_paper=as_the_paper)
        surveyed.append(SurveyedWall(facade=facade, surface=wall.surface))
    return surveyed


def _colours_of_measurable(walls: Sequence[_OpenWall]) -> dict[int, Floats]:
    """Returns the mean colour, by wall number, of each wall that was searched and has windows or would show them."""
    is_photographed = any(wall.preview is not None and wall.preview.has_grain for wall in walls)
    colours = {}
    for wall in walls:
        preview = wall.preview
        if preview is None or wall.needs_search:
            continue
        if wall.windows or is_readable(wall.surface, preview, is_photographed=is_photographed):
            windows = [preview.to_pixels(outline) for outline in wall.windows]
            colours[wall.number] = mean_wall_colour(preview.picture, preview.on_wall, windows)
    return colours
