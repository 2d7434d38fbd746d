"""Models a window's frame, a door or a balcony from its outline and its style.

Each lies around the middle of its opening, in metres, with X right, Y up and Z outward. The wall's face is at Z = 0.
Faces that nobody can see, such as those against the glass, are left out. `stone` is the colour of sills and slabs.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ....core.shapes import boxes as bx
from ....core.shapes.outlines import unit_vectors
from ....core.util.arrays import Floats
from .styles import Style

#: Metres, as in common casements. A frame is narrower on a small window, of which it takes this share at most.
FRAME_WIDTH = 0.065
_FRAME_SHARE = 0.12
_FRAME_DEPTH = 0.06
BAR_WIDTH = 0.055
#: Each kind of bar stands back from the one that it meets, so that no two faces share a plane.
_MULLION_DEPTH = 0.05
_TRANSOM_DEPTH = 0.042
#: The frames of two panes of a curtain wall make one mullion.
_GLAZING_FRAME_WIDTH = 0.04
#: A sill's thickness, how far it stands out of the wall, and how far it runs on to either side.
_SILL_HEIGHT = 0.06
_SILL_PROJECTION = 0.06
_SILL_OVERHANG = 0.05
#: A sill's top stands this far above the bottom of the opening, clear of the reveal there.
_SILL_RISE = 0.01
#: An opening whose lowest edge is shorter than this share of its width is round or slanted there, and has no sill.
_SILL_SHARE = 0.8

#: A door has a leaf for about each of these widths. Above this height it has a fanlight.
_LEAF_WIDTH = 1.0
_LEAF_HEIGHT = 2.15
_SMALLEST_FANLIGHT = 0.35
_LEAF_DEPTH = 0.035
_STILE_WIDTH = 0.13
#: A leaf is solid up to this share of its height, and glazed above.
_SOLID_SHARE = 0.5
_HANDLE_HEIGHT = 0.3

_BALCONY_DEPTH = 1.2
_SLAB_HEIGHT = 0.15
_PARAPET_THICKNESS = 0.06
_HIGHEST_PARAPET = 1.1
_HANDRAIL_HEIGHT = 0.05
#: The open strip between a parapet and its handrail, and the spacing of the posts in it.
_HANDRAIL_GAP = 0.14
_POST_SPACING = 1.0

_STEEL = np.array([0.78, 0.78, 0.76])
_IRON = np.array([0.2, 0.2, 0.21])

#: The corners of each side of a box, counter-clockwise from outside. Bits 0, 1 and 2 choose the high X, Y and Z.
_SIDES = {
    "front": (4, 5, 7, 6),
    "back": (1, 0, 2, 3),
    "left": (0, 4, 6, 2),
    "right": (5, 1, 3, 7),
    "top": (6, 7, 3, 2),
    "bottom": (0, 1, 5, 4),
}
_ALL_BUT_BACK = ("front", "left", "right", "top", "bottom")

#: A lower and a higher coordinate along one axis.
_Span = tuple[float, float]


@dataclass
class Joinery:
    """A mesh of quads, each of one colour."""

    vertices: list[list[float]] = field(default_factory=list)
    quads: list[list[int]] = field(default_factory=list)
    #: sRGB in 0..1, for each quad.
    colours: list[Floats] = field(default_factory=list)

    def add(self, vertices: Iterable[list[float]], quads: Iterable[Iterable[int]], colour: Floats) -> None:
        """Adds a piece, whose quads count its own vertices from 0."""
        first = len(self.vertices)
        self.vertices += vertices
        for quad in quads:
            self.quads.append([first + corner for corner in quad])
            self.colours.append(colour)

    def add_box(self, x: _Span, y: _Span, z: _Span, colour: Floats, sides: Iterable[str] = _ALL_BUT_BACK) -> None:
        """Adds some sides of a box, unless the box is inside out, as a part of too small an opening is."""
        if all(low < high for low, high in (x, y, z)):
            corners = [[at_x, at_y, at_z] for at_z, at_y, at_x in itertools.product(z, y, x)]
            self.add(corners, (_SIDES[side] for side in sides), colour)


def model_window(outline: Floats, style: Style, stone: Floats, recess: float, *, is_glazing: bool) -> Joinery:
    """Returns a frame with its bars and its sill, for glass that lies `recess` behind the wall's face."""
    model = Joinery()
    _add_frame(model, outline, -recess, _GLAZING_FRAME_WIDTH if is_glazing else FRAME_WIDTH, style.frame_colour)
    left, bottom, right, top = bx.bounds(outline).tolist()
    for share in style.mullions:
        x = left + share * (right - left)
        depth = (-recess, _MULLION_DEPTH - recess)
        model.add_box(
            _around(x, BAR_WIDTH), _span_at(outline, x), depth, style.frame_colour, ("front", "left", "right")
        )
    for share in style.transoms:
        y = bottom + share * (top - bottom)
        depth = (-recess, _TRANSOM_DEPTH - recess)
        across = _span_at(outline[:, ::-1], y)
        model.add_box(across, _around(y, BAR_WIDTH), depth, style.frame_colour, ("front", "top", "bottom"))
    if not is_glazing:
        _add_sill(model, outline, recess, stone)
    return model


def model_door(outline: Floats, style: Style, stone: Floats, recess: float) -> Joinery:
    """Returns a door frame with half-glazed leaves, their handles, and a step."""
    model = Joinery()
    _add_frame(model, outline, -recess, FRAME_WIDTH, style.frame_colour)
    left, bottom, right, top = bx.bounds(outline).tolist()
    leaf_top = top
    if top - bottom >= _LEAF_HEIGHT + _SMALLEST_FANLIGHT:
        leaf_top = bottom + _LEAF_HEIGHT
        across = _span_at(outline[:, ::-1], leaf_top)
        model.add_box(across, _around(leaf_top, FRAME_WIDTH), (-recess, _MULLION_DEPTH - recess), style.frame_colour)

    leaf_count = max(round((right - left) / _LEAF_WIDTH), 1)
    edges = np.linspace(left + FRAME_WIDTH / 2, right - FRAME_WIDTH / 2, leaf_count + 1).tolist()
    for number, across in enumerate(itertools.pairwise(edges)):
        # The handles of a pair of leaves stand side by side.
        _add_leaf(model, across, (bottom, leaf_top), -recess, style.main_colour, opens_at_left=number % 2 == 1)
    _add_sill(model, outline, recess, stone)
    return model


def model_balcony(outline: Floats, style: Style, stone: Floats) -> Joinery:
    """Returns a slab that projects from the wall, with a parapet and a handrail on its three open sides."""
    model = Joinery()
    left, bottom, right, top = bx.bounds(outline).tolist()
    model.add_box((left, right), (bottom - _SLAB_HEIGHT, bottom), (0, _BALCONY_DEPTH), stone)
    rail_top = min(top, bottom + _HIGHEST_PARAPET)
    rail_bottom = rail_top - _HANDRAIL_HEIGHT
    parapet_top = rail_bottom - _HANDRAIL_GAP
    front = (_BALCONY_DEPTH - _PARAPET_THICKNESS, _BALCONY_DEPTH)
    for height, colour in (((bottom, parapet_top), style.main_colour), ((rail_bottom, rail_top), _IRON)):
        model.add_box((left, right), height, front, colour, _SIDES)
        for side in ((left, left + _PARAPET_THICKNESS), (right - _PARAPET_THICKNESS, right)):
            model.add_box(side, height, (0, front[0]), colour, ("left", "right", "top", "bottom"))

    post_count = max(round((right - left) / _POST_SPACING), 1) + 1
    for x in np.linspace(left, right - _PARAPET_THICKNESS, post_count).tolist():
        post = (x, x + _PARAPET_THICKNESS)
        model.add_box(post, (parapet_top, rail_bottom), front, _IRON, ("front", "back", "left", "right"))
    return model


def _around(middle: float, width: float) -> _Span:
    return middle - width / 2, middle + width / 2


def _span_at(outline: Floats, x: float) -> _Span:
    """Returns the lowest and the highest y at which an outline crosses an upright line within its bounds."""
    following = np.roll(outline, -1, axis=0)
    crosses = (outline[:, 0] <= x) != (following[:, 0] <= x)
    starts = outline[crosses]
    steps = following[crosses] - starts
    heights = starts[:, 1] + (x - starts[:, 0]) / steps[:, 0] * steps[:, 1]
    return (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 0.0)


def _inset(outline: Floats, distance: float) -> Floats:
    """Returns a counter-clockwise outline with every edge moved inward."""
    directions = unit_vectors(np.roll(outline, -1, axis=0) - outline)
    inward = directions[:, ::-1] * (-1, 1)
    inward_before = np.roll(inward, 1, axis=0)
    cosines = (inward * inward_before).sum(axis=1, keepdims=True)
    # The mitre of a sharp corner would reach far into the glass.
    return outline + distance * (inward + inward_before) / np.maximum(1 + cosines, 0.5)


def _add_frame(model: Joinery, outline: Floats, glass: float, width: float, colour: Floats) -> None:
    """Adds a frame inside an outline, before glass that lies at Z = `glass`."""
    inner = _inset(outline, min(width, _FRAME_SHARE * float(np.ptp(outline, axis=0).min())))
    front = glass + _FRAME_DEPTH
    rings = [(outline, front), (inner, front), (inner, glass)]
    if front > 0:
        # It stands out of the wall, so no reveal covers its outer sides.
        rings.insert(0, (outline, 0.0))
    count = len(outline)
    quads = []
    for ring, corner in np.ndindex(len(rings) - 1, count):
        start = ring * count + corner
        end = ring * count + (corner + 1) % count
        quads.append((start, end, end + count, start + count))
    model.add(([x, y, z] for points, z in rings for x, y in points.tolist()), quads, colour)


def _add_sill(model: Joinery, outline: Floats, recess: float, stone: Floats) -> None:
    """Adds a stone along the bottom of an opening that has a level bottom."""
    left, bottom, right, _ = bx.bounds(outline).tolist()
    top = bottom + _SILL_RISE
    start, end = _span_at(outline[:, ::-1], bottom + _SILL_HEIGHT)
    if end - start >= _SILL_SHARE * (right - left):
        across = (start - _SILL_OVERHANG, end + _SILL_OVERHANG)
        model.add_box(across, (top - _SILL_HEIGHT, top), (-recess, _SILL_PROJECTION), stone)


def _add_leaf(model: Joinery, x: _Span, y: _Span, glass: float, colour: Floats, *, opens_at_left: bool) -> None:
    """Adds one leaf of a door: stiles and rails around a sunken panel, and around the glass above it."""
    # The dark glass shows through the joint between two leaves.
    left = x[0] + 0.005
    right = x[1] - 0.005
    bottom, top = y
    depth = (glass, glass + _LEAF_DEPTH)
    between = (left + _STILE_WIDTH, right - _STILE_WIDTH)
    middle = bottom + _SOLID_SHARE * (top - bottom)
    for stile in ((left, between[0]), (between[1], right)):
        model.add_box(stile, y, depth, colour, ("front", "left", "right"))
    for rail in ((bottom, bottom + 2 * _STILE_WIDTH), _around(middle, _STILE_WIDTH), (top - 1.5 * _STILE_WIDTH, top)):
        model.add_box(between, rail, depth, colour, ("front", "top", "bottom"))
    model.add_box(between, (bottom, middle), (glass, glass + _LEAF_DEPTH / 3), colour * 0.85, ("front",))

    handle = left + _STILE_WIDTH / 2 if opens_at_left else right - _STILE_WIDTH / 2
    model.add_box(_around(handle, 0.03), _around(middle, _HANDLE_HEIGHT), (depth[1], depth[1] + 0.05), _STEEL)
