"""Surveys the facades of a photograph or of a screenshot of a 3D map, once they are found or labelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints, Pixels
from .colour import as_hex, mean_wall_colour, name_colour
from .facade import Facade
from .glazing import with_glazing
from .thumbnails import thumbnail

#: A window belongs to a facade that holds this share of it, so one on an edge counts for the side with more of it.
CONTAINED_SHARE = 0.5


@dataclass(frozen=True)
class FacadeInPicture:
    """A facade's box with its windows and doors, in the picture's pixels."""

    box: Boxes
    score: float
    windows: list[Outline]


def sort_by_facade(boxes: Boxes, scores: Floats, windows: Sequence[Outline]) -> list[FacadeInPicture]:
    """Returns the facades, largest first. A window goes to the smallest that holds it, and is dropped if none does."""
    largest_first = np.argsort(-bx.areas(boxes), kind="stable")
    facades = [FacadeInPicture(box=boxes[index], score=float(scores[index]), windows=[]) for index in largest_first]
    for window in windows:
        box = bx.bounds(window.points)
        holders = [facade for facade in facades if bx.overlap(box, facade.box) >= CONTAINED_SHARE * bx.areas(box)]
        if holders:
            holders[-1].windows.append(window)
    return facades


def survey_picture(rgb: Pixels, name: str, facades: Sequence[FacadeInPicture], *, as_the_paper: bool) -> list[Facade]:
    """Returns the figures of each facade. The picture counts as one building, called `name`."""
    colours = np.array([_mean_colour(rgb, facade) for facade in facades])
    rows = []
    for number, (facade, colour) in enumerate(zip(facades, colours, strict=True)):
        left, top, right, bottom = _pixel_box(rgb, facade)
        row = Facade(
            building=name,
            facade=number,
            wall_colour=name_colour(colour, colours, as_the_paper=as_the_paper),
            wall_rgb=as_hex(colour),
            picture=thumbnail(rgb[top:bottom, left:right]),
        )
        area = max(float(bx.areas(facade.box)), 1)
        outlines = _window_outlines(facade)
        rows.append(with_glazing(row, outlines, facade.box, area, in_metres=False, as_the_paper=as_the_paper))
    return rows


def _window_outlines(facade: FacadeInPicture) -> list[Floats]:
    """Returns the outlines of a facade's windows, without its doors."""
    return [window.points for window in facade.windows if window.kind == "window"]


def _pixel_box(rgb: Pixels, facade: FacadeInPicture) -> Ints:
    """Returns a facade's box in whole pixels. It holds at least one of the picture's."""
    last_pixel = np.array(rgb.shape[1::-1]) - 1
    start = np.floor(facade.box[:2]).astype(int).clip(0, last_pixel)
    end = np.maximum(np.ceil(facade.box[2:]).astype(int), start + 1)
    return np.concatenate([start, end])


def _mean_colour(rgb: Pixels, facade: FacadeInPicture) -> Floats:
    """Returns the mean RGB of a facade's box without its windows."""
    left, top, right, bottom = _pixel_box(rgb, facade)
    crop = rgb[top:bottom, left:right]
    windows = [outline - (left, top) for outline in _window_outlines(facade)]
    return mean_wall_colour(crop, np.ones(crop.shape[:2], bool), windows)
