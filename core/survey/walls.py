"""Surveys a model, from its walls and its windows as they stand."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.exposure import exposure
from ..geometry.rectify import rectify_wall
from ..geometry.surface import Surface
from ..geometry.wall_set import WallSet
from ..model import Building
from ..util.arrays import Bools, Floats, Pixels
from .colour import THUMBNAIL, colour_figures, thumbnail, wall_mean
from .facade import Facade
from .glazing import glazing_figures

#: Square metres in the open below which a wall without windows is a ledge or a chimney.
SMALLEST = 2.0
#: Texels a metre, across the blur, that an ordinary window needs in order to show.
LEGIBLE_FROM = 2.0
COARSE = 5.0
DARKEST, BRIGHTEST = 14, 252


@dataclass(frozen=True)
class _Seen:
    picture: Pixels
    on_wall: Bools
    pixels_per_metre: float
    #: The typical difference between neighbouring pixels: 0 for a plain fill.
    grain: float


def _look_at(surface: Surface, is_open: Bools) -> _Seen:
    scale = float(np.clip(THUMBNAIL / surface.wall.size.max(), 4, 14))
    picture = rectify_wall(surface, scale)
    in_view = cv2.resize(is_open.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    on_wall = (picture[..., 3] > 0) & in_view
    steps = abs(np.diff(picture[..., 1].astype(np.int16), axis=1))[on_wall[:, 1:] & on_wall[:, :-1]]
    return _Seen(picture, on_wall, scale, float(np.percentile(steps, 60)) if len(steps) else 0)


def _is_readable(surface: Surface, seen: _Seen, is_photographed: bool) -> bool:
    """Whether a window would have shown. Makers of city models fill in the walls that no camera saw."""
    if not seen.on_wall.any() or np.average(surface.densities[:, 1], weights=surface.areas) < LEGIBLE_FROM:
        return False
    darkest, low, high, brightest = np.percentile(seen.picture[seen.on_wall, :3].mean(axis=1), (1, 10, 90, 99))
    # In a coarse JPEG, a fill is not quite even.
    is_fill = brightest - darkest <= 1 or (surface.density < COARSE and high - low < 3)
    return bool(brightest > DARKEST and darkest < BRIGHTEST and not (is_fill and is_photographed))


def _survey_part(
    wall_set: WallSet, part: Building, windows_of: Mapping[Surface, Sequence[Floats]], as_the_paper: bool
) -> Iterator[tuple[Facade, Surface]]:
    textured, occluders = wall_set.surfaces[part], wall_set.occluders_of(part)
    areas, seen = {}, {}
    for number, surface in enumerate([*textured, *wall_set.bare_surfaces(part)]):
        area, is_open = exposure(surface, occluders)
        if area >= SMALLEST or surface in windows_of:
            areas[surface] = number, max(area, 0.01)
            if number < len(textured):
                seen[surface] = _look_at(surface, is_open)
    is_photographed = any(look.grain > 0 for look in seen.values())
    means, outlines = {}, {}
    for surface, look in seen.items():
        if surface in windows_of or _is_readable(surface, look, is_photographed):
            outlines[surface] = [surface.flatten(outline) for outline in windows_of.get(surface, ())]
            drawn = [flat * (1, -1) * look.pixels_per_metre + (0, len(look.picture)) for flat in outlines[surface]]
            means[surface] = wall_mean(look.picture, look.on_wall, drawn)
    colours = dict(zip(means, colour_figures(list(means.values()), as_the_paper=as_the_paper), strict=True))
    for surface, (number, area) in areas.items():
        figures = {
            "area_m2": round(area, 2),
            "azimuth": round(np.degrees(np.arctan2(*surface.wall.axes[2, :2])), 1) % 360,
        }
        if surface in seen:
            figures["picture"] = thumbnail(seen[surface].picture)
        if surface in means:
            box = np.array([0, 0, *surface.wall.size])
            figures |= glazing_figures(outlines[surface], box, area, in_metres=True, as_the_paper=as_the_paper)
        yield Facade(part.name, number, **figures, **colours.get(surface, {})), surface


def survey_wall_set(
    wall_set: WallSet, outlines: Sequence[Sequence[Floats]], *, as_the_paper: bool = False
) -> list[list[tuple[Facade, Surface]]]:
    """For each building, its facades in the open with their walls. `outlines` are each building's windows."""
    windows_of = wall_set.sort_by_wall(outlines)
    return [
        [pair for part in wall_set.parts[building] for pair in _survey_part(wall_set, part, windows_of, as_the_paper)]
        for building in wall_set.buildings
    ]
