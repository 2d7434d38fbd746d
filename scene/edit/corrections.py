"""Correct one, correct its type: what the user has just done to a window, and what that would mean for the others.

A correction holds no Blender object, and tells from the building whether it still stands. So an undo needs no care.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.model import WindowKind
from ...core.shapes import boxes as bx
from ...core.shapes.on_wall import SAME_WALL
from ...core.shapes.outlines import axes_facing, rectangle_of
from ...core.shapes.same_window import all_matches, best_matches
from ...core.util.arrays import Bools, Floats
from ..windows.changes import ChangeDetector
from ..windows.index import index
from ..windows.properties import id_of, kind_of, size_of
from ..windows.table import Table
from .editor import Editor, is_single_window
from .grid_places import give_type_of
from .groups import WindowType, distinct_types, on_wall, windows_at
from .kinds import set_kind
from .removing import remove
from .similar import similar_outlines
from .wall_plane import WallPlane

#: Metres. A window that is this near to its place and its size is there.
IN_PLACE = 0.01
#: The lowest correlation of the texture at which a place looks like the one that was redrawn.
LIKENESS = 0.5
#: It takes this much to overrule a window that the search was sure of, outside the drawn one's row and column.
CLOSE_LIKENESS = 0.65
#: A place is in that row or column if it is off by less than this share of its size.
IN_LINE_SHARE = 0.25
#: Windows in a row with less wall than this between them, in metres, are redrawn as one group, of at most so many.
WIDEST_PIER = 0.6
LARGEST_GROUP = 4
#: A window whose IoU with the drawn one reaches this is right as it is.
AGREEING_IOU = 0.6
#: A window with less than this share of its area inside the drawn group is more than a poor outline of it.
LEAST_INSIDE = 0.5


@dataclass
class Plan:
    """What a correction would do to a building's other windows. Outlines and rectangles are in metres."""

    #: The kind of the windows that are added or reclassified.
    kind: WindowKind = "window"
    removed: list[Object] = field(default_factory=list)
    refitted: dict[Object, Floats] = field(default_factory=dict)
    #: The window whose type the refitted ones take.
    example: Object | None = None
    reclassified: list[Object] = field(default_factory=list)
    added: list[Floats] = field(default_factory=list)

    @property
    def count(self) -> int:
        """How many windows it would leave changed or new, or else how many it would remove."""
        return len(self.refitted) + len(self.reclassified) + len(self.added) or len(self.removed)

    def carry_out(self, editor: Editor) -> None:
        """Changes the building."""
        refitted = editor.refit(self.refitted)
        if self.example is not None:
            give_type_of(self.example, refitted)
        editor.add(self.added, [self.kind] * len(self.added))
        if self.reclassified:
            set_kind(editor, self.reclassified, self.kind)
        if self.removed:
            remove(self.removed)


class Correction:
    """Something that the user did to one window, or to a few. It is made before the change, while they are as found."""

    #: What applying it does, as in "Remove 4 more".
    verb: str

    def __init__(self, window: Object) -> None:
        plane = WallPlane.through(window)
        self.building_uid = plane.building.session_uid
        self.window_id = id_of(window)
        self._origin = plane.origin
        self._normal = plane.normal

    def stands(self, table: Table) -> bool:
        """Returns whether the building still shows the correction, as it does not after an undo."""
        raise NotImplementedError

    def plan(self, editor: Editor, *, whole_building: bool) -> Plan:
        """Returns what is left to do, on the corrected window's wall or on the whole building."""
        raise NotImplementedError

    def _window(self, table: Table) -> Object | None:
        return table.objects[table.ids.index(self.window_id)] if self.window_id in table.ids else None

    def _in_scope(self, table: Table, whole_building: bool) -> Bools:
        return table.is_shown if whole_building else on_wall(table, self._origin, self._normal)


class Removal(Correction):
    """Some windows were false. So are the others of their types, except those that the user has kept or changed."""

    verb = "Remove"

    def __init__(self, windows: Sequence[Object]) -> None:
        super().__init__(windows[-1])
        self._types = distinct_types(windows)

    def stands(self, table: Table) -> bool:
        """Returns whether the window is still gone."""
        return self._window(table) is None

    def plan(self, editor: Editor, *, whole_building: bool) -> Plan:
        """Returns the plan to remove the others."""
        table = index.of(editor.building)
        is_member = np.any([window_type.members(table) for window_type in self._types], axis=0)
        changes = ChangeDetector(editor.building)
        members = windows_at(table, is_member & self._in_scope(table, whole_building))
        return Plan(removed=[window for window in members if not changes.is_changed(window)])


class Reclassification(Correction):
    """A window was a door, or a door a window. So are the others of its type."""

    verb = "Change"

    def __init__(self, window: Object, kind: WindowKind) -> None:
        super().__init__(window)
        self._type = WindowType.of(window)
        self._kind = kind

    def stands(self, table: Table) -> bool:
        """Returns whether the window still has its new kind."""
        window = self._window(table)
        return window is not None and kind_of(window) == self._kind

    def plan(self, editor: Editor, *, whole_building: bool) -> Plan:
        """Returns the plan to reclassify the others."""
        table = index.of(editor.building)
        members = windows_at(table, self._type.members(table) & self._in_scope(table, whole_building))
        return Plan(kind=self._kind, reclassified=members)


class Resizing(Correction):
    """A window's edges were off. The others of its type get its size, and move as its middle has.

    It follows the window through further changes, so one edge can be put right after another.
    """

    verb = "Resize"

    def __init__(self, window: Object) -> None:
        super().__init__(window)
        table = index.of(WallPlane.through(window).building)
        middles = table.frames().middles
        rows = np.flatnonzero(WindowType.of(window).members(table))
        #: Where each window of the type was, by its id. Going by these, applying twice moves nothing twice.
        self._middles = {table.ids[row]: middles[row] for row in rows}

    def stands(self, table: Table) -> bool:
        """Returns whether the window is still there. After an undo, the others are already as it is."""
        return self.window_id in self._middles and self._window(table) is not None

    def plan(self, editor: Editor, *, whole_building: bool) -> Plan:
        """Returns the plan to resize the others."""
        table = index.of(editor.building)
        middles, normals, sizes = table.frames()
        axes = axes_facing(normals)
        example = table.ids.index(self.window_id)
        shift = (middles[example] - self._middles[self.window_id]) @ axes[example, :2].T
        corners = bx.corners(bx.around(np.zeros(2), sizes[example]))

        plan = Plan(example=table.objects[example])
        for row in np.flatnonzero(self._in_scope(table, whole_building)):
            if table.ids[row] not in self._middles:
                continue
            middle = self._middles[table.ids[row]] + shift @ axes[row, :2]
            errors = np.concatenate([(middle - middles[row]) @ axes[row, :2].T, sizes[example] - sizes[row]])
            if abs(errors).max() > IN_PLACE and is_single_window(table.objects[row]):
                plan.refitted[table.objects[row]] = middle + corners @ axes[row, :2]
        return plan


class _Group(NamedTuple):
    """The windows that were drawn side by side."""

    #: The (4, 3) corners around them all, in metres.
    rectangle: Floats
    #: Each window's outline, as (n, 2) metres from the first of those corners.
    shapes: list[Floats]


class Redrawing(Correction):
    """A window was added, drawn over, split or merged. Every place that looks like it is to become the same.

    The search had no type for it, or a wrong one. So the texture tells which places are alike. This correction is made
    after the change.
    """

    verb = "Draw"

    def __init__(self, window: Object) -> None:
        super().__init__(window)
        self._size = size_of(window)

    def stands(self, table: Table) -> bool:
        """Returns whether the window is still there, as it was drawn."""
        window = self._window(table)
        return window is not None and size_of(window) == self._size

    def plan(self, editor: Editor, *, whole_building: bool) -> Plan:
        """Returns the plan to copy the window and those right beside it, in place of whatever was found there."""
        table = index.of(editor.building)
        window = self._window(table)
        assert window is not None
        group = _group_around(editor, table, window)
        places = similar_outlines(editor, group.rectangle, LIKENESS, whole_building=whole_building)
        close_places = similar_outlines(editor, group.rectangle, CLOSE_LIKENESS, whole_building=whole_building)
        may_overrule = (best_matches(places, close_places) >= 0) | _are_in_line(places, group.rectangle)

        outlines = table.outlines()
        matches = all_matches(places, outlines)
        changes = ChangeDetector(editor.building)
        plan = Plan(kind=kind_of(window))
        for number, place in enumerate(places):
            rows = matches.other_indices[matches.indices == number]
            rows = rows[table.kinds[rows] != "balcony"]
            shown_rows = rows[table.is_shown[rows]]
            if not (may_overrule[number] or table.is_doubtful[shown_rows].all()):
                continue
            corners, axes = rectangle_of(place)
            found = [(outlines[row] - corners[0]) @ axes[:2].T for row in shown_rows]
            covered = [table.objects[row] for row in rows]
            if _needs_redrawing(found, group.shapes) and not any(map(changes.is_changed, covered)):
                plan.added += [corners[0] + shape @ axes[:2] for shape in group.shapes]
                plan.removed += covered
        plan.removed = list(dict.fromkeys(plan.removed))
        return plan


def _are_in_line(places: Sequence[Floats], example: Floats) -> Bools:
    """Returns whether each of some (4, 3) rectangles is on the example's wall, and in its row or its column."""
    corners, axes = rectangle_of(example)
    size = ((corners[2] - corners[0]) @ axes.T)[:2]
    offsets = abs((np.reshape(places, (-1, 4, 3)).mean(axis=1) - corners.mean(axis=0)) @ axes.T)
    return (offsets[:, :2] < IN_LINE_SHARE * size).any(axis=1) & (offsets[:, 2] < SAME_WALL.depth)


def _group_around(editor: Editor, table: Table, window: Object) -> _Group:
    """Returns a window with the user's others that only narrow piers divide from it, unless those form a long band."""
    plane = WallPlane.through(window)
    box = plane.box_of(window)
    candidates = np.flatnonzero(table.is_confirmed & on_wall(table, plane.origin, plane.normal))
    middles, _, sizes = table.frames()
    boxes = bx.around(plane.flatten(middles[candidates]), sizes[candidates])
    levels = bx.centres(boxes)[:, 1]
    is_in_row = (box[1] < levels) & (levels < box[3])

    members = [window]
    span = box
    for _ in range(LARGEST_GROUP):
        is_near = is_in_row & (boxes[:, 0] < span[2] + WIDEST_PIER) & (boxes[:, 2] > span[0] - WIDEST_PIER)
        members = list(dict.fromkeys([window, *(table.objects[row] for row in candidates[is_near])]))
        span = bx.bounds(bx.corners(np.vstack([box, boxes[is_near]])).reshape(-1, 2))
    if len(members) > LARGEST_GROUP:
        members = [window]
        span = box
    shapes = [plane.flatten(editor.outline(member)) - span[:2] for member in members]
    return _Group(rectangle=plane.rectangle(span), shapes=shapes)


def _needs_redrawing(found: Sequence[Floats], drawn: Sequence[Floats]) -> bool:
    """Returns whether the (n, 2) outlines that were found at a place are a poor version of those that were drawn."""
    if not found:
        return True
    found_boxes = np.array([bx.bounds(shape) for shape in found])
    drawn_boxes = np.array([bx.bounds(shape) for shape in drawn])
    span = bx.bounds(np.concatenate(drawn))
    if (bx.overlap(found_boxes, span) < LEAST_INSIDE * bx.areas(found_boxes)).any():
        return False
    agreeing = len(bx.pair_up(found_boxes, drawn_boxes, AGREEING_IOU))
    return agreeing < max(len(found), len(drawn))
