"""A search of our own export does not bring back the windows that the user had removed."""

import bpy
import numpy as np
import pytest

from support.known_windows import use_known_windows
from support.scene_helpers import outline_of, select
from windowsmith import api
from windowsmith.core.settings import ExportSettings
from windowsmith.core.shapes.outlines import transformed
from windowsmith.core.shapes.same_window import best_matches
from windowsmith.scene.export.files import export_meshes
from windowsmith.scene.importing.models import open_model
from windowsmith.scene.read.coordinates import world_matrix
from windowsmith.scene.windows.carried import REMOVED_PLACES
from windowsmith.scene.windows.history import read_history
from windowsmith.scene.windows.repair import repair_scene


@pytest.fixture
def windows(building, house, monkeypatch):
    use_known_windows(monkeypatch, house)
    building.location = (50, 3, 0)
    building.rotation_euler.z = 0.4
    return api.find_windows([building], crops="atlas")


def exported_and_opened(building, folder, kind, settings):
    repair_scene()
    export_meshes([building], folder, "house", [kind], settings, np.zeros(3))
    [imported] = open_model(folder / f"house.{kind}").objects
    return imported


@pytest.mark.parametrize("kind", ["fbx", "glb", "obj"])
def test_removed_and_moved_windows_stay_so_when_an_export_is_searched(building, windows, tmp_path, kind):
    vacated = [outline_of(window) for window in windows[:2]]
    count = len(windows)
    bpy.data.objects.remove(windows[0])
    select(windows[1])
    bpy.ops.windowsmith.reshape(bottom=1.5, top=0.3)

    # The second export has only what the first one carried.
    for _ in range(2):
        building = exported_and_opened(building, tmp_path, kind, ExportSettings())
    assert REMOVED_PLACES not in building
    places = [transformed(world_matrix(building), place) for place in read_history(building).vacated_places()]
    assert np.allclose(np.array(places)[best_matches(vacated, places)], vacated, atol=5e-3)
    assert len(api.find_windows([building])) == count - 1


def test_an_exported_building_whose_windows_were_all_removed_stays_blind(building, windows, tmp_path):
    select(*windows)
    bpy.ops.windowsmith.remove()
    assert api.find_windows([exported_and_opened(building, tmp_path, "glb", ExportSettings())]) == []


@pytest.mark.parametrize("text", ["", "[1]", '{"format": 1, "size": [1, 1, 1], "places": [[1, 2]]}', 7])
def test_a_damaged_list_of_removed_places_is_passed_over(building, text):
    building[REMOVED_PLACES] = text
    repair_scene()
    assert building[REMOVED_PLACES] == text
    assert not read_history(building).removed
