"""Sorts a model's windows, doors and balconies onto its walls."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol, cast

import numpy as np

from ..geometry.surface import Surface
from ..geometry.wall_lookup import surfaces_under
from ..geometry.wall_set import WallSet
from ..model import Layout, Outline, WindowKind
from ..util.arrays import Floats
from .building_shape import Ring


class FoundOpening(Protocol):
    """A window, a door or a balcony, as a search finds it or as a report lists it."""

    @property
    def kind(self) -> str:
        """One of `WINDOW_KINDS`."""

    @property
    def score(self) -> float:
        """From 0 to 1."""

    @property
    def outline(self) -> Floats | Ring:
        """(n, 3) in world space."""

    @property
    def layout(self) -> Layout | None:
        """Its place in the grid of its facade, if it has one."""


def openings_by_wall(wall_set: WallSet, openings: Sequence[Sequence[FoundOpening]]) -> dict[Surface, list[Outline]]:
    """Returns each building's openings by their wall, in its metres. One that lies on no textured wall is left out."""
    on_wall = defaultdict(list)
    for building, own in zip(wall_set.buildings, openings, strict=True):
        surfaces = wall_set.textured_surfaces(building)
        outlines = [np.asarray(opening.outline) for opening in own]
        for opening, outline, index in zip(own, outlines, surfaces_under(surfaces, outlines).tolist(), strict=True):
            if index >= 0:
                surface = surfaces[index]
                kind = cast(WindowKind, opening.kind)
                flat = Outline(surface.flatten(outline), score=opening.score, kind=kind, layout=opening.layout)
                on_wall[surface].append(flat)
    return dict(on_wall)
