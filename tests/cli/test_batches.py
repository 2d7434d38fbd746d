"""Folders of models: resuming, and Dask on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client

from support.helpers import windowsmith
from windowsmith.cli.batch.cluster import worker_environments
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.formats.wavefront import write_obj

pytestmark = pytest.mark.usefixtures("models")
COMMAND = Path(sys.executable).with_name("windowsmith")


@pytest.fixture
def district(house, tmp_path):
    """Six files of one small wall each."""
    folder = tmp_path / "district"
    folder.mkdir()
    wall = house.building.only(np.array([2, 3]))
    texture = replace(wall.textures[0], path=Path(shutil.copy(wall.textures[0].path, folder)))
    for number in range(6):
        write_obj(
            replace(wall, vertices=wall.vertices + np.array([40 * number, 0, 0]), textures=(texture,)),
            folder / f"{number}.obj",
        )
    return folder


def contents(folder):
    """Every file, with the timings taken out of reports."""
    files = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {
        name: json.loads(data) | {"seconds": 0} if name.name.endswith(".windows.json") else data
        for name, data in files.items()
    }


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def test_a_second_run_does_only_what_has_changed(district, tmp_path, capsys):
    def up_to_date(*options):
        assert windowsmith("enrich", district / "0.obj", district / "1.obj", "-o", tmp_path / "out", *options) == 0
        return int(capsys.readouterr().out.split(" up to date")[0][-1])

    assert [up_to_date(), up_to_date(), up_to_date("--again")] == [0, 2, 0]
    (district / "1.mtl").write_text((district / "1.mtl").read_text() + "Ns 9\n")
    assert up_to_date() == 1
    (district / "demo_atlas.png").write_bytes(encode_png(read_picture(district / "demo_atlas.png") // 2))
    assert [up_to_date(), up_to_date("--export", "citygml")] == [0, 0]
    (tmp_path / "out" / "0.gml").unlink()
    assert [up_to_date("--export", "citygml"), up_to_date("--export", "citygml", "--threshold", 0.6)] == [1, 0]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, started as the manual says."""
    dask, card = COMMAND.with_name("dask"), tmp_path / "scheduler.json"
    private = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", card
    commands = [("scheduler", "--port", "0"), *[("worker", "--nthreads", "1", "--memory-limit", "0")] * 2]
    processes = [psutil.Popen([dask, *command, *private], stderr=subprocess.DEVNULL) for command in commands]
    try:
        with Client(scheduler_file=str(card), timeout=60) as client:
            client.wait_for_workers(2, 60)
            yield client
    finally:
        for process in [one for parent in processes for one in (parent, *parent.children(recursive=True))]:
            process.kill()


def test_killing_a_worker_and_then_the_run_costs_nothing(cluster, district, tmp_path):
    def start(name):
        arguments = "-o", tmp_path / name, "--export", "cityjson", "--scheduler", cluster.scheduler.address
        return subprocess.Popen([COMMAND, "enrich", district, *arguments], stdout=subprocess.PIPE, text=True)

    def finished():
        return len(list((tmp_path / "disturbed").glob("*.windows.json")))

    assert start("calm").wait() == 0
    pids, run = cluster.run(os.getpid), start("disturbed")
    busy = wait_until(lambda: [address for address, keys in cluster.processing().items() if keys])
    psutil.Process(pids[busy[0]]).kill()
    wait_until(lambda: finished() >= 2)
    run.kill()
    run.wait()
    assert finished() < 6
    wait_until(lambda: not any(cluster.run(lambda dask_worker: len(dask_worker.active_threads)).values()))
    resumed = start("disturbed")
    assert "; 0 up to date" not in resumed.communicate()[0]
    assert resumed.returncode == 0
    assert contents(tmp_path / "disturbed") == contents(tmp_path / "calm")


def test_local_workers_listen_on_loopback_and_name_a_bad_file(district, tmp_path):
    (district / "bad.glb").write_text("no model")
    run = subprocess.Popen(
        [COMMAND, "survey", district, "-o", tmp_path / "out", "--workers", "2"], stdout=subprocess.PIPE, text=True
    )
    wait_until(lambda: list((tmp_path / "out").glob(".partial-*")))
    family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
    assert {link.laddr.ip for process in family for link in process.net_connections()} == {"127.0.0.1"}
    printed = run.communicate()[0]
    assert run.returncode == 1
    assert f"Failed: {district / 'bad.glb'}" in printed
    assert "6 facades" in printed
    assert not psutil.wait_procs(family[1:], timeout=10)[1]


def test_each_gpu_gets_one_worker_and_the_cores_are_shared():
    assert [own["CUDA_VISIBLE_DEVICES"] for own in worker_environments(8, ["a", "b"])] == ["a", "b"]
    assert sum(int(own["OMP_NUM_THREADS"]) for own in worker_environments(2, [])) <= max(os.cpu_count(), 2)
