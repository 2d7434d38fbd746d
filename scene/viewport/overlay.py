"""Draws the windows' outlines, and the survey's colours, on the 3D viewport. It changes no data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import gpu
import numpy as np
from bpy.types import Object, SpaceView3D
from mathutils import Vector

from ...core.shapes.outlines import unit_vectors
from ..context import current_view
from ..edit.last_correction import last_correction
from ..edit.wall_plane import to_scene
from ..properties import scene_properties
from ..status import SurveyedFacade, status
from ..windows.index import index
from ..windows.table import Table
from . import cutaway
from .drawing import BLUE, CYAN, RED, Batch, Colour, alpha_blending
from .legends import legend_entry

AMBER: Colour = (1, 0.72, 0.05, 1)
GREEN: Colour = (0.2, 0.9, 0.2, 1)
VIOLET: Colour = (0.8, 0.4, 1, 1)
#: Fills the windows that Apply to Type would add or change.
FAINT_CYAN: Colour = (*CYAN[:3], 0.08)
#: From the front, a side wall's window would be a stray line. It is left out under this cosine to the view.
EDGE_ON = 0.2
#: Low enough that the texture still shows through a tint.
TINT_ALPHA = 0.6
#: The overlay is drawn slightly nearer than it is, or it would flicker in and out of the surface that it lies on.
#: In perspective this is a share of its distance, and in an orthographic view a share of the range of depths.
PERSPECTIVE_DEPTH_BIAS = 0.003
ORTHOGRAPHIC_DEPTH_BIAS = 1e-4


@dataclass(frozen=True)
class _Outlines:
    """A building's outlines, and what they were made from."""

    table: Table
    selected: frozenset[Object]
    #: Points at the viewer while a wall is shown from the front, and is None otherwise.
    towards_viewer: Vector | None
    batches: list[Batch]


@dataclass(frozen=True)
class _Tints:
    """A building's tinted facades, and what they were made from."""

    facades: Sequence[SurveyedFacade]
    colouring: str
    batches: list[Batch]


# By the building's session UID. The batches are in its own coordinates, so they stay right when it moves.
_outlines: dict[int, _Outlines] = {}
_tints: dict[int, _Tints] = {}


def draw_overlay() -> None:
    """Draws on the viewport that Blender is redrawing, unless its overlays are turned off."""
    viewport = bpy.context.space_data
    if not isinstance(viewport, SpaceView3D) or not viewport.overlay.show_overlays:
        return
    properties = scene_properties()
    with alpha_blending(), _biased_depth_test():
        if properties.colouring != "none" and status.surveyed:
            _draw_tints(properties.colouring)
        if properties.overlay:
            _draw_outlines(viewport)
    # It lies on the wall, where the windows that it replaces would hide it.
    with alpha_blending():
        _draw_preview()


def clear_cache() -> None:
    """Frees what the overlay keeps on the graphics card."""
    _outlines.clear()
    _tints.clear()


@contextmanager
def _biased_depth_test() -> Iterator[None]:
    """Lets nearer surfaces hide what is drawn, but not the surface that it lies on."""
    projection = gpu.matrix.get_projection_matrix()
    if current_view().is_perspective:
        projection[2][3] *= 1 + PERSPECTIVE_DEPTH_BIAS
    else:
        projection[2][3] -= ORTHOGRAPHIC_DEPTH_BIAS
    gpu.state.depth_test_set("LESS_EQUAL")
    try:
        with gpu.matrix.push_pop_projection():
            gpu.matrix.load_projection_matrix(projection)
            yield
    finally:
        gpu.state.depth_test_set("NONE")


def _draw_on_building(building: Object, batches: list[Batch]) -> None:
    """Draws batches that are in a building's own coordinates."""
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(building.matrix_world)
        for batch in batches:
            batch.draw()


def _draw_outlines(viewport: SpaceView3D) -> None:
    """Outlines the windows of each visible building."""
    selected = frozenset(bpy.context.selected_objects)
    towards_viewer = current_view().view_rotation @ Vector((0, 0, 1)) if cutaway.is_cut(viewport) else None
    for building, table in index.tables().items():
        if not building.visible_get(viewport=viewport):
            continue
        cached = _outlines.get(building.session_uid)
        if cached is None or (cached.table, cached.selected, cached.towards_viewer) != (
            table,
            selected,
            towards_viewer,
        ):
            cached = _Outlines(table, selected, towards_viewer, _outline_batches(table, selected, towards_viewer))
            _outlines[building.session_uid] = cached
        _draw_on_building(building, cached.batches)


def _outline_batches(table: Table, selected: frozenset[Object], towards_viewer: Vector | None) -> list[Batch]:
    """Returns the edges of a building's windows: blue if selected, else amber if doubtful, else by their kind."""
    rings = table.rings
    edges = np.stack([rings.points, rings.points[rings.following]], axis=1)
    is_selected = np.array([window in selected for window in table.objects], bool)
    is_unselected = table.is_shown & ~is_selected
    if towards_viewer is not None:
        normals = unit_vectors(to_scene(table.building, table.frames().normals))
        is_unselected &= abs(normals @ np.array(towards_viewer)) > EDGE_ON
    is_plain = is_unselected & ~table.is_doubtful
    windows_by_colour = {
        RED: is_plain & (table.kinds == "window"),
        GREEN: is_plain & (table.kinds == "door"),
        VIOLET: is_plain & (table.kinds == "balcony"),
        AMBER: is_unselected & table.is_doubtful,
        BLUE: is_selected,
    }
    return [
        Batch("LINES", edges[has_colour[rings.owner]], colour)
        for colour, has_colour in windows_by_colour.items()
        if has_colour.any()
    ]


def _draw_preview() -> None:
    """Fills the windows that Apply to Type would add or change, and crosses out those that it would remove."""
    preview = last_correction.preview()
    if preview is None or not preview.caption:
        return
    rectangles = to_scene(preview.table.building, preview.rectangles)
    if preview.removes:
        Batch("LINES", rectangles[:, [0, 2, 1, 3]], CYAN).draw()
    else:
        Batch("TRIS", rectangles[:, [0, 1, 2, 0, 2, 3]], FAINT_CYAN).draw()
        Batch("LINES", rectangles[:, [0, 1, 1, 2, 2, 3, 3, 0]], CYAN).draw()


def _draw_tints(colouring: str) -> None:
    """Tints the facades of each visible building that has been surveyed."""
    for building in bpy.context.visible_objects:
        facades = status.surveyed.get(building.session_uid)
        if not facades:
            continue
        cached = _tints.get(building.session_uid)
        if cached is None or cached.facades is not facades or cached.colouring != colouring:
            cached = _Tints(facades, colouring, _tint_batches(facades, colouring))
            _tints[building.session_uid] = cached
        _draw_on_building(building, cached.batches)


def _tint_batches(facades: Sequence[SurveyedFacade], colouring: str) -> list[Batch]:
    """Returns the facades' triangles, as one batch for each colour of the legend."""
    triangles_by_rgb = defaultdict(list)
    for facade, triangles in facades:
        triangles_by_rgb[legend_entry(facade, colouring).rgb].append(triangles)
    return [Batch("TRIS", np.concatenate(parts), (*rgb, TINT_ALPHA)) for rgb, parts in triangles_by_rgb.items()]
