"""Correcting a block: drawing over wrong windows, applying that to a type, selecting, tidying and walking the walls."""

import bpy
import numpy as np
import pytest

from support.scene_helpers import census, outline_of, select, windows_in_scene
from windowsmith.core.shapes import boxes as bx
from windowsmith.scene.edit.checked import is_checked
from windowsmith.scene.edit.doubtful import count_doubtful
from windowsmith.scene.edit.walk import walk
from windowsmith.scene.importing.several import import_models
from windowsmith.scene.properties import scene_settings
from windowsmith.scene.status import status
from windowsmith.scene.windows.changes import ChangeDetector

ops = bpy.ops.windowsmith
#: The house's north wall is at this Y. Its upper row is window_0 to window_7, from the east, and its lower row follows.
NORTH = 9


def window(number):
    return bpy.data.objects[f"window_{number}"]


def box_of(obj):
    return bx.bounds(outline_of(obj)[:, [0, 2]])


def on_north_wall():
    return [obj for obj in windows_in_scene() if np.allclose(outline_of(obj)[:, 1], NORTH, atol=0.1)]


def twins_of(example, among):
    return [obj for obj in among if obj["type"] == example["type"]]


def draw(box):
    ops.add_window(point=(box[0], NORTH, box[1]), corner=(box[2], NORTH, box[3]))
    return bpy.context.active_object


def selection():
    return set(bpy.context.selected_objects)


def test_selecting_by_row_column_wall_and_type(enriched):
    expected = {
        "ROW": {window(number) for number in range(8)},
        "COLUMN": {window(1), window(9)},
        "WALL": set(on_north_wall()),
        "TYPE": set(twins_of(window(1), windows_in_scene())),
    }
    for grouping, windows in expected.items():
        select(window(1))
        ops.select_by(by=grouping)
        assert selection() == windows, grouping
        assert bpy.context.active_object == window(1)


def test_a_removal_reaches_its_type_on_the_wall_and_then_the_building_but_no_kept_window(enriched):
    example = window(1)
    number = example["type"]
    kept = next(obj for obj in twins_of(example, on_north_wall()) if obj != example)
    elsewhere = set(twins_of(example, windows_in_scene())) - set(on_north_wall())
    other_count = len(windows_in_scene()) - len(twins_of(example, windows_in_scene()))
    assert elsewhere
    select(kept)
    ops.keep()
    select(example)
    ops.remove()
    ops.apply_to_type()
    assert {obj for obj in windows_in_scene() if obj["type"] == number} == {kept, *elsewhere}
    ops.apply_to_type(scope="BUILDING")
    assert len(windows_in_scene()) == other_count + 1


def test_resizing_edge_by_edge_reaches_the_type_once(enriched):
    twins = twins_of(window(1), windows_in_scene())
    before = {obj: box_of(obj) for obj in twins_of(window(1), on_north_wall())}
    select(window(1))
    ops.reshape(top=0.4)
    ops.reshape(bottom=-0.1)
    for scope in ("WALL", "BUILDING", "BUILDING"):
        ops.apply_to_type(scope=scope)
    for obj, box in before.items():
        assert np.allclose(box_of(obj) - box, (0, -0.1, 0, 0.4), atol=0.06)
    assert np.allclose([obj["height"] for obj in twins], window(1)["height"], atol=1e-3)
    assert twins_of(window(1), windows_in_scene()) == twins


def test_a_type_becomes_doors_and_one_of_them_a_window_again(enriched):
    example = window(1)
    twins = twins_of(example, on_north_wall())
    number = example["type"]
    select(example)
    ops.set_kind()
    ops.apply_to_type()
    assert {obj for obj in windows_in_scene() if obj["kind"] == "door"} == set(twins)
    assert sorted(obj.name for obj in twins) == [f"door_{count}" for count in range(len(twins))]
    assert {obj["type"] for obj in twins} == {example["type"]} != {number}
    ops.set_kind()
    assert (example["kind"], example.name[:7], example["type"]) == ("window", "window_", number)


def test_there_is_nothing_to_apply_once_the_correction_is_undone(enriched):
    bpy.ops.ed.undo_push()
    select(window(1))
    ops.remove()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    before = census()
    with pytest.raises(RuntimeError, match="no correction to apply"):
        ops.apply_to_type()
    assert census() == before


def test_a_box_drawn_over_fragments_replaces_them_and_keeps_an_id(enriched):
    box = box_of(window(1))
    count = len(windows_in_scene())
    select(window(1))
    ops.split()
    ids = {obj["id"] for obj in selection()}
    drawn = draw(box)
    assert len(windows_in_scene()) == count
    assert drawn["id"] in ids
    assert np.allclose(box_of(drawn), box, atol=1e-3)


def test_drawing_the_middle_of_joined_windows_frees_the_others_and_numbers_their_columns(enriched):
    left, bottom, right, top = box_of(window(1))
    select(window(1))
    ops.reshape(left=-0.35, right=0.35)
    middle = (left + right) / 2
    draw((middle - 0.4, bottom, middle + 0.4, top))
    row = sorted((obj for obj in on_north_wall() if box_of(obj)[1] > bottom - 0.5), key=lambda obj: -box_of(obj)[0])
    assert [obj["column"] for obj in row] == list(range(10))
    assert row[1]["type"] == row[3]["type"] != window(9)["type"]
    assert [window(number)["column"] for number in (8, 9, 10)] == [0, 2, 4]
    # Being moved up a column is no change of the user's.
    assert not ChangeDetector(enriched).is_changed(window(10))


def test_one_drawn_window_brings_back_a_missed_ground_floor_with_its_numbers(enriched):
    example = window(8)
    # Its own type goes with its floor, so it joins that of the window above it.
    expected = {obj["column"]: (0, window(0)["type"]) for obj in twins_of(example, on_north_wall())}
    box = box_of(example)
    upper_ids = {window(number)["id"] for number in range(8)}
    select(*(obj for obj in windows_in_scene() if obj["floor"] == 0))
    ops.remove()
    draw(box)
    ops.apply_to_type()
    added = [obj for obj in on_north_wall() if obj["id"] not in upper_ids]
    assert len(on_north_wall()) == 8 + len(added)
    assert len(expected) > 1
    assert {obj["column"]: (obj["floor"], obj["type"]) for obj in added} == expected


def test_tidying_follows_a_kept_window_and_leaves_a_doubtful_one(enriched):
    lead, doubtful, *others = twins_of(window(0), [window(number) for number in range(8)])
    doubtful["score"] = 0.6
    before = box_of(doubtful)
    select(lead)
    ops.reshape(bottom=0.08, top=0.12)
    ops.tidy()
    assert others
    assert np.allclose([box_of(obj)[1::2] for obj in others], box_of(lead)[1::2], atol=2e-3)
    assert np.array_equal(box_of(doubtful), before)


def test_the_walk_shows_each_wall_once_and_ends_when_the_building_is_checked(enriched):
    select(enriched)
    walk.leave()
    normals = []
    for _ in range(5):
        ops.next_wall()
        normals.append(tuple(walk.current_stop(bpy.context).elevation.axes[2].round()))
    assert set(normals) == {(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)}
    assert normals[4] == normals[0]

    window(3)["score"] = 0.6
    ops.fit_to_walls()
    assert count_doubtful() == 1
    ops.check(go_on=True)
    assert is_checked(enriched)
    assert count_doubtful() == 0
    assert walk.current_stop(bpy.context) is None


def test_the_checked_mark_lapses_when_a_search_brings_a_new_window(enriched):
    select(enriched)
    ops.check()
    assert is_checked(enriched)
    ops.remove_all()
    assert not is_checked(enriched)
    ops.enrich()
    assert not is_checked(enriched)


def test_several_files_are_imported_and_a_bad_one_is_named(empty_scene, house, house_folder):
    names = ["house.obj", "absent.obj", "house.obj"]
    ops.import_model(directory=str(house_folder), files=[{"name": name} for name in names])
    assert len(selection()) == 2
    assert [text.split(":")[0] for _, text in status.messages] == ["Imported 2 buildings", "absent.obj"]

    steps = import_models([house_folder / "house.obj"] * 2, scene_settings(), theme="")
    while len(bpy.data.objects) == 2:
        next(steps)
    steps.close()
    assert len(bpy.data.objects) == 2
