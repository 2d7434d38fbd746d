"""The facades in a photograph or in a screenshot of a 3D map, each with its windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats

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
