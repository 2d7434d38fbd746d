"""Surveys a model, from its walls and its windows as they stand."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.exposure import exposure
from ..geometry.rectify import rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..geometry.wall_lookup import surfaces_under
from ..geometry.wall_set import WallSet
from ..model import Building, Layout
from ..shapes import boxes as bx
from ..util.arrays import Floats
from .building_shape import Ring
from .colour import as_hex, mean_wall_colour, name_colour
from .facade import NOT_SEARCHED, UNREADABLE, Facade, Opening
from .glazing import with_glazing
from .outlines import DECIMALS, shape_of, wall_outline
from .thumbnails import LARGE_SIDE, thumbnail
from .unsearched import needs_search
from .wall_previews import WallPreview, is_readable, preview_wall

#: Square metres in the open below which a wall without windows is a ledge or a chimney.
SMALLEST_BLIND_AREA = 2.0
#: A hidden wall that has windows counts with this many square metres, so that it has a ratio.
SMALLEST_AREA = 0.01


class FoundOpening(Protocol):
    """A window, a door or a balcony, as a search finds it or as a report lists it."""

    @property
    def kind(self) -> str:
        """One of `WINDOW_KINDS`."""

    @property
    def outline(self) -> Floats | Ring:
        """(n, 3) in world space."""

    @property
    def layout(self) -> Layout | None:
        """Its place in the grid of its facade, if it has one."""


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
    openings: list[Opening]
    #: Each is (n, 2), in metres from the wall's bottom left corner.
    windows: list[Floats]
    #: None for a wall that shows no image.
    preview: WallPreview | None
    needs_search: bool


def survey_wall_set(
    wall_set: WallSet, openings: Sequence[Sequence[FoundOpening]], *, as_the_paper: bool = False
) -> list[list[SurveyedWall]]:
    """Returns, for each building, its facades in the open. A wall that was never searched gets no figures.

    Args:
        wall_set: The buildings.
        openings: For each building, its windows, doors and balconies.
        as_the_paper: Whether to follow the survey paper's equations.
    """
    windows_by_wall = openings_by_wall(wall_set, openings)
    surveyed = []
    for building in wall_set.buildings:
        building_walls = []
        for part in wall_set.parts[building]:
            open_walls = _open_walls(wall_set, part, windows_by_wall)
            building_walls += _survey_walls(part, open_walls, as_the_paper=as_the_paper)
        surveyed.append(building_walls)
    return surveyed


def openings_by_wall(
    wall_set: WallSet, openings: Sequence[Sequence[FoundOpening]]
) -> dict[Surface, list[FoundOpening]]:
    """Groups each building's openings by their wall. One that lies on no textured wall is left out."""
    on_wall = defaultdict(list)
    for building, own in zip(wall_set.buildings, openings, strict=True):
        surfaces = wall_set.textured_surfaces(building)
        indices = surfaces_under(surfaces, [np.asarray(opening.outline) for opening in own])
        for opening, index in zip(own, indices.tolist(), strict=True):
            if index >= 0:
                on_wall[surfaces[index]].append(opening)
    return dict(on_wall)


def _opening(surface: Surface, found: FoundOpening) -> Opening:
    flat = surface.flatten(np.array(found.outline))
    left, bottom, right, top = bx.bounds(flat).tolist()
    layout = found.layout
    return Opening(
        kind=found.kind,
        x=round(left, 3),
        y=round(bottom, 3),
        width=round(right - left, 3),
        height=round(top - bottom, 3),
        floor=None if layout is None else layout.floor,
        glazing=layout is not None and layout.glazing,
        inferred=layout is not None and layout.inferred,
        corners=surface.wall.to_world(flat).round(DECIMALS).tolist(),
    )


def _open_walls(
    wall_set: WallSet, part: Building, windows_by_wall: Mapping[Surface, Sequence[FoundOpening]]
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
            openings=[_opening(surface, found) for found in windows],
            windows=[surface.flatten(np.array(found.outline)) for found in windows if found.kind == "window"],
            preview=preview_wall(surface, is_open) if is_textured else None,
            needs_search=is_textured and needs_search(surface),
        )
        walls.append(wall)
    return walls


def _survey_walls(building: Building, walls: Sequence[_OpenWall], *, as_the_paper: bool) -> list[SurveyedWall]:
    """Returns the figures of one building's walls."""
    colours = _colours_of_measurable(walls)
    building_colours = np.array(list(colours.values()))
    surveyed: list[SurveyedWall] = []
    for wall in walls:
        east, north = wall.surface.wall.normal[:2]
        facade = Facade(
            building=building.name,
            facade=wall.number,
            area_m2=round(wall.area, 2),
            azimuth=round(float(np.degrees(np.arctan2(east, north))), 1) % 360,
            picture="" if wall.preview is None else thumbnail(wall.preview.picture),
            status=NOT_SEARCHED if wall.needs_search else UNREADABLE,
            outline=wall_outline(wall.surface),
            shape=None if surveyed else shape_of(building),
        )
        if wall.preview is not None:
            width, height = wall.surface.wall.size.tolist()
            large = thumbnail(rectify_wall(wall.surface, PIXELS_PER_METRE), LARGE_SIDE)
            facade = replace(facade, large_picture=large, picture_box=[0, height, width, 0])
        if wall.number in colours:
            colour = colours[wall.number]
            colour_name = name_colour(colour, building_colours, as_the_paper=as_the_paper)
            facade = replace(facade, wall_colour=colour_name, wall_rgb=as_hex(colour))
            extent = np.append(np.zeros(2), wall.surface.wall.size)
            facade = with_glazing(facade, wall.windows, extent, wall.area, in_metres=True, as_the_paper=as_the_paper)
            facade = replace(facade, openings=wall.openings)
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
