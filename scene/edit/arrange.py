"""Edits that work out new rectangles from the selected windows."""

import itertools
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...core.errors import InputError
from ...core.shapes import boxes as bx
from ...core.shapes.outlines import normal_of, rectangle_of
from ...core.util.arrays import Boxes, Floats
from ..read.colour_source import colour_source
from ..windows.index import index
from ..windows.objects import free_names, has_given_name
from .confidence import set_rejected
from .editor import Editor, remove

OFF_THE_WALL = "That would not lie on a textured wall; choose a place and a size that fit."
SMALLEST = 0.2


class Plane:
    """A wall as seen from outside, through one of its windows."""

    def __init__(self, editor: Editor, window: Any) -> None:
        self._editor = editor
        rectangle, self.axes = rectangle_of(editor.outline(window))
        self.origin = rectangle[0]

    def holds(self, window: Any) -> bool:
        outline = self._editor.outline(window)
        return bool(normal_of(outline) @ self.axes[2] > 0.9 and abs((outline - self.origin) @ self.axes[2]).max() < 1)

    def box(self, window: Any) -> Boxes:
        return bx.bounds((self._editor.outline(window) - self.origin) @ self.axes[:2].T)

    def rectangle(self, box: Boxes) -> Floats:
        return self.origin + bx.corners(box) @ self.axes[:2]


def _by_wall(editor: Editor, windows: Sequence[Any]) -> dict[Plane, list[Any]]:
    walls: dict[Plane, list[Any]] = {}
    for window in windows:
        walls.setdefault(next((p for p in walls if p.holds(window)), None) or Plane(editor, window), []).append(window)
    return walls


def _some(changed: list[Any]) -> list[Any]:
    if not changed:
        raise InputError(OFF_THE_WALL)
    return changed


def reshape(editor: Editor, windows: Sequence[Any], change: Boxes) -> list[Any]:
    """Moves the left, bottom, right and top edges to the right and up, by so many metres."""
    planes = {window: Plane(editor, window) for window in windows}
    boxes = {window: plane.box(window) + change for window, plane in planes.items()}
    if any(bx.sizes(box).min() < SMALLEST for box in boxes.values()):
        raise InputError(f"A window must measure at least {SMALLEST} m each way; move its edge less far.")
    return _some(editor.refit({window: planes[window].rectangle(box) for window, box in boxes.items()}))


def equalise(editor: Editor, windows: Sequence[Any], model: Any) -> list[Any]:
    size, planes = (
        bx.sizes(Plane(Editor(model.parent), model).box(model)),
        {w: Plane(editor, w) for w in windows if w != model},
    )
    if not planes:
        raise InputError("Only one window is selected; select the others first, and the one to match last.")
    return _some(editor.refit({w: p.rectangle(bx.around(bx.centres(p.box(w)), size)) for w, p in planes.items()}))


def _lines(boxes: Boxes, axis: int) -> list[Any]:
    """The boxes' indices, grouped into columns (axis 0) or rows (axis 1)."""
    middles = bx.centres(boxes)[:, axis]
    order = np.argsort(middles)
    return np.split(order, np.flatnonzero(np.diff(middles[order]) > np.median(bx.sizes(boxes)[:, axis]) / 2) + 1)


def align(editor: Editor, windows: Sequence[Any], axes: Sequence[int], anchor: Any) -> list[Any]:
    """Each row or column goes to the line of `anchor` if it holds that, and else to its own median."""
    targets: dict[Any, Floats] = {}
    for plane, own in _by_wall(editor, windows).items():
        boxes = np.array([plane.box(window) for window in own])
        middles = bx.centres(boxes)
        for axis in axes:
            for line in _lines(boxes, axis):
                leaders = [number for number in line if own[number] == anchor] or line
                middles[line, axis] = np.median(middles[leaders, axis])
        moved = np.flatnonzero(abs(middles - bx.centres(boxes)).max(axis=1) > 1e-3)
        targets |= {own[i]: plane.rectangle(bx.around(middles[i], bx.sizes(boxes[i]))) for i in moved}
    return editor.refit(targets)


def split(editor: Editor, windows: Sequence[Any], counts: Sequence[int], gap: float) -> list[Any]:
    """Each window becomes its own first piece, so that its name and properties live on."""
    firsts, others, kinds = {}, list[Floats](), list[str]()
    for window in windows:
        plane = Plane(editor, window)
        size = (bx.sizes(box := plane.box(window)) + gap) / counts - gap
        if size.min() < SMALLEST:
            raise InputError(f'"{window.name}" would fall into pieces under {SMALLEST} m; ask for fewer.')
        corners = (box[:2] + np.array(cell) * (size + gap) for cell in np.ndindex(*counts))
        firsts[window], *pieces = (plane.rectangle(np.append(corner, corner + size)) for corner in corners)
        others, kinds = others + pieces, kinds + [window.get("kind", "window")] * len(pieces)
    return _some(editor.refit(firsts)) + editor.add(others, kinds)


def merge(editor: Editor, windows: Sequence[Any], survivor: Any) -> list[Any]:
    plane = Plane(editor, survivor)
    if len(windows) < 2 or not all(map(plane.holds, windows)):
        raise InputError("Merging takes two or more windows on one wall; select those.")
    whole = bx.bounds(np.concatenate([plane.box(window).reshape(2, 2) for window in windows]))
    merged = _some(editor.refit({survivor: plane.rectangle(whole)}))
    remove([window for window in windows if window != survivor])
    return merged


def add_where_free(editor: Editor, outlines: Sequence[Floats], kind: str) -> list[Any]:
    """Where the confidence slider hides a window already, that one comes back."""
    table = index.of(editor.building)
    under = table.under(outlines, np.ones(len(table.ids), bool))
    hidden = [table.objects[row] for row in np.unique(under[under >= 0]) if not table.is_shown[row]]
    if hidden:
        set_rejected(dict.fromkeys(hidden, False))
        editor.confirm(hidden)
    free = list(itertools.compress(outlines, under < 0))
    return hidden + editor.add(free, [kind] * len(free))


def repeat(editor: Editor, windows: Sequence[Any], axis: int, count: int, spacing: float) -> list[Any]:
    """A negative count goes left or down. Without a spacing, that of the nearest neighbour in line is taken."""
    outlines, (middles, normals, _) = [], index.of(editor.building).frames()
    for plane, own in _by_wall(editor, windows).items():
        for window in own:
            box, step = plane.box(window), spacing
            if not step:
                size, local = bx.sizes(box), (middles - plane.origin) @ plane.axes.T - (*bx.centres(box), 0)
                in_line = (
                    (abs(local[:, 1 - axis]) < size[1 - axis] / 2)
                    & (abs(local[:, 2]) < 0.6)
                    & (normals @ plane.axes[2] > 0.9)
                )
                distances = abs(local[in_line, axis])
                step = min(distances[distances > 0.9 * size[axis]], default=2 * size[axis])
            shift = plane.axes[axis] * step * np.sign(count)
            outlines += [editor.outline(window) + number * shift for number in range(1, abs(count) + 1)]
    # Two windows of one row would each put a copy in the same place.
    distinct = list({(outline.mean(axis=0) / 0.3).round().tobytes(): outline for outline in outlines}.values())
    return _some(add_where_free(editor, distinct, windows[0].get("kind", "window")))


def look_alikes(editor: Editor, example: Any, likeness: float, *, everywhere: bool) -> list[Floats]:
    outline = editor.outline(example).tolist()
    return [
        np.array(found) for found in editor.ask("similar", outline=outline, likeness=likeness, everywhere=everywhere)
    ]


def windows_like(editor: Editor, example: Any, likeness: float, *, everywhere: bool) -> list[Any]:
    table = index.of(editor.building)
    rows = table.under(look_alikes(editor, example, likeness, everywhere=everywhere), table.is_shown)
    sizes = table.frames()[2]
    alike = (abs(np.log(sizes / sizes[table.objects.index(example)])) < 0.25).all(axis=1)
    return [example, *(table.objects[row] for row in np.unique(rows[rows >= 0]) if alike[row])]


def _in_reading_order(building: Any) -> list[Any]:
    table = index.of(building)
    middles, normals, sizes = table.frames()
    walls = np.array([(obj.get("part", 0), obj.get("wall", 0), 0) for obj in table.objects])
    walls[:, 2] = ~table.is_shown
    along = middles[:, 1] * normals[:, 0] - middles[:, 0] * normals[:, 1]
    order = np.lexsort((-middles[:, 2], *walls.T[[1, 0, 2]]))
    rows, floor, wall = np.zeros(len(order), int), np.inf, None
    for count, row in enumerate(order.tolist()):
        if middles[row, 2] < floor or walls[row].tolist() != wall:
            floor, wall, first = middles[row, 2] - sizes[row, 1] / 2, walls[row].tolist(), count
        rows[row] = first
    return [table.objects[row] for row in np.lexsort((along, rows))]


def renumber(buildings: Sequence[Any]) -> list[Any]:
    """By wall, row and column, without gaps. A name that the user gave stays."""
    windows = [obj for b in buildings if b in index.tables() for obj in _in_reading_order(b) if has_given_name(obj)]
    taken = set(bpy.data.objects.keys()) - {window.name for window in windows}
    names = {kind: free_names(kind, taken) for kind in ("window", "door")}
    renamed: dict[Any, str] = {}
    for window in windows:
        if (name := next(names["door" if window.get("kind") == "door" else "window"])) != window.name:
            material = window.data.materials[0] if window.data.materials else None
            source = colour_source(material) if material and material.users == 1 else None
            blocks = window, window.data, *((material, source.image_node.image) if source else ())
            renamed |= {block: name for block in blocks if block.users == 1 and has_given_name(block)} | {window: name}
    # In two rounds, since the names are still held by one another.
    for block, name in renamed.items():
        block.name = f"{name}~"
    for block, name in renamed.items():
        block.name = name
    index.forget()
    return windows
