"""Draws on the viewport: the windows, the tool's handles, and the survey's colours. It changes no data."""

from functools import partial
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...core.survey.facade import CURTAIN_WALL, OTHER, REPEATED_SINGLE, Facade
from ...core.util.arrays import Floats
from ..status import status
from ..windows.index import Table, index
from .handles import HANDLES, TOOL, handle_spots

RED, AMBER, WHITE, BLUE = (1, 0.1, 0.1, 1), (1, 0.72, 0.05, 1), (1, 1, 1, 1), (0.2, 0.6, 1, 1)
#: Each class with its name and its tint.
LEGENDS: dict[str, dict[Any, tuple[str, tuple[float, ...]]]] = {
    "ratio": {
        25: ("Up to 25%", (0.99, 0.9, 0.15)),
        50: ("Up to 50%", (0.2, 0.72, 0.47)),
        75: ("Up to 75%", (0.19, 0.41, 0.56)),
        100: ("Up to 100%", (0.4, 0.05, 0.5)),
        None: ("Unreadable", (0.5, 0.5, 0.5)),
    },
    "type": {
        CURTAIN_WALL: ("Curtain wall", (0.1, 0.45, 0.9)),
        REPEATED_SINGLE: ("Repeated single", (0.2, 0.72, 0.47)),
        OTHER: ("Other", (0.95, 0.6, 0.1)),
        None: ("Unreadable", (0.5, 0.5, 0.5)),
    },
}
_batches: dict[Any, tuple[object, list[tuple[Any, tuple[float, ...]]]]] = {}
_handlers: list[tuple[Any, Any]] = []


def _batch(kind: str, points: Floats) -> Any:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR" if kind == "LINES" else "UNIFORM_COLOR")
    return (
        batch_for_shader(shader, kind, {"pos": np.ascontiguousarray(points.reshape(-1, 3), np.float32)}),
        shader,
        kind,
    )


def _draw(batch: Any, colour: tuple[float, ...]) -> None:
    shapes, shader, kind = batch
    shader.uniform_float("color", colour)
    if kind == "LINES":
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", 2 * bpy.context.preferences.system.ui_scale)
    shapes.draw(shader)


def draw_ring(ring: Floats, colour: tuple[float, ...]) -> None:
    _draw(_batch("LINES", np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)), colour)


def draw_dots(spots: Floats, colour: tuple[float, ...]) -> None:
    """At (n, 2) pixels."""
    square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    for radius, tint in ((5, (0, 0, 0, 1)), (4, colour)):
        corners = np.pad(spots, ((0, 0), (0, 1)))[:, None] + square * radius * bpy.context.preferences.system.ui_scale
        _draw(_batch("TRIS", corners), tint)


def _outlines(table: Table, selected: frozenset[Any]) -> list[tuple[Any, tuple[float, ...]]]:
    rings = table.rings
    edges = np.stack([rings.points, rings.points[rings.following]], axis=1)
    is_selected = np.array([obj in selected for obj in table.objects])
    others = table.is_shown & ~is_selected
    groups = (others & ~table.is_doubtful, RED), (others & table.is_doubtful, AMBER), (is_selected, BLUE)
    return [(_batch("LINES", edges[chosen[rings.owner]]), colour) for chosen, colour in groups if chosen.any()]


def _tints(facades: list[tuple[Facade, Floats]], colouring: str) -> list[tuple[Any, tuple[float, ...]]]:
    batches = []
    for value, (_, colour) in LEGENDS[colouring].items():
        if own := [
            shape for f, shape in facades if (f.ratio_class if colouring == "ratio" else f.facade_type) == value
        ]:
            batches.append((_batch("TRIS", np.concatenate(own)), (*colour, 0.6)))
    return batches


def _draw_on(building: Any, key: object, source: object, make: Any) -> None:
    """The batches are in the building's own coordinates, so they are made again only when `source` changes."""
    if key not in _batches or _batches[key][0] != source:
        _batches[key] = source, make()
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(building.matrix_world)
        for batch, colour in _batches[key][1]:
            _draw(batch, colour)


def _draw_in_space() -> None:
    context, settings = bpy.context, bpy.context.scene.windowsmith
    if not context.space_data.overlay.show_overlays:
        return
    # A little towards the viewer, or the lines would flicker in and out of the windows.
    projection = gpu.matrix.get_projection_matrix()
    projection[2][3] += 0.003 * projection[2][3] if context.region_data.is_perspective else -1e-4
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.blend_set("ALPHA")
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(projection)
        for obj in context.visible_objects if settings.colouring != "none" and status.surveyed else ():
            if facades := status.surveyed.get(obj.session_uid):
                tints = partial(_tints, facades, settings.colouring)
                _draw_on(obj, (obj.session_uid, settings.colouring), (id(facades), facades), tints)
        selected = frozenset(context.selected_objects)
        for building, table in index.tables().items() if settings.overlay else ():
            if building.visible_get(viewport=context.space_data):
                _draw_on(building, building.session_uid, (table, selected), partial(_outlines, table, selected))
    gpu.state.depth_test_set("NONE")
    for ring in status.preview:
        draw_ring(ring, WHITE)
    gpu.state.blend_set("NONE")


def _draw_handles() -> None:
    context = bpy.context
    tool = context.workspace.tools.from_space_view3d_mode(context.mode, create=False)
    if tool and tool.idname == TOOL and not status.preview and len(spots := handle_spots(context)) == len(HANDLES):
        draw_dots(spots, WHITE)


def _draw_prompts() -> None:
    context = bpy.context
    for prompt in (p for p in context.scene.windowsmith.prompts if p.image == context.space_data.image):
        x0, y0, x1, y1 = prompt.box
        spots = np.array(
            [
                context.region.view2d.view_to_region(x, y, clip=False)
                for x, y in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))
            ]
        )
        if (x0, y0) == (x1, y1):
            draw_dots(spots[:1], BLUE)
        else:
            gpu.state.blend_set("ALPHA")
            draw_ring(np.pad(spots, ((0, 0), (0, 1))), BLUE)
            gpu.state.blend_set("NONE")


def start_drawing() -> None:
    for space, draw, stage in (
        (bpy.types.SpaceView3D, _draw_in_space, "POST_VIEW"),
        (bpy.types.SpaceView3D, _draw_handles, "POST_PIXEL"),
        (bpy.types.SpaceImageEditor, _draw_prompts, "POST_PIXEL"),
    ):
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def stop_drawing() -> None:
    while _handlers:
        space, handler = _handlers.pop()
        space.draw_handler_remove(handler, "WINDOW")
    _batches.clear()
