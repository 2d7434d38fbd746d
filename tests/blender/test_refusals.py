"""Bad input and faults get one sentence and change nothing."""

import errno
import importlib.util
import json
import os
import shutil
import struct
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
import zlib
from contextlib import suppress
from pathlib import Path
from unittest import mock

import bpy
import psutil
import pytest
from mathutils import Matrix

import windowsmith
from support.helpers import assert_same_windows
from support.scene_helpers import census, image_node, outline_of, select, windows_in_scene
from windowsmith import api
from windowsmith.cli.main import main
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene import engine
from windowsmith.scene.find_windows import enrich
from windowsmith.scene.status import status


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


def stretched_uvs(building, folder):
    for corner in building.data.uv_layers[0].uv:
        corner.vector /= 100


def rounded(building, folder):
    building.data.transform(Matrix.Translation((458_900.12, 0, -5_438_785.37)))


def repeated_without_end(building, folder):
    for corner in building.data.uv_layers[0].uv:
        corner.vector *= 1e5


def huge_image(building, folder):
    data = bytearray(Path(image_node(building).image.filepath).read_bytes())
    data[16:24] = struct.pack(">II", 100_000, 100_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (folder / "huge.png").write_bytes(data)
    image_node(building).image.filepath = str(folder / "huge.png")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (no_mesh, "No mesh is selected; select"),
        (no_uvs, "has no UV map; import"),
        (no_texture, "has no texture; give"),
        (missing_image, '"gone.png" is missing .*; restore'),
        (damaged_image, "cannot be read; save"),
        (stretched_uvs, "under one texel a metre .*; check its scale"),
        (rounded, r"rounded to 0.50 m; import .* Building Model"),
        (repeated_without_end, "repeats an image over 1,000,000 times"),
        (huge_image, "100,000 x 100,000 pixels; reduce"),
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


#: The engine has the search. Which of its own steps Blender gets to see is a matter of timing.
WAITING = "Waiting"


def run_until(building, step):
    steps = enrich([building], Settings(up="z"))
    for _, name, is_idle in steps:
        if (WAITING if is_idle else name).startswith(step):
            return steps
    raise AssertionError(f"the run ended before {step}")


@pytest.mark.parametrize("step", ["Reading", WAITING, "Making windows"])
def test_stopping_leaves_nothing_behind(building, tmp_path, monkeypatch, step):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = census()
    steps = run_until(building, step)
    for _ in range(10 * (step == "Making windows")):
        next(steps)
    assert step == "Reading" or list(tmp_path.iterdir())
    steps.close()
    assert census() == before
    assert not list(tmp_path.iterdir())
    assert step != WAITING or not psutil.Process().children()


def test_a_killed_worker_is_reported_and_the_next_try_works(building, house):
    before = census()
    steps = run_until(building, WAITING)
    engine.worker().process.kill()
    with pytest.raises(api.WindowsmithError, match="stopped unexpectedly"):
        run_blocking(steps)
    assert census() == before
    assert len(api.find_windows([building])) == len(house.windows)


def test_a_building_deleted_during_the_run(building):
    steps = run_until(building, WAITING)
    bpy.data.objects.remove(building)
    before = census()
    with pytest.raises(api.WindowsmithError, match="deleted during the run"):
        run_blocking(steps)
    assert census() == before


def test_a_building_moved_during_the_run_takes_its_windows_along(building):
    steps = run_until(building, WAITING)
    building.location.y += 100
    windows = run_blocking(steps).windows[building]
    assert windows[0].matrix_world.translation.y == pytest.approx(109.005, abs=1e-3)


def test_one_missing_image_costs_only_its_wall(building, house, tmp_path):
    other = building.active_material.copy()
    node = next(node for node in other.node_tree.nodes if node.type == "TEX_IMAGE")
    node.image = bpy.data.images.load(str(shutil.copy(node.image.filepath, tmp_path / "front.png")))
    (tmp_path / "front.png").unlink()
    building.data.materials.append(other)
    building.data.polygons[0].material_index = building.data.polygons[1].material_index = 1
    outcome = run_blocking(enrich([building], Settings()))
    assert len(outcome.windows[building]) == len(house.windows) - 9
    assert '"front.png" is missing' in outcome.warnings[0]


@pytest.mark.parametrize("interruption", ["undo", "open", "disable"])
def test_the_scene_changing_under_a_run(building, house, interruption):
    bpy.ops.ed.undo_push(message="start")
    building.location.x = 5
    bpy.ops.ed.undo_push(message="moved")
    steps = run_until(building, WAITING)
    if interruption == "undo":
        bpy.ops.ed.undo()
        [windows] = run_blocking(steps).windows.values()
        assert_same_windows(list(map(outline_of, windows)), house.windows)
    elif interruption == "open":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        with pytest.raises(api.WindowsmithError, match="deleted during the run"):
            run_blocking(steps)
        assert not any(census().values())
    else:
        before = census()
        status.start_job(steps)
        windowsmith.unregister()
        assert not psutil.Process().children()
        windowsmith.register()
        assert (census(), status.running) == (before, False)


QUITTING = """
import os, sys, bpy, windowsmith
from windowsmith.core.settings import Settings
from windowsmith.scene import engine, find_windows
windowsmith.register()
bpy.ops.wm.obj_import(filepath=sys.argv[1])
steps = find_windows.enrich([bpy.context.active_object], Settings())
while next(steps)[1] != "Loading PyTorch":
    pass
print("WORKER", engine.worker().process.pid, flush=True)
os._exit(0)
"""


def test_the_worker_does_not_outlive_blender(house, house_folder, models):
    printed = subprocess.check_output([sys.executable, "-c", QUITTING, house_folder / "house.obj"], text=True)
    with suppress(psutil.NoSuchProcess):
        worker, deadline = psutil.Process(int(printed.split("WORKER")[1].split()[0])), time.monotonic() + 20
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise ImportError('DLL load failed', name='torch')", "cannot load torch; install the engine again"),
        ("raise MemoryError", "Memory ran out"),
        ("raise OSError(28, 'No space left on device')", "The disk is full"),
    ],
)
def test_a_fault_in_the_worker_is_one_line_and_the_next_try_works(enriched, tmp_path, monkeypatch, fault, message):
    """The engine is a real environment that borrows our packages, with a broken torch in front of them."""
    venv.create(tmp_path)
    [packages] = tmp_path.glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(sysconfig.get_path("purelib"))
    (packages / "torch.py").write_text(fault)
    monkeypatch.setattr(engine, "engine_python", lambda: tmp_path / "bin" / "python")
    before = census()
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.windowsmith.enrich()
    assert census() == before
    bpy.ops.windowsmith.doctor()
    assert any("torch cannot be loaded" in text for _, text in status.messages)
    (packages / "torch.py").unlink()
    engine.stop_workers()
    select(windows_in_scene()[0])
    assert bpy.ops.windowsmith.reshape(top=0.1) == {"FINISHED"}


def test_a_cut_weights_file_is_named_by_the_command_and_the_doctor(house, house_folder, models, tmp_path, capsys):
    weights = shutil.copytree(Folders().weights, tmp_path / "weights")
    os.truncate(weights / "prompter.safetensors", 1000)
    assert main(["enrich", str(house_folder), "-o", str(tmp_path / "out"), "--weights", str(weights)]) == 1
    assert "prompter.safetensors is missing or damaged" in capsys.readouterr().err
    assert not list((tmp_path / "out").iterdir())
    assert main(["doctor", "--weights", str(weights)]) == main(["doctor", "--models", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    assert "PROBLEM The model file" in printed
    assert "PROBLEM sam2.1-hiera-tiny is not in" in printed


def test_a_disk_that_fills_up_leaves_the_earlier_outputs(enriched_file, tmp_path, capfd):
    command = ["enrich", str(enriched_file), "-o", str(tmp_path), "--export", "citygml", "--again"]
    assert main(command) == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with mock.patch("windowsmith.cli.batch.enrich_input.write_report", side_effect=OSError(errno.ENOSPC, "full")):
        assert main([*command, "--threshold", "1"]) == 1
    assert "The disk is full" in capfd.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_too_many_triangles_are_refused_before_they_are_read(tmp_path, capfd):
    model = {"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "accessors": [{"count": 3 * 10**9}]}
    (tmp_path / "huge.gltf").write_text(json.dumps(model))
    assert main(["enrich", str(tmp_path / "huge.gltf"), "-o", str(tmp_path)]) == 1
    assert "has 1,000,000,000 triangles; split it" in capfd.readouterr().err
