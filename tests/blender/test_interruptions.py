"""Stopping a run, or changing the scene under it, leaves nothing half done and no process behind."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import bpy
import psutil
import pytest

import windowsmith
from support.helpers import assert_same_windows
from support.scene_helpers import census, outline_of
from windowsmith import api
from windowsmith.core.settings import Settings
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene import engine
from windowsmith.scene.find_windows import enrich
from windowsmith.scene.status import status

#: The engine has the search. Which of its own steps Blender gets to see is a matter of timing.
WAITING = "Waiting"


def running_workers():
    """Other tests leave children too, such as the resource tracker of Dask's processes."""
    children = psutil.Process().children()
    return [child for child in children if not any("multiprocessing" in word for word in child.cmdline())]


def run_until(building, step):
    """Starts Find Windows, and returns its steps once they have come to the one of that name."""
    steps = enrich([building], Settings(up="z"))
    for reached in steps:
        label = WAITING if reached.is_waiting else reached.label
        if label.startswith(step):
            return steps
    raise AssertionError(f"the run ended before {step}")


@pytest.mark.parametrize("step", ["Reading", WAITING, "Making windows"])
def test_stopping_leaves_nothing_behind(building, tmp_path, monkeypatch, step):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = census()
    steps = run_until(building, step)
    if step == "Making windows":
        for _ in range(10):
            next(steps)
    if step != "Reading":
        assert list(tmp_path.iterdir())
    steps.close()
    assert census() == before
    assert not list(tmp_path.iterdir())
    if step == WAITING:
        assert not running_workers()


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
        assert not running_workers()
        windowsmith.register()
        assert (census(), status.running) == (before, False)


QUITTING = """
import os, sys, bpy, windowsmith
from windowsmith.core.settings import Settings
from windowsmith.scene import engine, find_windows
windowsmith.register()
bpy.ops.wm.obj_import(filepath=sys.argv[1])
steps = find_windows.enrich([bpy.context.active_object], Settings())
# Which of the worker's own steps Blender gets to see is a matter of timing.
while not (step := next(steps)).is_waiting or step.label == "Starting the engine":
    pass
print("WORKER", engine.worker().process.pid, flush=True)
os._exit(0)
"""


def test_the_worker_does_not_outlive_blender(house, house_folder, models):
    printed = subprocess.check_output([sys.executable, "-c", QUITTING, house_folder / "house.obj"], text=True)
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(re.search(r"WORKER (\d+)", printed)[1]))
        deadline = time.monotonic() + 20
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)


SAVE_TWICE_AND_EXIT = """
import sys, bpy, windowsmith
windowsmith.register()
for _ in range(2):
    bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
    bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
print("the last words")
sys.exit(3)
"""


def test_a_script_ends_with_its_own_status_while_the_add_on_is_registered(tmp_path):
    """Left to itself, the `bpy` 4.5 module never exits from this, and 4.2 can crash."""
    command = [sys.executable, "-c", SAVE_TWICE_AND_EXIT, tmp_path / "saved.blend"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert run.returncode == 3
    assert "the last words" in run.stdout
