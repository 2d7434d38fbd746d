"""Gives the windows that the user has added, split, merged or moved their floor, column and type."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.model import USUAL_STOREY, Layout
from ...core.util.arrays import Bools, Ints, group_indices
from ..windows.index import index
from ..windows.properties import read_layout, write_layout
from ..windows.table import Table
from .groups import NO_NUMBER, is_same_size, on_wall
from .wall_plane import group_by_wall

#: Windows are in one column if their middles are closer than this share of the narrower one's width.
COLUMN_SHARE = 0.5
#: A window that is this many storeys from the nearest floor's windows, or more, is on another floor.
NEXT_FLOOR_FROM = 0.6


def place_in_grid(building: Object, windows: Sequence[Object]) -> None:
    """Numbers some windows to suit the building's others. A new column moves those to its right up by one.

    A building whose search gave no such numbers gets none.
    """
    if not windows:
        return
    table = index.of(building)
    placed = set(windows)
    is_placed = np.array([obj in placed for obj in table.objects], bool)
    for part in np.unique(table.parts[is_placed]):
        in_part = table.parts == part
        is_known = in_part & table.is_shown & ~is_placed & (table.types != NO_NUMBER)
        if is_known.any():
            _place_rows(table, is_placed & in_part, is_known)


def give_type_of(example: Object, windows: Sequence[Object]) -> None:
    """Gives windows that were made like an example its type."""
    example_layout = read_layout(example)
    for window in windows:
        layout = read_layout(window)
        if layout is not None and example_layout is not None:
            write_layout(window, replace(layout, type=example_layout.type))


def _place_rows(table: Table, is_placed: Bools, is_known: Bools) -> None:
    """Writes the numbers of some rows of one building, going by others whose numbers stand."""
    floors = _floors(table, is_placed, is_known)
    columns = _columns(table, is_placed, is_known)
    types = _types(table, is_placed, is_known)
    glazed_types = set(table.types[table.is_glazing].tolist())
    for row in np.flatnonzero(is_placed):
        is_pane = bool(table.is_glazing[row]) or types[row] in glazed_types
        layout = Layout(floor=int(floors[row]), column=int(columns[row]), type=int(types[row]), glazing=is_pane)
        write_layout(table.objects[row], layout)
    for row in np.flatnonzero(~is_placed & (columns != table.columns)):
        old_layout = read_layout(table.objects[row])
        if old_layout is not None:
            write_layout(table.objects[row], replace(old_layout, column=int(columns[row])))


def _floors(table: Table, is_placed: Bools, is_known: Bools) -> Ints:
    """Returns each row's floor: that of the window nearest in height, and the whole storeys from there."""
    levels = table.frames().middles[:, 2]
    known_levels = levels[is_known]
    known_floors = table.floors[is_known]
    storey = USUAL_STOREY
    if np.ptp(known_floors) > 0:
        storey = max(float(np.polyfit(known_floors, known_levels, 1)[0]), USUAL_STOREY / 2)

    floors = table.floors.copy()
    rows = np.flatnonzero(is_placed)
    for level_rows in group_indices(levels[rows].round(1)):
        steps = (levels[rows[level_rows[0]]] - known_levels) / storey
        nearest = abs(steps).argmin()
        storeys = np.sign(steps[nearest]) * np.floor(abs(steps[nearest]) + 1 - NEXT_FLOOR_FROM)
        floors[rows[level_rows]] = max(known_floors[nearest] + storeys, 0)
    return floors


def _columns(table: Table, is_placed: Bools, is_known: Bools) -> Ints:
    """Returns each row's column: that of a window above or below it, or else a new one between its neighbours'."""
    middles, _, sizes = table.frames()
    widths = sizes[:, 0]
    columns = table.columns.copy()
    windows = [table.objects[row] for row in np.flatnonzero(is_placed)]
    for plane in group_by_wall(table.building, windows):
        is_here = on_wall(table, plane.origin, plane.normal)
        positions = plane.flatten(middles)[:, 0]
        is_settled = is_here & is_known
        rows = np.flatnonzero(is_here & is_placed)
        for row in rows[np.argsort(positions[rows])]:
            offsets = abs(positions - positions[row])
            is_in_line = is_settled & (offsets <= COLUMN_SHARE * np.minimum(widths, widths[row]))
            if is_in_line.any():
                columns[row] = columns[np.where(is_in_line, offsets, np.inf).argmin()]
            else:
                is_to_the_right = is_settled & (positions > positions[row])
                columns[row] = columns[is_settled & ~is_to_the_right].max(initial=-1) + 1
                if (columns[is_to_the_right] == columns[row]).any():
                    columns[is_to_the_right] += 1
            is_settled[row] = True
    return columns


def _types(table: Table, is_placed: Bools, is_known: Bools) -> Ints:
    """Returns each row's type: its own while that fits, else that of the nearest twin in size, else a new one."""
    middles, _, sizes = table.frames()
    types = table.types.copy()
    is_settled = is_known.copy()
    rows = np.flatnonzero(is_placed)
    # The many windows of one edit are of a few sorts.
    is_door = table.kinds == "door"
    _, sort_of = np.unique(np.column_stack([sizes.round(1), types, is_door])[rows], axis=0, return_inverse=True)
    for members in group_indices(sort_of.ravel()):
        row = rows[members[0]]
        is_twin = is_settled & (table.kinds == table.kinds[row]) & is_same_size(sizes, sizes[row])
        has_its_type = is_settled & (types == types[row])
        keeps_its_type = types[row] != NO_NUMBER and ((has_its_type & is_twin).any() or not has_its_type.any())
        if not keeps_its_type:
            distances = np.where(is_twin, np.linalg.norm(middles - middles[row], axis=1), np.inf)
            types[rows[members]] = types[distances.argmin()] if is_twin.any() else types.max() + 1
        is_settled[rows[members]] = True
    return types
