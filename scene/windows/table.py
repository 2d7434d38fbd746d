"""One building's windows as arrays, for drawing, counting and finding neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.model import WindowKind
from ...core.shapes.on_wall import distance_to_wall
from ...core.shapes.rings import Rings
from ...core.shapes.same_window import best_matches
from ...core.util.arrays import Bools, Floats, Ints
from ..read.coordinates import to_metres
from .measuring import transform_outlines
from .properties import (
    SURE,
    id_of,
    is_confirmed,
    is_rejected,
    kind_of,
    score_of,
    wall_of,
)


class Summary(NamedTuple):
    """The properties of a window that a table holds."""

    id: str
    kind: WindowKind
    score: float
    is_confirmed: bool
    is_rejected: bool

    @staticmethod
    def of(window: Object) -> "Summary":
        """Reads a window's properties."""
        return Summary(
            id=id_of(window),
            kind=kind_of(window),
            score=score_of(window),
            is_confirmed=is_confirmed(window),
            is_rejected=is_rejected(window),
        )


@dataclass(frozen=True, eq=False)
class Row:
    """One outline of a window object."""

    obj: Object
    summary: Summary
    #: A copy of all the object's custom properties.
    properties: Mapping[str, object]
    #: In the building's own coordinates.
    outline: Floats


class Frames(NamedTuple):
    """Where each window of a table lies, in metres."""

    middles: Floats
    normals: Floats
    #: (n, 2): width and height.
    sizes: Floats


@dataclass(frozen=True, eq=False)
class _InMetres:
    """A table's outlines, carried to metres by one matrix."""

    matrix: Floats
    outlines: list[Floats]

    @cached_property
    def frames(self) -> Frames:
        return _frames_of(self.outlines)


class Table:
    """One building's windows, with a row for each outline. Joined or arrayed windows fill several rows."""

    def __init__(self, building: Object, rows: Sequence[Row]) -> None:
        self.building = building
        self.rows = rows
        self.objects = [row.obj for row in rows]
        self.ids = [row.summary.id for row in rows]
        self.kinds = np.array([row.summary.kind for row in rows], str)
        self.scores: Floats = np.array([row.summary.score for row in rows], float)
        self.is_door: Bools = self.kinds == "door"
        self.is_confirmed: Bools = np.array([row.summary.is_confirmed for row in rows], bool)
        self.is_shown: Bools = ~np.array([row.summary.is_rejected for row in rows], bool)
        self.is_doubtful: Bools = self.is_shown & ~self.is_confirmed & (self.scores < SURE)
        #: In the building's own coordinates.
        self.rings = Rings([row.outline for row in rows])
        self._in_metres: _InMetres | None = None

    def _whole_numbers(self, name: str) -> Ints:
        """Returns one property of each window, or -1 where it is absent or no whole number."""
        values = [row.properties.get(name) for row in self.rows]
        return np.array([value if isinstance(value, int) else -1 for value in values], int)

    @cached_property
    def parts(self) -> Ints:
        """The number of each window's building within a tile, or -1."""
        return self._whole_numbers("part")

    @cached_property
    def walls(self) -> Ints:
        """The number of each window's wall, or -1."""
        return self._whole_numbers("wall")

    @cached_property
    def floors(self) -> Ints:
        """Each window's floor, or -1."""
        return self._whole_numbers("floor")

    @cached_property
    def columns(self) -> Ints:
        """Each window's column on its wall, or -1."""
        return self._whole_numbers("column")

    @cached_property
    def types(self) -> Ints:
        """Each window's type within its building, or -1."""
        return self._whole_numbers("type")

    @cached_property
    def is_glazing(self) -> Bools:
        """Whether each window is a pane of a curtain wall."""
        return np.array([bool(row.properties.get("glazing")) for row in self.rows], bool)

    def areas(self) -> Floats:
        """Returns each window's area in square metres."""
        linear = to_metres(self.building)[:3, :3]
        return np.linalg.norm(self.rings.area_normals @ np.linalg.pinv(linear), axis=1) * abs(np.linalg.det(linear))

    def _measured(self) -> _InMetres:
        """Returns the windows in metres. An edit asks several times, so they are kept until the building moves."""
        matrix = to_metres(self.building)
        if self._in_metres is None or not np.array_equal(matrix, self._in_metres.matrix):
            self._in_metres = _InMetres(matrix, transform_outlines(matrix, [row.outline for row in self.rows]))
        return self._in_metres

    def outlines(self) -> list[Floats]:
        """Returns each window's outline in metres. The arrays are shared, and must not be changed."""
        return list(self._measured().outlines)

    def frames(self) -> Frames:
        """Returns each window's middle, normal and size. The arrays are shared, and must not be changed."""
        return self._measured().frames

    def under(self, outlines: Sequence[Floats], among: Bools) -> Ints:
        """Returns, for each outline in metres, the row of the same window among some of the rows, or -1."""
        rows = np.flatnonzero(among)
        existing = self.outlines()
        matches = best_matches(outlines, [existing[row] for row in rows])
        # The -1 of an outline without a match picks the -1 that is appended.
        return np.append(rows, -1)[matches]

    def wall_numbers(self, outlines: Sequence[Floats]) -> list[int | None]:
        """Returns, for each outline in metres, the wall number of the windows in its plane, if there are any."""
        existing = self.frames()
        new = _frames_of(outlines)
        numbers_by_plane: dict[bytes, int | None] = {}
        numbers = []
        for middle, normal in zip(new.middles, new.normals, strict=True):
            # Thousands of outlines lie in a handful of planes, which are told apart to a decimetre.
            plane = np.append(normal.round(2), (middle @ normal).round(1)).tobytes()
            if plane not in numbers_by_plane:
                numbers_by_plane[plane] = self._wall_number(existing, middle, normal)
            numbers.append(numbers_by_plane[plane])
        return numbers

    def _wall_number(self, existing: Frames, middle: Floats, normal: Floats) -> int | None:
        """Returns the wall number of the window that is closest to a plane, and of those the nearest to a point."""
        depths = distance_to_wall(existing.middles, existing.normals, middle, normal).round(1)
        if not np.isfinite(depths).any():
            return None
        distances = np.linalg.norm(existing.middles - middle, axis=1)
        number = wall_of(self.objects[np.lexsort((distances, depths))[0]])
        return None if number < 0 else number


def _frames_of(outlines: Sequence[Floats]) -> Frames:
    rings = Rings(outlines)
    axes = rings.axes()
    return Frames(middles=rings.middles(axes), normals=axes[:, 2], sizes=rings.sizes(axes))
