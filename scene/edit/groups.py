"""Which of a building's windows go together: those of one wall, row, column or type.

Each function returns a flag for each row of the building's table. Windows that the Confidence slider hides are in no
group.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from bpy.types import Object

from ...core.model import WindowKind
from ...core.shapes.elevation import Elevation
from ...core.shapes.on_wall import SAME_WALL, is_on_wall
from ...core.util.arrays import Bools, Floats
from ..windows.index import index
from ..windows.properties import read_labels, size_of
from ..windows.table import Table
from .wall_plane import Direction, WallPlane, group_by_wall

Grouping: TypeAlias = Literal["WALL", "ROW", "COLUMN", "TYPE"]
#: Windows whose widths and heights differ by less than this share can be of one type.
SAME_SIZE = 0.15
#: What a table holds for a number that a window lacks.
NO_NUMBER = -1


@dataclass(frozen=True, eq=False)
class WindowType:
    """What tells a type's windows from the others. It outlasts the window that it was read from."""

    kind: WindowKind
    #: `NO_NUMBER` where the search gave no types, as the paper preset does not. The size then decides.
    number: int
    #: In a tile, each building numbers its own types.
    part: int
    size: Floats

    @staticmethod
    def of(window: Object) -> "WindowType":
        """Returns a window's type."""
        labels = read_labels(window)
        return WindowType(
            kind=labels.kind,
            number=NO_NUMBER if labels.layout is None else labels.layout.type,
            part=NO_NUMBER if labels.part is None else labels.part,
            size=np.array(size_of(window)),
        )

    def members(self, table: Table) -> Bools:
        """Returns which of a building's windows are of this type."""
        is_member = (table.kinds == self.kind) & (table.types == self.number) & (table.parts == self.part)
        if self.number == NO_NUMBER:
            is_member &= is_same_size(table.frames().sizes, self.size)
        return is_member & table.is_shown


def is_same_size(sizes: Floats, size: Floats) -> Bools:
    """Returns whether each of (..., 2) widths and heights is near enough to `size` for one type."""
    return np.all(abs(sizes - size) < SAME_SIZE * size, axis=-1)


def on_wall(table: Table, origin: Floats, normal: Floats) -> Bools:
    """Returns which of a building's windows lie in a plane, which is given in metres."""
    middles, normals, _ = table.frames()
    return is_on_wall(middles, normals, origin, normal) & table.is_shown


def windows_in_view(table: Table, elevation: Elevation) -> Bools:
    """Returns which of a building's windows face a view, and lie within it."""
    middles, normals, _ = table.frames()
    x, y, z = ((middles - elevation.origin) @ elevation.axes.T).T
    left, bottom, right, top = elevation.box
    is_in_box = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
    is_in_slab = (-elevation.depth - SAME_WALL.depth <= z) & (z <= elevation.clearance)
    is_facing = normals @ elevation.axes[2] > np.cos(np.radians(SAME_WALL.turn))
    return is_in_box & is_in_slab & is_facing & table.is_shown


def windows_at(table: Table, is_chosen: Bools) -> list[Object]:
    """Returns the objects of some rows, each once."""
    return list(dict.fromkeys(table.objects[row] for row in np.flatnonzero(is_chosen)))


def grouped_with(building: Object, windows: Sequence[Object], grouping: Grouping) -> list[Object]:
    """Returns some of a building's windows, and all that share a wall, a row, a column or a type with any of them."""
    table = index.of(building)
    is_chosen = np.zeros(len(table.objects), bool)
    if grouping == "TYPE":
        for window_type in distinct_types(windows):
            is_chosen |= window_type.members(table)
    else:
        for plane, examples in group_by_wall(building, windows).items():
            is_member = on_wall(table, plane.origin, plane.normal)
            if grouping != "WALL":
                is_member &= _in_line(table, plane, examples, Direction[grouping])
            is_chosen |= is_member
    return list(dict.fromkeys([*windows, *windows_at(table, is_chosen)]))


def distinct_types(windows: Sequence[Object]) -> list[WindowType]:
    """Returns the types of some windows, each once."""
    types = {}
    for window in windows:
        found = WindowType.of(window)
        size = found.size.round(1).tobytes() if found.number == NO_NUMBER else None
        types[found.kind, found.number, found.part, size] = found
    return list(types.values())


def _in_line(table: Table, plane: WallPlane, examples: Sequence[Object], direction: Direction) -> Bools:
    """Returns which windows have their middle within the height of an example, or for columns within its width."""
    positions = plane.flatten(table.frames().middles)[:, direction.across]
    spans = np.array([plane.box_of(example)[direction.across :: 2] for example in examples])
    is_in_line = np.zeros(len(positions), bool)
    for low, high in np.unique(spans.round(2), axis=0):
        is_in_line |= (low <= positions) & (positions <= high)
    return is_in_line
