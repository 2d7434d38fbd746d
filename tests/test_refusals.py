"""Bad input and faults get one sentence and change nothing."""

import importlib.util
import shutil
import tempfile
from pathlib import Path

import bpy
import psutil
import pytest
from helpers import census

from windowsmith import api
from windowsmith.core.settings import Settings
from windowsmith.scene import engine
from windowsmith.scene.enriching import enrich, to_the_end


def image_node(building):
    return next(node for node in building.active_material.node_tree.nodes if node.type == "TEX_IMAGE")


def no_mesh(building, folder):
    bpy.data.objects.remove(building)
    bpy.ops.object.empty_add()


def no_uvs(building, folder):
    building.data.uv_layers.remove(building.data.uv_layers[0])


def no_texture(building, folder):
    building.data.materials.clear()


def missing_image(building, folder):
    image_node(building).image.filepath = str(folder / "gone.png")


def damaged_image(building, folder):
    (folder / "cut.png").write_bytes(Path(image_node(building).image.filepath).read_bytes()[:500])
    image_node(building).image.filepath = str(folder / "cut.png")


def in_millimetres(building, folder):
    building.scale = (1000,) * 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (no_mesh, "No mesh is selected; select"),
        (no_uvs, "has no UV map; import"),
        (no_texture, "has no texture; give"),
        (missing_image, '"gone.png" is missing .*; restore'),
        (damaged_image, "cannot be read; save"),
        (in_millimetres, "under one texel a metre .*; check its scale"),
    ],
)
def test_bad_input(building, tmp_path, spoil, message):
    spoil(building, tmp_path)
    before = census()
    with pytest.raises(RuntimeError, match=message) as refusal:
        bpy.ops.windowsmith.enrich()
    assert len(str(refusal.value).strip().splitlines()) == 1
    assert census() == before


def test_no_engine_points_to_install_engine(building, tmp_path, monkeypatch):
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path))
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(RuntimeError, match="engine is not installed; click Install Engine"):
        bpy.ops.windowsmith.enrich()


def test_a_missing_model_points_to_install_engine(building, tmp_path, monkeypatch):
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path))
    with pytest.raises(RuntimeError, match="click Install Engine"):
        bpy.ops.windowsmith.enrich()


def test_install_engine_respects_working_offline(empty_scene, tmp_path, monkeypatch):
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path))
    assert not bpy.app.online_access
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.windowsmith.install_engine()
    assert not list(tmp_path.iterdir())


def run_until(building, step):
    steps = enrich([building], Settings())
    while not next(steps)[1].startswith(step):
        pass
    return steps


@pytest.mark.parametrize("step", ["Reading", "Wall", "Making windows"])
def test_stopping_leaves_nothing_behind(building, tmp_path, monkeypatch, step):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = census()
    steps = run_until(building, step)
    for _ in range(10 * (step == "Making windows")):
        next(steps)
    assert list(tmp_path.iterdir())
    steps.close()
    assert census() == before
    assert not list(tmp_path.iterdir())
    assert step != "Wall" or not psutil.Process().children()


def test_a_killed_worker_is_reported_and_the_next_try_works(building, house):
    before = census()
    steps = run_until(building, "Wall")
    engine.worker("tiny").process.kill()
    with pytest.raises(api.WindowsmithError, match="stopped unexpectedly"):
        to_the_end(steps)
    assert census() == before
    assert len(api.find_windows([building])) == len(house.windows)


def test_a_building_deleted_during_the_run(building):
    steps = run_until(building, "Wall")
    bpy.data.objects.remove(building)
    before = census()
    with pytest.raises(api.WindowsmithError, match="deleted during the run"):
        to_the_end(steps)
    assert census() == before


def test_a_building_moved_during_the_run_takes_its_windows_along(building):
    steps = run_until(building, "Wall")
    building.location.y += 100
    windows = to_the_end(steps).windows[building]
    assert windows[0].matrix_world.translation.y == pytest.approx(109.005, abs=1e-3)


def test_one_missing_image_costs_only_its_wall(building, house, tmp_path):
    other = building.active_material.copy()
    node = next(node for node in other.node_tree.nodes if node.type == "TEX_IMAGE")
    node.image = bpy.data.images.load(str(shutil.copy(node.image.filepath, tmp_path / "front.png")))
    (tmp_path / "front.png").unlink()
    building.data.materials.append(other)
    building.data.polygons[0].material_index = building.data.polygons[1].material_index = 1
    outcome = to_the_end(enrich([building], Settings()))
    assert len(outcome.windows[building]) == len(house.windows) - 9
    assert '"front.png" is missing' in outcome.warnings[0]
