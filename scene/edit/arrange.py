"""Edits that give the selected windows new rectangles: move or resize, equal size, align, split and merge.

Each takes one building's editor and some of that building's windows, and returns the windows that it changed or made.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from bpy.types import Object

from ...core.errors import InputError
from ...core.shapes import boxes as bx
from ...core.shapes.same_window import best_matches
from ...core.util.arrays import Boxes, Floats, Ints
from ..windows.index import index
from ..windows.properties import kind_of
from .editor import Editor
from .removing import remove
from .wall_plane import Direction, WallPlane, group_by_wall

OFF_THE_WALL = "That would not lie on a textured wall; choose a place and a size that fit."
#: Metres. A narrower window is a few texels wide, and too small to grab again.
SMALLEST_SIDE = 0.2
#: Metres. A window that is this near its line is left alone, so that Align does not mark it as changed.
ALREADY_ALIGNED = 1e-3
#: A merged window may graze this share of a neighbour, as one that is a little out of line does.
MOST_COVERED = 0.1


def _refit_or_refuse(editor: Editor, rectangles: Mapping[Object, Floats]) -> list[Object]:
    """Stretches windows to their rectangles and returns those that found a wall. It is an error if none did."""
    fitted = editor.refit(rectangles)
    if not fitted:
        raise InputError(OFF_THE_WALL)
    return fitted


def reshape(editor: Editor, windows: Sequence[Object], edge_shifts: Floats) -> list[Object]:
    """Moves each window's left, bottom, right and top edges to the right and up, by so many metres."""
    rectangles = {}
    for window in windows:
        plane = WallPlane.through(window)
        box = plane.box_of(window) + edge_shifts
        if bx.sizes(box).min() < SMALLEST_SIDE:
            raise InputError(f"A window must measure at least {SMALLEST_SIDE} m each way; move its edge less far.")
        rectangles[window] = plane.rectangle(box)
    return _refit_or_refuse(editor, rectangles)


def equalise(editor: Editor, windows: Sequence[Object], example: Object) -> list[Object]:
    """Gives windows the size of an example, which may be on another building. Their middles stay where they are."""
    size = bx.sizes(WallPlane.through(example).box_of(example))
    rectangles = {}
    for window in windows:
        if window != example:
            plane = WallPlane.through(window)
            middle = bx.centres(plane.box_of(window))
            rectangles[window] = plane.rectangle(bx.around(middle, size))
    return _refit_or_refuse(editor, rectangles) if rectangles else []


def align(
    editor: Editor, windows: Sequence[Object], directions: Sequence[Direction], anchor: Object | None
) -> list[Object]:
    """Straightens the rows or columns that the windows roughly form.

    The line that holds `anchor` goes through that window's middle. Any other goes through the median of its middles.
    """
    rectangles = {}
    for plane, on_wall in group_by_wall(editor.building, windows).items():
        boxes = np.array([plane.box_of(window) for window in on_wall])
        middles = bx.centres(boxes)
        is_anchor = np.array([window == anchor for window in on_wall])
        for direction in directions:
            for line in _lines(boxes, direction):
                leaders = line[is_anchor[line]] if is_anchor[line].any() else line
                middles[line, direction.across] = np.median(middles[leaders, direction.across])
        aligned_boxes = bx.around(middles, bx.sizes(boxes))
        for window, box, aligned_box in zip(on_wall, boxes, aligned_boxes, strict=True):
            if abs(aligned_box - box).max() > ALREADY_ALIGNED:
                rectangles[window] = plane.rectangle(aligned_box)
    return editor.refit(rectangles)


def _lines(boxes: Boxes, direction: Direction) -> list[Ints]:
    """Groups the boxes' indices into rows or columns. A step of over half a typical box starts the next line."""
    positions = bx.centres(boxes)[:, direction.across]
    typical_size = np.median(bx.sizes(boxes)[:, direction.across])
    order = np.argsort(positions)
    starts_a_line = np.diff(positions[order]) > typical_size / 2
    return np.split(order, np.flatnonzero(starts_a_line) + 1)


def split(editor: Editor, windows: Sequence[Object], *, columns: int, rows: int, gap: float) -> list[Object]:
    """Divides each window into a grid of pieces, `gap` metres apart.

    The window itself becomes the bottom left piece, so that its name and properties live on.
    """
    first_pieces = {}
    other_pieces = {}
    for window in windows:
        plane = WallPlane.through(window)
        boxes = _grid(plane.box_of(window), columns, rows, gap)
        if bx.sizes(boxes).min() < SMALLEST_SIDE:
            raise InputError(f'"{window.name}" would fall into pieces under {SMALLEST_SIDE} m; ask for fewer.')
        first_pieces[window] = plane.rectangle(boxes[0])
        other_pieces[window] = [plane.rectangle(box) for box in boxes[1:]]

    shrunk = _refit_or_refuse(editor, first_pieces)
    # A window that could not shrink gets no other pieces, since they would lie on top of it.
    outlines = []
    kinds = []
    for window in shrunk:
        outlines += other_pieces[window]
        kinds += [kind_of(window)] * len(other_pieces[window])
    return shrunk + editor.add(outlines, kinds)


def _grid(box: Boxes, columns: int, rows: int, gap: float) -> Boxes:
    """Returns the (columns * rows, 4) equal cells that fill a box, starting at its bottom left corner."""
    pitch = (bx.sizes(box) + gap) / (columns, rows)
    cells = np.array(list(np.ndindex(columns, rows)))
    bottom_lefts = box[:2] + cells * pitch
    return np.hstack([bottom_lefts, bottom_lefts + pitch - gap])


def merge(editor: Editor, windows: Sequence[Object], survivor: Object) -> list[Object]:
    """Stretches `survivor`, which is one of the windows, over them all, and removes the others.

    It takes over their children, which stay where they are.
    """
    others = [window for window in windows if window != survivor]
    if not others or len(group_by_wall(editor.building, [survivor, *others])) > 1:
        raise InputError("Merging takes two or more windows on one wall; select those.")
    plane = WallPlane.through(survivor)
    corners = np.concatenate([bx.corners(plane.box_of(window)) for window in windows])
    rectangle = plane.rectangle(bx.bounds(corners))
    _refuse_to_cover(editor, rectangle, spared=windows)
    merged = _refit_or_refuse(editor, {survivor: rectangle})
    remove(others, heir=survivor)
    return merged


def _refuse_to_cover(editor: Editor, rectangle: Floats, spared: Sequence[Object]) -> None:
    """Raises `InputError` if a rectangle lies over a shown window that is not one of `spared`."""
    table = index.of(editor.building)
    covered = best_matches(table.outlines(), [rectangle], least_shared=MOST_COVERED) >= 0
    for row in np.flatnonzero(covered & table.is_shown):
        window = table.objects[row]
        if window not in spared:
            raise InputError(f'The merged window would cover "{window.name}"; select that one too, or delete it.')
