"""A city export gives each imported building its own windows, whatever was done to it in Blender."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.city_checks import assert_real_openings, read_written
from support.city_models import PLACE, WallPicture, box_house, write_city
from support.known_windows import use_known_windows
from support.scene_helpers import select, windows_in_scene
from windowsmith.scene.windows.ownership import is_building

NAMES = ("west", "east")


@pytest.fixture
def windows_each(empty_scene, house, tmp_path, monkeypatch):
    """Imports two houses and finds their windows. Returns how many each has."""
    use_known_windows(monkeypatch, house)
    picture = WallPicture.of_generated(house)
    picture.copy_to(tmp_path)
    houses = [
        box_house(picture, name, corner=PLACE + np.array([60 * number, 0, 0])) for number, name in enumerate(NAMES)
    ]
    bpy.ops.windowsmith.import_model(filepath=str(write_city(tmp_path / "city.gml", houses)))
    select(*buildings())
    bpy.ops.windowsmith.enrich()
    assert len(windows_in_scene()) == 2 * len(houses[0].windows)
    return len(houses[0].windows)


def buildings():
    return [obj for obj in bpy.context.scene.objects if is_building(obj)]


def assert_exports(folder, windows_each):
    bpy.ops.windowsmith.export_city(filepath=str(folder / "lod3.gml"))
    written = read_written(folder / "lod3.gml")
    assert [(len(written[name].windows()), written[name].unsearched_walls) for name in NAMES] == [(windows_each, 0)] * 2
    assert_real_openings(folder / "lod3.gml")


def join_all(_):
    select(*buildings())
    bpy.ops.object.join()


def append_to_a_new_file(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "city.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(folder / "city.blend")) as (source, target):
        target.objects = source.objects
    for obj in target.objects:
        bpy.context.collection.objects.link(obj)


def separate_faces(_):
    select(*buildings())
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.edge_split()
    bpy.ops.mesh.separate(type="LOOSE")
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize(
    "steps",
    [
        (append_to_a_new_file, join_all),
        (join_all, append_to_a_new_file),
        (separate_faces,),
        (separate_faces, join_all),
    ],
    ids=lambda steps: ", ".join(step.__name__ for step in steps),
)
def test_each_building_keeps_its_windows(windows_each, tmp_path, steps):
    for step in steps:
        step(tmp_path)
    assert_exports(tmp_path, windows_each)


def test_a_building_whose_walls_cannot_be_read_gets_no_count_of_0(empty_scene, house, tmp_path, monkeypatch):
    use_known_windows(monkeypatch, house)
    picture = WallPicture.of_generated(house)
    picture.copy_to(tmp_path)
    houses = [box_house(picture)]
    faults = {"lost": {"image": "lost.png"}, "bare": {"uvs": None}}
    for number, (name, fault) in enumerate(faults.items(), start=1):
        whole = box_house(picture, name, corner=PLACE + np.array([60 * number, 0, 0]))
        houses.append(replace(whole, faces=[replace(face, **fault) for face in whole.faces]))
    bpy.ops.windowsmith.import_model(filepath=str(write_city(tmp_path / "city.gml", houses)))
    select(*buildings())
    bpy.ops.windowsmith.enrich()
    bpy.ops.windowsmith.export_city(filepath=str(tmp_path / "lod3.gml"))

    written = read_written(tmp_path / "lod3.gml")
    assert written["house"].attributes["windowsmith_window_count"] == str(len(houses[0].windows))
    assert [(written[name].faces[3], written[name].attributes) for name in faults] == [([], {})] * 2
