"""Carries a history along when Blender changes a building's own coordinates, as Apply Transform and Set Origin do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...core.shapes.affine import float32_rounding, least_squares_map
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..mesh_arrays import vertex_positions
from ..read.coordinates import to_metres, world_matrix
from .anchors import Block
from .changes import UNMOVED, is_at
from .history import DECIMALS, History
from .measuring import as_matrix, corners_in_building, matrix_in_building
from .properties import id_of

#: A drift that is no further from the identity than this is the rounding of JSON and of the fit.
_NO_DRIFT = 1e-7


def drift_of(history: History, blocks: Sequence[Block]) -> Floats:
    """Returns the 4 x 4 matrix from the coordinates that a history is written in to its mesh's present ones."""
    for part in history.parts:
        for block in blocks:
            if block.anchor == part.anchor:
                return block.rest_to_mesh @ np.linalg.inv(part.rest_to_building)
    return np.eye(4)


def is_drifting(drift: Floats) -> bool:
    """Returns whether a drift moves anything."""
    return bool(abs(drift - np.eye(4)).max() > _NO_DRIFT)


def rounding_in_metres(building: Object, drift: Floats) -> float:
    """Returns how far Blender's float32 arithmetic may have displaced a window while it caused a drift."""
    scale = float(np.linalg.norm(to_metres(building)[:3, :3], 2))
    in_building = float32_rounding(np.array(building.bound_box), drift[:3, 3])
    return scale * in_building + float32_rounding(to_metres(building)[:3, 3])


def rebased(building: Object, windows: Iterable[Object], history: History, drift: Floats) -> History:
    """Returns a history in a building's present coordinates, in which no window counts as moved by the drift itself."""
    moved = history.moved(drift)
    found = dict(moved.found)
    edited = dict(moved.edited)
    building_to_metres = to_metres(building)
    slack = rounding_in_metres(building, drift)
    for window in windows:
        window_id = id_of(window)
        before = history.entry(window_id)
        if before is None:
            continue
        entries = edited if window_id in edited else found
        entry = entries[window_id]
        corners = corners_in_building(window, building)
        has_followed = is_at(corners, entry.corners, building_to_metres, slack)
        if not has_followed and window.hide_viewport:
            _put_back(window, building, np.array(entry.corners), is_mirrored=bool(np.linalg.det(drift) < 0))
        # A mesh that is moved in Edit Mode leaves its windows behind. The user has not moved them either.
        elif has_followed or is_at(corners, before.corners, building_to_metres):
            entries[window_id] = replace(entry, corners=corners.round(DECIMALS).tolist())
    return replace(moved, found=found, edited=edited)


def put_back_hidden(building: Object, windows: Iterable[Object], history: History) -> bool:
    """Moves misplaced hidden windows back to their recorded corners, and returns whether there were any.

    Apply Transform can misplace them even when it leaves the mesh unchanged. It sets a hidden child's local matrix to
    its world matrix, which is how this is told from a move by the user.
    """
    building_to_metres = to_metres(building)
    has_moved_any = False
    for window in windows:
        entry = history.entry(id_of(window)) if window.hide_viewport else None
        if entry is None or not np.allclose(np.array(window.matrix_basis), world_matrix(window), atol=UNMOVED):
            continue
        if not is_at(corners_in_building(window, building), entry.corners, building_to_metres):
            _put_back(window, building, np.array(entry.corners), is_mirrored=False)
            has_moved_any = True
    return has_moved_any


def _put_back(window: Object, building: Object, corners: Floats, *, is_mirrored: bool) -> None:
    """Moves a hidden window to its recorded corners. Blender misplaces the children that it does not evaluate."""
    vertices = vertex_positions(mesh_of(window))
    if window.parent is None or vertices.shape != corners.shape or len(vertices) == 0:
        return
    wanted = least_squares_map(vertices, corners)
    if is_mirrored:
        wanted[:3, 2] *= -1
    basis = np.array(window.matrix_basis, dtype=float)
    in_parent = np.array(window.matrix_parent_inverse, dtype=float) @ basis
    building_to_parent = in_parent @ np.linalg.pinv(matrix_in_building(window, building))
    window.matrix_parent_inverse = as_matrix(building_to_parent @ wanted @ np.linalg.pinv(basis))


def hand_over(obj: Object, parent: Object, old_to_new: Floats) -> None:
    """Gives an object another parent, given the 4 x 4 matrix from the old parent's coordinates to the new one's."""
    parent_inverse = old_to_new @ np.array(obj.matrix_parent_inverse, dtype=float)
    obj.parent = parent
    obj.matrix_parent_inverse = as_matrix(parent_inverse)


def parent_in_place(obj: Object, building: Object) -> None:
    """Parents an object that has no parent to a building, without moving it."""
    obj.parent = building
    obj.matrix_parent_inverse = as_matrix(np.linalg.pinv(world_matrix(building)))
