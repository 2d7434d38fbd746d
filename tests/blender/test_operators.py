"""What the operators promise beyond their edits: no stacked windows, no lost children, and no overwritten files."""

import itertools
import subprocess
import sys

import bpy
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.scene_helpers import census, outline_of, select, windows_in_scene
from windowsmith.core.formats.labels import read_labels
from windowsmith.core.shapes import boxes as bx

ops = bpy.ops.windowsmith
#: The house's north wall is at this Y. Its upper row is window_0 to window_7, from the east.
NORTH = 9


def window(number):
    return bpy.data.objects[f"window_{number}"]


def largest_overlap_on_north_wall():
    """Returns the largest share of a window that another one covers."""
    outlines = [outline_of(obj) for obj in windows_in_scene()]
    boxes = [bx.bounds(outline[:, [0, 2]]) for outline in outlines if np.allclose(outline[:, 1], NORTH, atol=0.1)]
    return max(bx.overlap(a, b) / min(bx.areas(a), bx.areas(b)) for a, b in itertools.combinations(boxes, 2))


def files_in(folder):
    """Returns the content of each file at any depth, without the hidden records."""
    paths = [path for path in folder.rglob("*") if path.is_file() and ".windowsmith" not in str(path)]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_repeating_two_windows_of_a_row_fills_each_place_once(enriched):
    select(*(window(number) for number in range(3, 8)))
    ops.remove()
    # Their copies meet 0.2 m apart.
    select(window(2))
    ops.reshape(left=0.2, right=0.2)
    select(window(0), window(2))
    ops.repeat(count=9, spacing=3)
    assert len(bpy.context.selected_objects) == 5
    assert largest_overlap_on_north_wall() == 0


def test_repeat_refuses_a_spacing_at_which_the_copies_would_overlap(enriched):
    select(window(0))
    before = census()
    with pytest.raises(RuntimeError, match=r"would overlap; choose a spacing of 1\.\d\d m or more"):
        ops.repeat(count=20, spacing=0.5)
    assert census() == before


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    numbers=st.sets(st.integers(0, 7), min_size=1, max_size=3),
    count=st.sampled_from([-12, 12]),
    spacing=st.one_of(st.just(0), st.floats(2.2, 5)),
)
def test_no_repeat_stacks_windows(enriched, enriched_file, numbers, count, spacing):
    bpy.ops.wm.open_mainfile(filepath=str(enriched_file))
    select(*(window(number) for number in range(8) if number not in numbers))
    ops.remove()
    for direction in (count, -count):
        select(*(window(number) for number in numbers))
        try:
            ops.repeat(count=direction, spacing=spacing)
        except RuntimeError as refusal:
            assert "cover a window or leave the wall" in str(refusal)
    assert largest_overlap_on_north_wall() < 0.01


def test_repeat_gives_each_copy_the_kind_of_its_own_original(enriched):
    select(window(7), window(15))
    ops.remove()
    window(6)["kind"] = "door"
    select(window(6), window(14))
    ops.repeat(count=1, spacing=3)
    from_the_top = sorted(bpy.context.selected_objects, key=lambda obj: -outline_of(obj)[:, 2].mean())
    assert [obj["kind"] for obj in from_the_top] == ["door", "window"]


def test_merge_leaves_the_children_of_a_removed_window_in_place(enriched):
    shutter = bpy.data.objects.new("Shutter", None)
    bpy.context.scene.collection.objects.link(shutter)
    shutter.parent = window(1)
    shutter.location = (0.5, 0.2, 0.1)
    bpy.context.view_layer.update()
    before = np.array(shutter.matrix_world)
    select(window(1), window(0))
    ops.merge()
    bpy.context.view_layer.update()
    assert np.allclose(shutter.matrix_world, before, atol=1e-5)
    assert shutter.parent == window(0)


def test_an_export_replaces_the_named_file_but_not_a_repainted_texture(enriched, tmp_path):
    ops.export_unity(filepath=str(tmp_path / "house.fbx"))
    texture = next((tmp_path / "Textures").iterdir())
    texture.write_bytes(b"repainted")
    (tmp_path / "house.fbx").write_bytes(b"old")
    ops.export_unity(filepath=str(tmp_path / "house.fbx"))
    assert (tmp_path / "house.fbx").read_bytes().startswith(b"Kaydara FBX")
    assert texture.read_bytes() == b"repainted"


@pytest.mark.parametrize(
    ("export", "given_name", "users_file", "written"),
    [
        ("export_unity", "house", "house.fbx", "house-new.fbx"),
        ("export_unity", "house.obj", "house.fbx", "house-new.fbx"),
        ("export_city", "house.json", "house.city.json", "house-new.city.json"),
    ],
)
def test_an_export_keeps_a_file_that_was_not_named(enriched, tmp_path, export, given_name, users_file, written):
    (tmp_path / users_file).write_bytes(b"mine")
    getattr(ops, export)(filepath=str(tmp_path / given_name))
    assert (tmp_path / users_file).read_bytes() == b"mine"
    assert (tmp_path / written).stat().st_size > 1000


def test_training_data_never_replaces_corrected_labels_or_their_pictures(enriched, house, tmp_path):
    select(enriched)
    ops.export_labels(directory=str(tmp_path))
    (tmp_path / "annotations.json").write_text("corrected")
    before = files_in(tmp_path)
    ops.export_labels(directory=str(tmp_path))
    assert before.items() <= files_in(tmp_path).items()
    pictures = read_labels(tmp_path / "walls" / "annotations.json")
    assert sum(len(picture.boxes) for picture in pictures) == len(house.windows)
    assert all(picture.path.parent.is_relative_to(tmp_path / "walls") for picture in pictures)


def test_captured_views_never_replace_a_picture(enriched, tmp_path):
    select(enriched)
    ops.capture_views(directory=str(tmp_path), width=64)
    names = set(files_in(tmp_path))
    for name in names:
        (tmp_path / name).write_bytes(b"mine")
    ops.capture_views(directory=str(tmp_path), width=64)
    after = files_in(tmp_path)
    assert {after[name] for name in names} == {b"mine"}
    assert set(after) - names == {f"views/{name}" for name in names}


def test_saving_a_survey_keeps_the_users_own_table(enriched, tmp_path):
    (tmp_path / "facades.csv").write_text("mine")
    select(enriched)
    ops.save_survey(directory=str(tmp_path))
    assert (tmp_path / "facades.csv").read_text() == "mine"
    assert "Apartments" in (tmp_path / "facades-new.csv").read_text("utf-8")


def test_the_default_cube_does_not_block_a_city_export(enriched, tmp_path):
    ops.export_city(filepath=str(tmp_path / "first.gml"))
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    assert "Cube" in bpy.data.objects
    ops.import_model(filepath=str(tmp_path / "first.gml"))
    ops.export_city(filepath=str(tmp_path / "second.gml"))
    written = (tmp_path / "second.gml").read_text("utf-8")
    assert written.count("<bldg:Building ") == 1
    assert "Cube" not in written


def test_enabling_the_add_on_does_not_load_its_long_jobs():
    code = "import os, sys, bpy, windowsmith; windowsmith.register(); print(*sys.modules, flush=True); os._exit(0)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "windowsmith.operators.exporting" in loaded
    long_jobs = ("scene.find_windows", "scene.export.files", "scene.importing.models", "scene.survey", "core.pipelines")
    assert not {f"windowsmith.{name}" for name in long_jobs} & set(loaded)
