"""Survey Facades, Save Survey, Capture Views and Export Training Data."""

import json
import math

import bpy
import pytest

from support.helpers import windowsmith
from support.scene_helpers import select, windows_in_scene
from support.survey_helpers import query, rows, write_shed
from windowsmith.core.formats.labels import read_labels


def save_survey(folder):
    assert bpy.ops.windowsmith.save_survey(directory=str(folder)) == {"FINISHED"}


def save_file(path):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


def test_the_panel_counts_corrections_and_replaces_the_buildings_rows(enriched, tmp_path):
    save_survey(tmp_path)
    select(*windows_in_scene()[:16])
    bpy.ops.windowsmith.remove()
    for x in (0, 3):
        bpy.ops.windowsmith.add_window(point=(x, 9, 3), corner=(x + 2, 9, 4))
    save_survey(tmp_path)
    north, *others = rows(tmp_path)
    assert (len(others), north["window_count"], north["window_ratio"]) == (5, "2", f"{4 / 184.8:.4f}")
    assert query(tmp_path, "SELECT count(*) FROM windows") == [(37,)]
    assert windowsmith("survey", save_file(tmp_path / "corrected.blend"), "-o", tmp_path / "command") == 0
    assert rows(tmp_path / "command")[0]["window_ratio"] == north["window_ratio"]


def new_file_with_shed(folder, length):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.obj_import(filepath=str(write_shed(folder / "shed.obj", length)))


def wall_areas(folder):
    return query(folder, "SELECT input, wall_area_m2 FROM buildings ORDER BY wall_area_m2")


def test_two_unsaved_files_keep_their_own_rows(addon, tmp_path):
    for length in (5, 10):
        new_file_with_shed(tmp_path, length)
        save_survey(tmp_path)
        save_survey(tmp_path)
    assert wall_areas(tmp_path) == [("untitled.blend", 80), ("untitled.blend (2)", 120)]


def test_two_files_of_one_name_keep_their_own_rows(addon, tmp_path):
    for side, length in (("north", 5), ("south", 10)):
        new_file_with_shed(tmp_path, length)
        save_file(tmp_path / side / "tile.blend")
        save_survey(tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "north" / "tile.blend"))
    save_survey(tmp_path)
    assert wall_areas(tmp_path) == [("tile.blend", 80), ("south/tile.blend", 120)]


@pytest.mark.parametrize("by_command", [False, True])
def test_a_file_counts_once_before_and_after_it_is_saved(addon, models, tmp_path, by_command):
    new_file_with_shed(tmp_path, 5)
    save_survey(tmp_path)
    path = save_file(tmp_path / "shed.blend")
    if by_command:
        assert windowsmith("survey", path, "-o", tmp_path) == 0
    else:
        bpy.ops.wm.open_mainfile(filepath=str(path))
        save_survey(tmp_path)
    assert wall_areas(tmp_path) == [("shed.blend", 80)]


def test_saving_one_building_leaves_the_files_others_and_a_changed_table(addon, tmp_path):
    new_file_with_shed(tmp_path, 5)
    save_survey(tmp_path)
    (tmp_path / "facades.csv").write_text("checked by hand")
    bpy.ops.wm.obj_import(filepath=str(write_shed(tmp_path / "shed.obj", 10)))
    save_survey(tmp_path)
    assert wall_areas(tmp_path) == [("untitled.blend", 80), ("untitled.blend", 120)]
    assert (tmp_path / "facades.csv").read_text() == "checked by hand"
    assert len(rows(tmp_path, "facades-new.csv")) == 8


def test_a_renamed_building_counts_once_and_a_copy_keeps_its_own_rows(addon, tmp_path):
    new_file_with_shed(tmp_path, 5)
    shed = bpy.context.active_object
    save_survey(tmp_path)
    shed["building_id"] = "DE_17"
    save_survey(tmp_path)
    assert query(tmp_path, "SELECT building FROM buildings") == [("DE_17",)]
    bpy.ops.object.duplicate()
    save_survey(tmp_path)
    assert query(tmp_path, "SELECT building FROM buildings ORDER BY 1") == [("DE_17",), ("Shed.001",)]


def test_a_building_that_was_never_searched_is_not_called_blind(building, tmp_path):
    ops = bpy.ops.windowsmith
    folder = str(tmp_path / "out")
    for operator, options in (
        (ops.survey, {}),
        (ops.save_survey, {"directory": folder}),
        (ops.export_labels, {"directory": folder}),
        (ops.capture_views, {"directory": folder, "labels": True, "width": 64}),
    ):
        with pytest.raises(RuntimeError, match="click Find Windows first"):
            operator(**options)
    assert not list(tmp_path.glob("out/[!.]*"))


def test_walls_that_find_on_selected_faces_left_out_are_not_called_blind(building, tmp_path):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    for face in building.data.polygons:
        face.select = (building.matrix_world @ face.center).y > 8.99
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.windowsmith.enrich(where="FACES")
    select(building)

    save_survey(tmp_path)
    assert [row["has_windows"] for row in rows(tmp_path)] == ["true", "", "", "", "", ""]
    assert [row["status"] for row in rows(tmp_path)].count("not_searched") == 5
    assert len(rows(tmp_path, "buildings.csv")) == 1
    assert query(tmp_path, "SELECT window_count, measured_area_m2 FROM buildings") == [(16, 184.8)]
    bpy.ops.windowsmith.export_labels(directory=str(tmp_path / "walls"))
    assert [len(wall.boxes) for wall in read_labels(tmp_path / "walls" / "annotations.json")] == [16]

    # The command searches the other walls, and keeps the correction on this one.
    select(windows_in_scene()[0])
    bpy.ops.windowsmith.remove()
    assert windowsmith("survey", save_file(tmp_path / "north.blend"), "-o", tmp_path) == 0
    assert [int(row["window_count"]) for row in rows(tmp_path)] == [15, 4, 6, 9, 6, 10]


def test_a_copy_without_its_windows_is_not_called_blind(enriched, tmp_path):
    select(enriched)
    bpy.ops.object.duplicate()
    copy = bpy.context.selected_objects[0]
    copy.location.x += 100
    select(enriched, copy)
    save_survey(tmp_path)
    counts = "SELECT building, window_count FROM buildings ORDER BY 1"
    assert query(tmp_path, counts) == [("Apartments", 51), ("Apartments.001", None)]


def test_windows_that_are_grouped_under_an_empty_count(enriched, tmp_path):
    group = bpy.data.objects.new("Group", None)
    bpy.context.scene.collection.objects.link(group)
    select(*windows_in_scene(), group)
    bpy.context.view_layer.objects.active = group
    bpy.ops.object.parent_set(keep_transform=True)
    select(enriched)
    save_survey(tmp_path)
    assert query(tmp_path, "SELECT window_count FROM buildings") == [(51,)]


def test_corrected_training_data_is_kept(enriched, tmp_path):
    bpy.ops.windowsmith.export_labels(directory=str(tmp_path))
    (tmp_path / "annotations.json").write_text("corrected")
    bpy.ops.windowsmith.export_labels(directory=str(tmp_path))
    assert (tmp_path / "annotations.json").read_text() == "corrected"
    pictures = read_labels(tmp_path / "walls" / "annotations.json")
    assert [picture.path.parent.name for picture in pictures] == ["walls"] * 6
    assert pictures[0].texel_m == pytest.approx(1 / 32, rel=0.01)


def test_a_wall_that_the_user_marks_has_no_figures_and_teaches_nothing(enriched, tmp_path):
    north = {"point": (0, 9, 3), "towards": (0, 1, 0)}
    select(enriched)
    bpy.ops.windowsmith.mark_unreadable(**north)
    enriched.rotation_euler.z += math.pi / 2
    bpy.ops.object.transform_apply()
    save_survey(tmp_path)
    unmeasured = [(row["azimuth"], row["area_m2"], row["status"]) for row in rows(tmp_path) if not row["window_ratio"]]
    assert unmeasured == [("270.0", "184.8", "unreadable")]
    assert query(tmp_path, "SELECT window_count, measured_area_m2 FROM buildings") == [(35, 431.2)]

    bpy.ops.windowsmith.export_labels(directory=str(tmp_path))
    assert len(list(tmp_path.glob("*.png"))) == 5
    bpy.ops.windowsmith.export_city(filepath=str(tmp_path / "house.city.json"))
    [building] = json.loads((tmp_path / "house.city.json").read_bytes())["CityObjects"].values()
    figures = {name.removeprefix("windowsmith_"): value for name, value in building["attributes"].items()}
    assert figures["visible_share"] == 0.7
    assert figures["glass_area_m2"] == pytest.approx(figures["window_ratio"] * 431.2, abs=0.1)
    assert figures["estimated_glass_m2"] == pytest.approx(figures["window_ratio"] * 184.8, abs=0.1)

    select(enriched)
    bpy.ops.windowsmith.mark_unreadable(point=(-9, 5, 1), towards=(-1, 0, 0))
    save_survey(tmp_path)
    assert {row["status"] for row in rows(tmp_path)} == {"measured"}
    with pytest.raises(RuntimeError, match="has no wall there"):
        bpy.ops.windowsmith.mark_unreadable(point=(50, 50, 0), towards=(0, 1, 0))
