"""The Find Windows operator and its Python call, on a generated house."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from support.helpers import assert_same_windows
from support.scene_helpers import census, image_node, outline_of, render, windows_in_scene
from windowsmith import api
from windowsmith.core.shapes.outlines import normal_of, transformed
from windowsmith.scene.mesh_arrays import read_array
from windowsmith.scene.windows.crop_materials import shading_digest


def test_each_painted_window_becomes_a_named_flat_child(building, house):
    def source():
        vertices = read_array(building.data.vertices, "co", np.float32, 3)
        return vertices.tolist(), shading_digest(building.active_material)

    before = source()
    assert bpy.ops.windowsmith.enrich() == {"FINISHED"}

    windows = windows_in_scene()
    assert [window.name for window in windows] == [f"window_{number}" for number in range(len(house.windows))]
    assert_same_windows([outline_of(window) for window in windows], house.windows)
    assert source() == before
    assert (
        len({window["id"] for window in windows})
        == len({image_node(window).image for window in windows})
        == len(windows)
    )
    for window in windows:
        outline = outline_of(window)
        assert window.parent == building
        assert len(outline) == 4
        assert np.allclose(outline.mean(axis=0), window.matrix_world.translation, atol=1e-4)
        assert np.allclose(window.dimensions, (window["width"], window["height"], 0), atol=1e-3)
        assert 0.5 <= window["score"] <= 1
        assert image_node(window).image.size[0] >= window["width"] * 32

    def reading_order(window):
        outline = outline_of(window)
        return window["wall"], -round(outline[:, 2].mean() / 3.1 - 0.7), outline[0] @ window.matrix_world.col[0].xyz

    assert windows == sorted(windows, key=reading_order)


@pytest.mark.parametrize("offset", [0, 0.005, 0.05])
def test_windows_stand_off_the_wall_by_the_setting(building, offset):
    bpy.context.scene.windowsmith.offset = offset
    bpy.ops.windowsmith.enrich()
    north = [outline for outline in map(outline_of, windows_in_scene()) if normal_of(outline)[1] > 0.99]
    assert len(north) == 16
    assert np.allclose(np.array(north)[..., 1], 9 + offset, atol=1e-4)


@pytest.mark.parametrize("crops", ["separate", "atlas"])
def test_the_render_is_the_same_also_after_reopening(building, house, tmp_path, crops):
    before = render(tmp_path / "before.png")
    windows = api.find_windows([building], crops=crops)
    assert len({window.active_material for window in windows}) == (1 if crops == "atlas" else len(house.windows))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    change = abs(render(tmp_path / "after.png") - before)
    assert change.mean() < 0.6
    assert np.percentile(change, 99.5) < 20

    # The windows are in view: without their pictures the render differs.
    for window in windows_in_scene():
        window.data.materials.clear()
    assert np.percentile(abs(render(tmp_path / "bare.png") - before), 99) > 100


def test_a_turned_stretched_and_mirrored_building_in_centimetres(building, house):
    bpy.context.scene.unit_settings.scale_length = 0.01
    place = Matrix.LocRotScale((500, -300, 20), Euler((0, 0, 0.7)), (-110, 90, 100))
    building.matrix_world = place @ building.matrix_world
    windows = api.find_windows([building])
    truth = transformed(np.array(place), house.windows)[:, ::-1] / 100
    # Blender turns the faces of a mirrored object, so their corners are read backwards.
    assert_same_windows([outline_of(window)[::-1] / 100 for window in windows], truth)
    assert all(np.allclose(window.scale, 1) for window in windows)


def test_flipped_normals_still_give_outward_windows(building, house):
    for polygon in list(building.data.polygons)[::3]:
        polygon.flip()
    assert_same_windows([outline_of(window) for window in api.find_windows([building])], house.windows)


def test_all_selected_buildings_are_done_and_names_stay_unique(building, house):
    twin = building.copy()
    twin.location.x += 60
    bpy.context.collection.objects.link(twin)
    bpy.data.objects.new("window_1", None)
    bpy.ops.mesh.primitive_cube_add(location=(0, 80, 0))
    bpy.ops.object.select_all(action="SELECT")
    assert bpy.ops.windowsmith.enrich() == {"FINISHED"}
    assert len(building.children) == len(twin.children) == len(house.windows)
    assert [window.name for window in windows_in_scene()] == [
        f"window_{n}" for n in range(2 * len(house.windows) + 1) if n != 1
    ]


def test_doors_are_made_only_when_asked_for(building, house):
    windows = api.find_windows([building], doors=True)
    doors = [window for window in windows if window["kind"] == "door"]
    assert [door.name for door in doors] == ["door_0"]
    assert np.allclose(outline_of(doors[0]).mean(axis=0), (-4.5, -7, 1.35), atol=0.2)
    assert len(windows) == len(house.windows) + 1


def test_an_unsaved_image_inside_a_group_behind_a_mapping_node(building, house):
    tree = building.active_material.node_tree
    old = next(node for node in tree.nodes if node.type == "TEX_IMAGE")
    image = bpy.data.images.new("unsaved", *old.image.size)
    pixels = np.empty(len(image.pixels), np.float32)
    old.image.pixels.foreach_get(pixels)
    image.pixels.foreach_set(pixels)
    moved = read_array(building.data.uv_layers[0].uv, "vector", np.float32, 2).ravel() / 2 - 3
    building.data.uv_layers.new(name="second").uv.foreach_set("vector", moved)
    group = bpy.data.node_groups.new("paint", "ShaderNodeTree")
    group.interface.new_socket("Colour", in_out="OUTPUT", socket_type="NodeSocketColor")
    chain = [group.nodes.new(f"ShaderNode{kind}") for kind in ("UVMap", "Mapping", "TexImage")]
    chain[0].uv_map = "second"
    chain[2].image = image
    chain[1].inputs["Scale"].default_value = (2, 2, 1)
    for source, target in zip(chain, [*chain[1:], group.nodes.new("NodeGroupOutput")], strict=True):
        group.links.new(source.outputs[0], target.inputs[0])
    holder = tree.nodes.new("ShaderNodeGroup")
    holder.node_tree = group
    tree.links.new(holder.outputs[0], old.outputs[0].links[0].to_socket)
    building.data.uv_layers[0].uv.foreach_set("vector", np.zeros_like(moved))

    assert_same_windows([outline_of(window) for window in api.find_windows([building])], house.windows)
    assert chain[2].image == image
    before = census()
    api.find_windows([building])
    assert {kind: len(names) for kind, names in census().items()} == {
        kind: len(names) for kind, names in before.items()
    }


def test_a_region_limits_the_search_and_a_point_adds_one_window(building, house):
    west_end_of_front = api.Region("demo_atlas.png", box=(0, 0, 96, 246))
    windows = api.find_windows([building], [west_end_of_front])
    assert_same_windows([outline_of(window) for window in windows], house.windows[[0, 5]])
    windows = api.find_windows([building], [api.Region("demo_atlas.png", points=((135, 75),))])
    assert_same_windows([outline_of(window) for window in windows], house.windows[[0, 5, 1]])


def test_it_is_one_undo_step(building, house):
    bpy.ops.ed.undo_push(message="start")
    before = census()
    bpy.ops.windowsmith.enrich("EXEC_DEFAULT", True)
    assert len(windows_in_scene()) == len(house.windows)
    bpy.ops.ed.undo()
    assert census() == before
