"""Draws lines, triangles and dots in Blender's editors, with the `gpu` module."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

import gpu
import numpy as np
from bpy.types import SpaceImageEditor, SpaceView3D
from gpu_extras.batch import batch_for_shader

from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Floats
from ..context import ui_scale

#: Red, green, blue and alpha, each from 0 to 1.
Colour: TypeAlias = tuple[float, float, float, float]
EditorType: TypeAlias = type[SpaceView3D] | type[SpaceImageEditor]

BLACK: Colour = (0, 0, 0, 1)
WHITE: Colour = (1, 1, 1, 1)
BLUE: Colour = (0.2, 0.6, 1, 1)
RED: Colour = (1, 0.1, 0.1, 1)
CYAN: Colour = (0.2, 1, 1, 1)
#: In the interface's pixels.
LINE_WIDTH = 2
DOT_RADIUS = 4
#: A square from -1 to 1, as two triangles.
_UNIT_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])

#: Each kind of editor that we draw on, with Blender's handle for the callback.
_handlers: list[tuple[EditorType, object]] = []


class Batch:
    """Lines or triangles in one colour. They are sent to the graphics card once, and can be drawn many times.

    Args:
        points: (..., 3), with two for each line or three for each triangle.
    """

    def __init__(self, kind: Literal["LINES", "TRIS"], points: Floats, colour: Colour) -> None:
        self._is_lines = kind == "LINES"
        self._colour = colour
        self._shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR" if self._is_lines else "UNIFORM_COLOR")
        positions = np.ascontiguousarray(points.reshape(-1, 3), np.float32)
        self._batch = batch_for_shader(self._shader, kind, {"pos": positions})

    def draw(self) -> None:
        """Draws the shapes with the current matrices and depth test."""
        self._shader.uniform_float("color", self._colour)
        if self._is_lines:
            self._shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
            self._shader.uniform_float("lineWidth", LINE_WIDTH * ui_scale())
        self._batch.draw(self._shader)


@contextmanager
def alpha_blending() -> Iterator[None]:
    """Turns on the blending that translucent colours and the soft edges of lines need."""
    gpu.state.blend_set("ALPHA")
    try:
        yield
    finally:
        gpu.state.blend_set("NONE")


def with_zero_depth(pixels: Floats) -> Floats:
    """Turns (n, 2) pixels into the (n, 3) points that a batch takes."""
    return np.column_stack([pixels, np.zeros(len(pixels))])


def draw_outline(corners: Floats, colour: Colour) -> None:
    """Draws the closed line through (n, 3) corners."""
    edges = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)
    with alpha_blending():
        Batch("LINES", edges, colour).draw()


def draw_box(box: Boxes, colour: Colour) -> None:
    """Fills a box of pixels."""
    corners = bx.centres(box) + _UNIT_SQUARE * bx.sizes(box) / 2
    with alpha_blending():
        Batch("TRIS", with_zero_depth(corners), colour).draw()


def draw_dots(pixels: Floats, colour: Colour) -> None:
    """Draws a small square with a black rim at each of (n, 2) pixels."""
    for radius, square_colour in ((DOT_RADIUS + 1, BLACK), (DOT_RADIUS, colour)):
        corners = pixels[:, None] + _UNIT_SQUARE * radius * ui_scale()
        Batch("TRIS", with_zero_depth(corners.reshape(-1, 2)), square_colour).draw()


def add_handler(editor: EditorType, draw: Callable[[], None], stage: Literal["POST_VIEW", "POST_PIXEL"]) -> None:
    """Has Blender call `draw` at each redraw of an editor, to draw in the scene (POST_VIEW) or in pixels."""
    _handlers.append((editor, editor.draw_handler_add(draw, (), "WINDOW", stage)))


def remove_handlers() -> None:
    """Undoes every `add_handler`."""
    for editor, handler in _handlers:
        editor.draw_handler_remove(handler, "WINDOW")
    _handlers.clear()
