"""Collects the outlines that a search finds, as windows on the walls of single buildings."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..model import Outline, Window
from ..shapes import boxes as bx
from ..shapes.reading_order import reading_order
from ..shapes.rings import Rings
from ..shapes.same_window import distinct_windows
from .crops import write_crops
from .placing import place
from .surface import Surface
from .wall_set import WallSet

#: Two windows are doubles if they have this share of the smaller one in common.
DOUBLE_SHARE = 0.4


@dataclass(eq=False)
class _Entry:
    """A window, and the surface that it was found on, which may span several buildings."""

    surface: Surface
    window: Window


class WindowCollector:
    """Takes outlines on `wall_set.joined_walls`, and gives each window to the building that holds most of it."""

    def __init__(self, wall_set: WallSet) -> None:
        self._wall_set = wall_set
        #: By the wall of a single building that they belong to.
        self._entries: dict[Surface, list[_Entry]] = defaultdict(list)

    def __len__(self) -> int:
        return sum(len(entries) for entries in self._entries.values())

    def place(self, surface: Surface, outlines: Sequence[Outline]) -> None:
        """Lays outlines, in the wall's metres, on the surface's triangles, and keeps those that fit."""
        placed = place(surface, outlines, self._wall_set.joined_walls.number_of(surface))
        self._keep_visible(surface, [window for window in placed if window is not None])

    def sketch(self, surface: Surface, outlines: Sequence[Outline]) -> None:
        """Keeps the outlines as rectangles in the wall's plane. That is quick, and enough for those never shown."""
        number = self._wall_set.joined_walls.number_of(surface)
        windows = []
        for outline in outlines:
            window = Window(
                kind=outline.kind,
                score=float(outline.score),
                wall=number,
                outline=surface.wall.to_world(bx.corners(bx.bounds(outline.points))),
                axes=surface.wall.axes,
                texture=-1,
                layout=outline.layout,
            )
            windows.append(window)
        self._keep_visible(surface, windows)

    def _keep_visible(self, surface: Surface, windows: Sequence[Window]) -> None:
        """Files the windows under their walls, leaving out those whose middle other geometry hides."""
        if not windows:
            return
        axes = np.array([window.axes for window in windows])
        middles = Rings([window.outline for window in windows]).middles(axes)
        visible = list(itertools.compress(windows, self._wall_set.occluders.sees_the_sky(middles, axes[:, 2])))
        for wall, window in self._wall_set.joined_walls.hand_over(surface, visible):
            self._entries[wall].append(_Entry(surface=surface, window=window))

    def drop_doubles(self) -> None:
        """Keeps only the surer of two windows in one place. Two walls of an uneven scan can both show it."""
        # A balcony stands before its windows.
        entries = [entry for own in self._entries.values() for entry in own if entry.window.kind != "balcony"]
        entries.sort(key=lambda entry: -entry.window.score)
        distinct = distinct_windows([entry.window.outline for entry in entries], least_shared=DOUBLE_SHARE)
        doubles = set(entries) - {entries[index] for index in distinct.tolist()}
        for wall, own in self._entries.items():
            self._entries[wall] = [entry for entry in own if entry not in doubles]

    def write_crops(self, folder: Path, *, share: bool) -> list[Path]:
        """Cuts each window's picture from the surface that it was found on, and returns the pages' files."""
        entries = [entry for of_building in self._in_order() for entry in of_building]
        cropped, pages = write_crops([(entry.surface, entry.window) for entry in entries], folder, share=share)
        for entry, window in zip(entries, cropped, strict=True):
            entry.window = window
        return pages

    def by_building(self) -> tuple[tuple[Window, ...], ...]:
        """Returns each building's windows, in the order of wall, row and column."""
        return tuple(tuple(entry.window for entry in entries) for entries in self._in_order())

    def _in_order(self) -> list[list[_Entry]]:
        """Returns each building's entries in reading order."""
        by_building = []
        for building in self._wall_set.buildings:
            walls = self._wall_set.legible(building)
            entries = [entry for wall in walls for entry in self._entries[wall]]
            wall_ranks = np.repeat(np.arange(len(walls)), np.array([len(self._entries[wall]) for wall in walls], int))
            order = reading_order([entry.window.outline for entry in entries], wall_ranks)
            by_building.append([entries[index] for index in order.tolist()])
        return by_building
