"""A second run makes no duplicates and loses no edit."""

import json

import bpy
import numpy as np
import pytest

from support.scene_helpers import census, outline_of, windows_in_scene
from windowsmith import api


def ids():
    return {window.name: window["id"] for window in windows_in_scene()}


def test_nothing_is_doubled_and_ids_survive_renaming_moving_and_reopening(building, tmp_path):
    windows = api.find_windows([building])
    windows[3].name = "kitchen"
    windows[4]["owner"] = "flat 2"
    building.name = "renamed"
    building.location.x = 40
    before = ids()
    counts = {kind: len(names) for kind, names in census().items()}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))

    # A selected window stands for its building.
    api.find_windows([bpy.data.objects["kitchen"]], offset=0.02)
    assert ids() == before
    assert {kind: len(names) for kind, names in census().items()} == counts
    assert bpy.data.objects["window_4"]["owner"] == "flat 2"
    assert bpy.data.objects["window_4"].active_material.name == "window_4"
    assert outline_of(bpy.data.objects["window_0"])[0, 1] == pytest.approx(9.02, abs=1e-4)


def test_what_the_user_moved_recoloured_added_or_removed_stays_so(building, house):
    moved, glazed, removed, copied, *_ = api.find_windows([building])
    moved.location.x += 0.4
    material = glazed.active_material
    material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.05
    bpy.data.objects.remove(removed)
    copy = copied.copy()
    copy.location.y -= 1.7
    bpy.context.collection.objects.link(copy)
    bpy.context.view_layer.update()
    before = ids()
    place = outline_of(moved)

    api.find_windows([building])
    assert ids().keys() == before.keys()
    assert len(before) == len(house.windows)
    assert np.array_equal(outline_of(moved), place)
    assert glazed.active_material == material


def test_what_the_user_added_to_a_windows_mesh_stays(building):
    keyed, painted, unwrapped, grouped, *_ = api.find_windows([building])
    keyed.shape_key_add(name="Open")
    painted.data.color_attributes.new("Dirt", "BYTE_COLOR", "POINT")
    unwrapped.data.uv_layers.new(name="Lightmap")
    grouped.vertex_groups.new(name="Hinge").add([0], 0.5, "REPLACE")
    api.find_windows([building], offset=0.02)
    assert "Open" in keyed.data.shape_keys.key_blocks
    assert "Dirt" in painted.data.color_attributes
    assert "Lightmap" in unwrapped.data.uv_layers
    assert grouped.vertex_groups["Hinge"].weight(0) == 0.5


def test_windows_that_a_stricter_run_rejects_go_with_their_data(building):
    before = census()
    assert api.find_windows([building])
    assert api.find_windows([building], threshold=1) == []
    assert census() == before


def test_removing_every_window_is_remembered_until_remove_all(building, house):
    bpy.data.batch_remove(api.find_windows([building]))
    assert api.find_windows([building]) == []
    bpy.ops.windowsmith.remove_all()
    assert len(api.find_windows([building])) == len(house.windows)


def test_a_history_from_a_newer_release_is_left_alone(building):
    building["_windowsmith"] = json.dumps({"format": 3})
    with pytest.raises(api.WindowsmithError, match="newer Windowsmith"):
        api.find_windows([building])
