"""Tells the windows that a viewport shows from those that a building hides."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Context, Object, SpaceView3D

from ...core.shapes.outlines import transformed, unit_vectors
from ...core.util.arrays import Bools, Floats
from ..context import mesh_of
from ..read.coordinates import world_matrix
from ..windows.ownership import is_building
from .cutaway import view_of

#: A ray leaves out this share of its length at the window's end, so that no window is behind its own wall.
SKIPPED_SHARE = 1e-3


def hidden_windows(context: Context, viewport: SpaceView3D, windows: Sequence[Object]) -> list[Object]:
    """Returns those of the windows whose middles lie behind another mesh, as the viewport sees them."""
    if not windows:
        return []
    middles = np.array([window.matrix_world.translation for window in windows])
    eyes = _eyes(viewport, middles)
    starts = middles + SKIPPED_SHARE * (eyes - middles)
    is_hidden = np.zeros(len(windows), bool)
    for mesh in context.visible_objects:
        if is_building(mesh) and mesh_of(mesh).polygons:
            undecided = np.flatnonzero(~is_hidden)
            is_hidden[undecided] = _is_blocked(mesh, starts[undecided], eyes[undecided])
    return [windows[number] for number in np.flatnonzero(is_hidden)]


def _eyes(viewport: SpaceView3D, points: Floats) -> Floats:
    """Returns where the line of sight to each point begins. In an orthographic view, that is where it is cut off."""
    view = view_of(viewport)
    view_to_scene = np.array(view.view_matrix.inverted())
    if view.is_perspective:
        return np.broadcast_to(view_to_scene[:3, 3], points.shape)
    towards_viewer = view_to_scene[:3, 2]
    depths = (points - np.array(view.view_location)) @ towards_viewer
    return points + (viewport.clip_end / 2 - depths)[:, None] * towards_viewer


def _is_blocked(mesh: Object, starts: Floats, ends: Floats) -> Bools:
    """Returns whether each line between (n, 3) points of the scene meets a mesh."""
    to_mesh = np.linalg.pinv(world_matrix(mesh))
    starts = transformed(to_mesh, starts)
    lines = transformed(to_mesh, ends) - starts

    # Only the lines that cross the mesh's bounding box are cast, since a city has hundreds of meshes.
    corners = np.array(mesh.bound_box)
    divisors = np.where(lines == 0, np.finfo(np.float32).tiny, lines)
    crossings = (np.array([corners.min(axis=0), corners.max(axis=0)])[:, None] - starts) / divisors
    entries = crossings.min(axis=0).max(axis=1).clip(min=0)
    exits = crossings.max(axis=0).min(axis=1).clip(max=1)

    directions = unit_vectors(lines)
    lengths = np.linalg.norm(lines, axis=1)
    is_blocked = np.zeros(len(starts), bool)
    for line in np.flatnonzero(entries <= exits):
        # Blender's stubs leave out what this returns.
        result: Any = mesh.ray_cast(starts[line], directions[line], distance=lengths[line])  # type: ignore[func-returns-value]
        is_blocked[line] = result[0]
    return is_blocked
