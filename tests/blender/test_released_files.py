"""Files with corrections from earlier releases open whole. released_files/write.py says what each holds."""

from pathlib import Path

import bpy
import numpy as np
import pytest

from support.known_windows import use_known_windows
from support.scene_helpers import image_node, reported_windows, select, windows_in_scene
from windowsmith import api
from windowsmith.scene.edit.handlers import fit_to_walls, refit_changed_windows
from windowsmith.scene.windows.searched import is_wholly_searched
from windowsmith.training.synthetic.demo_building import generate_building

FOLDER = Path(__file__).parent / "released_files"
CHANGED_WITH_BLENDERS_TOOLS = {f"window_{number}" for number in range(1, 8)}
CHANGED = {
    "0.1.0": CHANGED_WITH_BLENDERS_TOOLS,
    "0.2.0": CHANGED_WITH_BLENDERS_TOOLS | {"window_8", "window_9", "window_11", "skylight"},
}


def outlines(building):
    return {window.name: np.array(window.outline) for window in reported_windows(building)}


@pytest.mark.parametrize("release", CHANGED)
def test_corrections_survive_opening_apply_transform_and_new_runs(addon, release, tmp_path, monkeypatch):
    if release == "0.2.0" and bpy.app.version < (4, 5):
        pytest.skip("Blender before 4.5 cannot read a file that Blender 5 wrote")
    house = generate_building(tmp_path, seed=1, storeys=1)
    use_known_windows(monkeypatch, house)
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / f"house_{release}.blend"))
    building = bpy.data.objects["Apartments"]
    ids = {window.name: window["id"] for window in windows_in_scene()}
    before = outlines(building)
    assert is_wholly_searched(building)
    assert CHANGED[release] <= before.keys()

    select(building)
    bpy.ops.object.transform_apply()
    api.find_windows([building], offset=0.02)
    assert {window.name: window["id"] for window in windows_in_scene()} == ids
    assert {window.name for window in windows_in_scene() if window["offset"] != 0.02} == CHANGED[release]
    after = outlines(building)
    assert all(np.allclose(after[name], before[name], atol=1e-3) for name in CHANGED[release])

    assert {window.name for window in api.find_windows([building], threshold=1)} == CHANGED[release]


@pytest.mark.parametrize("joins", [False, True])
def test_a_window_that_was_moved_in_an_old_file_is_not_refitted_when_copied_and_joined(addon, joins):
    bpy.ops.wm.open_mainfile(filepath=str(FOLDER / "house_0.1.0.blend"))
    building = bpy.data.objects["Apartments"]
    # That release left it alone. In this one, a window that is moved is laid on its wall with a new crop.
    crop = image_node(bpy.data.objects["window_1"]).image
    select(*building.children, building)
    bpy.ops.object.duplicate()
    copy = bpy.context.active_object
    copy.location.x += 100
    if joins:
        select(building, copy)
        bpy.ops.object.join()

    assert refit_changed_windows() == 0
    assert image_node(bpy.data.objects["window_1"]).image == crop
    assert fit_to_walls([copy]) == (2 if joins else 1)
