"""Correcting windows by hand, through the operators and Blender's own tools."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from support.helpers import assert_same_windows, windowsmith
from support.scene_helpers import census, image_node, outline_of, select, windows_in_scene
from windowsmith.core.formats.labels import read_labels
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.shapes.outlines import normal_of
from windowsmith.scene.edit.handlers import refit_changed_windows
from windowsmith.scene.read.images import pixels_of
from windowsmith.scene.windows.history import read_history

ops = bpy.ops.windowsmith


def window(number):
    return bpy.data.objects[f"window_{number}"]


def bounds(obj):
    """Of a window on the north wall: least X and Z, and greatest X and Z."""
    outline = outline_of(obj)[:, [0, 2]]
    return np.concatenate([outline.min(axis=0), outline.max(axis=0)])


def assert_shows_the_wall(obj, house):
    """A window on the north wall lies on it, and its crop is the texture behind it."""
    outline = outline_of(obj)
    assert np.allclose(outline[:, 1], 9.005, atol=1e-4)
    assert normal_of(outline)[1] > 0.999
    weights = np.random.default_rng(0).dirichlet(np.ones(len(outline)), 300)
    uvs = weights @ [obj.data.uv_layers[0].uv[loop].vector for loop in obj.data.polygons[0].loop_indices]
    crop = pixels_of(image_node(obj).image)[..., :3] * 255
    x, y = (uvs * crop.shape[1::-1]).astype(int).T
    column, row = (((12, 7.7) - (weights @ outline)[:, [0, 2]]) * 32).astype(int).T
    wall = read_picture(house.building.textures[0].path)[row, 1280 + column]
    assert np.percentile(abs(crop[y, x] - wall), 70) < 8


def test_a_click_adds_the_window_and_find_similar_its_twins(enriched, house):
    spot = window(0).matrix_world.translation.copy()
    select(*(window(number) for number in range(16)))
    ops.remove()
    ops.add_window(point=spot + spot.cross((0, 1, 0)).normalized() * 0.3)
    added = bpy.context.active_object
    assert (added.name, added.parent, added["score"], added["wall"]) == ("window_0", enriched, 1, 0)
    assert_shows_the_wall(added, house)
    ops.find_similar()
    north = [outline for outline in house.windows if np.allclose(outline[:, 1], 9) and np.ptp(outline[:, 0]) < 1.5]
    found = [outline_of(obj) for obj in windows_in_scene() if obj["wall"] == 0]
    assert_same_windows(found, north, least_iou=0.7)


def test_select_similar_picks_the_wide_windows_of_the_whole_building(enriched):
    select(window(1))
    ops.select_similar(scope="BUILDING")
    assert set(bpy.context.selected_objects) == {obj for obj in windows_in_scene() if obj["width"] > 1.7}


def test_a_box_is_placed_exactly_and_a_click_off_the_wall_is_refused(enriched, house):
    ops.add_window(point=(3, 9, 3.6), corner=(2, 9, 3.1))
    assert np.allclose(bounds(bpy.context.active_object), (2, 3.1, 3, 3.6), atol=1e-4)
    assert_shows_the_wall(bpy.context.active_object, house)
    before = census()
    with pytest.raises(RuntimeError, match="no textured wall there"):
        ops.add_window(point=(0, 4, 7.7))
    assert census() == before


def test_resizing_keeps_the_users_changes_to_the_material(enriched, house):
    obj = window(2)
    counts = {kind: len(names) for kind, names in census().items()}
    before = bounds(obj)
    obj.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.125
    select(obj)
    ops.reshape(right=0.5, top=-0.4)
    assert np.allclose(bounds(obj), before + np.array([-0.5, 0, 0, -0.4]), atol=1e-4)
    assert obj["width"] == pytest.approx(before[2] - before[0] + 0.5, abs=1e-3)
    assert obj.active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value == 0.125
    assert_shows_the_wall(obj, house)
    assert {kind: len(names) for kind, names in census().items()} == counts
    with pytest.raises(RuntimeError, match="not lie on a textured wall"):
        ops.reshape(bottom=20, top=20)


def move(obj):
    bpy.ops.transform.translate(value=(0.7, 1.5, -0.5))


def scale(obj):
    obj.scale = (-1.4, 0.6, 1)


def tilt(obj):
    obj.rotation_euler.rotate_axis("X", 0.3)


def model(obj):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.resize(value=(1.5, 1, 0.7))
    assert refit_changed_windows() == 0
    bpy.ops.object.mode_set(mode="OBJECT")


def duplicate(obj):
    bpy.ops.object.duplicate(linked=True)
    bpy.context.active_object.location.x -= 1.5


@pytest.mark.parametrize("change", [move, scale, tilt, model, duplicate])
def test_the_crop_follows_blenders_own_tools(enriched, house, change):
    select(window(2))
    change(window(2))
    assert refit_changed_windows() == 1
    bpy.context.view_layer.update()
    changed = bpy.context.active_object
    assert changed.name == (f"window_{len(house.windows)}" if change is duplicate else "window_2")
    assert np.allclose(changed.scale, 1)
    assert_shows_the_wall(changed, house)
    assert_shows_the_wall(window(2), house)
    assert len({obj["id"] for obj in windows_in_scene()}) == len(windows_in_scene())
    assert refit_changed_windows() == 0


def test_moving_the_building_changes_no_window_and_a_painted_crop_is_not_replaced(enriched):
    enriched.location.x += 5
    assert refit_changed_windows() == 0
    image = image_node(window(0)).image
    image.pixels[0] = 0.123
    window(0).location.x -= 0.3
    assert refit_changed_windows() == 1
    assert image_node(window(0)).image == image


def test_editing_a_mirrored_and_stretched_building(building):
    building.matrix_world = Matrix.LocRotScale((5, 0, 0), Euler((0, 0, 0.7)), (-1.1, 0.9, 1)) @ building.matrix_world
    ops.enrich()
    obj = window(0)
    normal = normal_of(outline_of(obj))
    width = obj["width"]
    select(obj)
    ops.reshape(right=0.3)
    ops.split(columns=1, rows=2)
    bpy.context.view_layer.update()
    for piece in bpy.context.selected_objects:
        assert normal_of(outline_of(piece)) @ normal > 0.999
        assert np.linalg.norm(np.ptp(outline_of(piece)[:, :2], axis=0)) == pytest.approx(width + 0.3, abs=1e-3)


def test_split_and_merge_undo_each_other(enriched, house):
    obj = window(1)
    before = bounds(window(1))
    select(obj)
    ops.split(columns=3, rows=2, gap=0.1)
    pieces = bpy.context.selected_objects
    assert len(pieces) == 6
    assert np.allclose([piece["width"] for piece in pieces], (before[2] - before[0] - 0.2) / 3, atol=1e-3)
    assert_shows_the_wall(pieces[-1], house)
    ops.merge()
    assert np.allclose(bounds(obj), before, atol=1e-4)
    assert len(windows_in_scene()) == len(house.windows)


def test_merge_does_not_cover_a_window_that_is_not_selected(enriched, house):
    before = bounds(window(2))
    select(window(0), window(2))
    with pytest.raises(RuntimeError, match='would cover "window_1"'):
        ops.merge()
    assert np.allclose(bounds(window(2)), before)
    select(window(0), window(1), window(2))
    ops.merge()
    assert len(windows_in_scene()) == len(house.windows) - 2


def test_align_equalise_and_repeat(enriched, house):
    select(window(0))
    ops.reshape(bottom=0.3, top=0.2, left=0.1, right=0.2)
    select(window(0), window(8), window(2))
    ops.equalise()
    ops.align()
    assert np.allclose(bounds(window(0))[[1, 3]], bounds(window(2))[[1, 3]], atol=1e-4)
    assert np.allclose(bounds(window(0))[[0, 2]], bounds(window(8))[[0, 2]], atol=1e-4)

    select(*(window(number) for number in range(4, 8)))
    ops.remove()
    select(window(3))
    ops.repeat(count=9)
    assert sorted(round(bounds(obj)[::2].mean(), 1) for obj in bpy.context.selected_objects) == pytest.approx(
        [-10.5, -7.5, -4.5, -1.5], abs=0.25
    )


def test_renumbering_closes_gaps_and_keeps_names_that_the_user_gave(enriched, house):
    order = [obj["id"] for obj in windows_in_scene()]
    window(5).name = "kitchen"
    window(1).name = "window_900"
    window(9).name = "window_1"
    bpy.data.objects.remove(window(0))
    select(enriched)
    ops.renumber()
    assert [window(n)["id"] for n in range(len(order) - 2)] == order[1:5] + order[6:]
    assert window(0).active_material.name.startswith("window_0")
    assert bpy.data.objects["kitchen"]["id"] == order[5]


def test_hand_work_survives_saving_and_a_new_run(enriched, house, tmp_path):
    select(window(0))
    ops.remove()
    ops.add_window(point=(3, 9, 3.6), corner=(2, 9, 3.1))
    select(window(1))
    ops.reshape(left=1.2, right=0.4, bottom=-1.4, top=-2.4)
    select(window(2))
    ops.keep()
    before = {obj["id"]: outline_of(obj) for obj in windows_in_scene() if obj.get("confirmed")}
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "edited.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "edited.blend"))
    ops.enrich(offset=0.05)
    assert len(windows_in_scene()) == len(house.windows)
    after = {obj["id"]: outline_of(obj) for obj in windows_in_scene()}
    assert len(before) == 3
    assert all(np.array_equal(after[key], outline) for key, outline in before.items())


def test_blenders_delete_leaves_no_data_in_the_saved_file_and_remove_all_none_at_all(enriched, tmp_path):
    select(window(3))
    bpy.ops.object.delete()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert not any("window_3" in names for names in census().values())
    select(window(4))
    ops.remove_all()
    assert not any(name.startswith("window") for names in census().values() for name in names)
    assert not any(key.startswith("_windowsmith") for key, _ in bpy.context.active_object.items())
    assert not bpy.data.texts


def test_the_slider_shows_and_hides_without_a_run(building, house):
    settings = bpy.context.scene.windowsmith
    ops.enrich(threshold=1)
    assert not windows_in_scene()
    assert len(read_history(building).near_misses) >= len(house.windows)
    settings.threshold = 0.5
    bpy.context.view_layer.update()
    assert_same_windows([outline_of(obj) for obj in windows_in_scene()], house.windows)
    kept, noted, untouched = windows_in_scene()[:3]
    for obj in (kept, noted, untouched):
        obj["score"] = 0.6
    noted["owner"] = "flat 2"
    select(kept)
    ops.keep()
    settings.threshold = 0.65
    assert [obj for obj in windows_in_scene() if not obj.visible_get()] == [untouched]
    settings.threshold = 0.5
    assert all(obj.visible_get() and not obj.hide_render for obj in windows_in_scene())
    assert noted["owner"] == "flat 2"


def test_next_doubtful_starts_with_the_least_certain(enriched):
    for number, score in ((7, 0.7), (3, 0.55), (12, 0.6)):
        window(number)["score"] = score
    seen = []
    for action in (ops.keep, None, ops.remove, None):
        ops.next_doubtful()
        seen.append(bpy.context.active_object.name)
        if action:
            assert action() == {"FINISHED"}
    assert seen == ["window_3", "window_12", "window_7", "window_12"]
    bpy.context.window_manager.windowsmith_row = bpy.data.objects.find("window_20")
    assert bpy.context.selected_objects == [window(20)]


def test_each_edit_is_one_undo_step(enriched):
    select(window(1))
    bpy.ops.ed.undo_push(message="start")
    before = census(), bounds(window(1)).tolist()
    ops.split("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert (census(), bounds(window(1)).tolist()) == before


def test_selected_faces_and_drawn_prompts_limit_the_search(building, house):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    building.data.polygons[2].select = building.data.polygons[3].select = True
    bpy.ops.object.mode_set(mode="EDIT")
    ops.enrich(where="FACES")
    assert_same_windows([outline_of(obj) for obj in windows_in_scene()], house.windows[9:13])

    width, height = image_node(building).image.size
    ops.add_prompt(image="demo_atlas.png", box=(96 / width, 1, 0, 0))
    ops.add_prompt(image="demo_atlas.png", box=(135 / width, 1 - 75 / height) * 2)
    ops.enrich(where="PROMPTS")
    assert_same_windows([outline_of(obj) for obj in windows_in_scene()], house.windows[[0, 1, 5, 9, 10, 11, 12]])


def test_corrected_walls_train_a_weights_folder(enriched, house, tmp_path):
    select(window(0))
    ops.remove()
    ops.export_labels(directory=str(tmp_path / "walls"))
    coco, via = (read_labels(tmp_path / "walls" / name) for name in ("annotations.json", "via_region_data.json"))
    assert sum(len(picture.boxes) for picture in coco) == len(house.windows) - 1
    assert all(abs(a.boxes - b.boxes).max() <= 0.51 for a, b in zip(coco, via, strict=True))
    assert np.allclose(coco[0].boxes[0, ::2], (12 - bounds(window(1))[[2, 0]]) * 14, atol=0.02)
    options = "--fine-tune", "--steps", 1, "-o", tmp_path / "weights"
    assert windowsmith("train", "prompter", "--walls", tmp_path / "walls" / "via_region_data.json", *options) == 0
    assert windowsmith("doctor", "--weights", tmp_path / "weights") == 0


def test_a_history_with_nothing_but_corners_opens_whole(enriched, house):
    stored = json.loads(enriched["_windowsmith"])
    enriched["_windowsmith"] = json.dumps({"format": 1, "windows": stored["windows"]})
    select(window(0))
    ops.reshape(top=0.1)
    ops.enrich()
    assert {obj["id"] for obj in windows_in_scene()} == set(stored["windows"])


def test_every_operator_has_a_tooltip(addon):
    assert all(len(getattr(ops, name).get_rna_type().description) > 20 for name in dir(ops))
