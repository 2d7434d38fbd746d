"""Corrections last through old files and modifiers, and a window that cannot be written is named."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from support.city_checks import assert_real_openings
from support.known_windows import use_known_windows
from support.scene_helpers import outline_of, reported_windows, select, windows_in_scene
from windowsmith import api
from windowsmith.core.settings import Settings
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene.edit.handlers import refit_changed_windows
from windowsmith.scene.export.city import export_city_model
from windowsmith.scene.status import status
from windowsmith.scene.windows.history import read_history
from windowsmith.scene.windows.searched import is_searched, is_wholly_searched

RELEASED = Path(__file__).parent / "released_files"


@pytest.fixture
def windows(building, house, monkeypatch):
    use_known_windows(monkeypatch, house)
    building.location = (50, 3, 0)
    building.rotation_euler.z = 0.4
    return api.find_windows([building], crops="atlas")


def places_by_id():
    bpy.context.view_layer.update()
    return {window["id"]: outline_of(window) for window in windows_in_scene() if not window.hide_viewport}


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_building_from_an_old_file_that_is_appended_and_joined_at_once(addon, release):
    if release == "0.2.0" and bpy.app.version < (4, 5):
        pytest.skip("Blender before 4.5 cannot read a file that Blender 5 wrote")
    path = str(RELEASED / f"house_{release}.blend")
    bpy.ops.wm.open_mainfile(filepath=path)
    expected = places_by_id()
    count = len(reported_windows(bpy.data.objects["Apartments"]))
    removed = read_history(bpy.data.objects["Apartments"]).removed
    assert removed

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.mesh.primitive_cube_add(location=(0, -40, 0))
    host = bpy.context.active_object
    host.data.materials.append(bpy.data.materials.new("Plain"))
    with bpy.data.libraries.load(path) as (source, target):
        target.objects = source.objects
    for obj in target.objects:
        bpy.context.collection.objects.link(obj)
    select(bpy.data.objects["Apartments"], host)
    bpy.ops.object.join()

    assert len(reported_windows(host)) == count
    places = places_by_id()
    assert all(np.allclose(places[key], expected[key], atol=1e-3) for key in expected)
    assert read_history(host).removed == removed
    assert is_searched(host)


def test_a_modifier_that_only_thickens_the_walls_leaves_them_searched(building, windows):
    building.modifiers.new("Thickness", "SOLIDIFY").thickness = 0.4
    assert is_wholly_searched(building)

    building.modifiers.new("Terrace", "ARRAY").relative_offset_displace = (2, 0, 0)
    assert not is_searched(building)
    building.modifiers["Thickness"].show_viewport = False
    api.find_windows([building])
    building.modifiers["Thickness"].show_viewport = True
    assert is_wholly_searched(building)


@pytest.mark.parametrize("shift", [(0, 0, 30), (0, -40, 0)])
def test_a_window_on_no_wall_is_named_and_left_out_of_a_city_export(building, windows, tmp_path, shift):
    select(windows[0])
    bpy.ops.transform.translate(value=shift)
    assert refit_changed_windows() == 0
    assert f'"{windows[0].name}"' in status.messages[0].text

    written = run_blocking(export_city_model([building], Settings(), tmp_path, "house", ["citygml"]))
    assert sum(f'"{windows[0].name}"' in warning for warning in written.warnings) == 1
    assert len(assert_real_openings(tmp_path / "house.gml")) == len(windows) - 1
    assert written.opening_counts == {"window": len(windows) - 1}


def test_a_city_export_counts_doors_apart(building, windows, tmp_path):
    select(windows[0])
    bpy.ops.windowsmith.set_kind(kind="DOOR")
    select(building)
    bpy.ops.windowsmith.export_city(filepath=str(tmp_path / "house.gml"))
    assert status.messages[0].text == f"Wrote {len(windows) - 1} windows and 1 door to house.gml"
