"""A tile border runs through a row of windows. Each is still found, and edited, once and whole."""

import bpy
import numpy as np
import pytest

from support.helpers import assert_same_windows
from support.scene_helpers import outline_of, select, windows_in_scene


def keep_one_side(obj, height, *, upper):
    # The bpy wheel provides bmesh only once bpy is loaded.
    import bmesh

    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    mesh.transform(obj.matrix_world)
    everything = [*mesh.verts, *mesh.edges, *mesh.faces]
    plane = {"plane_co": (0, 0, height), "plane_no": (0, 0, 1)}
    bmesh.ops.bisect_plane(mesh, geom=everything, clear_inner=upper, clear_outer=not upper, **plane)
    mesh.transform(obj.matrix_world.inverted())
    mesh.to_mesh(obj.data)
    mesh.free()


def test_windows_across_a_tile_border_are_found_and_edited_whole(building, house):
    # The lower tile holds two thirds of each window in the top row.
    top_window = house.windows[house.windows[..., 2].max(axis=1).argmax()]
    border = top_window[:, 2].min() + np.ptp(top_window[:, 2]) * 2 / 3
    upper = building.copy()
    upper.data = building.data.copy()
    bpy.context.collection.objects.link(upper)
    keep_one_side(building, border, upper=False)
    keep_one_side(upper, border, upper=True)

    select(upper, building)
    bpy.ops.windowsmith.enrich()
    windows = windows_in_scene()
    assert_same_windows([outline_of(window) for window in windows], house.windows)
    assert {window.parent for window in windows} == {building}

    # Moved up, it has too little on its own tile to stand there alone.
    across = max(windows, key=lambda window: outline_of(window)[:, 2].max())
    heights = outline_of(across)[:, 2]
    select(across)
    bpy.ops.windowsmith.reshape(bottom=0.5, top=0.5)
    bpy.context.view_layer.update()
    assert outline_of(across)[:, 2] == pytest.approx(heights + 0.5, abs=1e-3)
