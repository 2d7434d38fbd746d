"""Folders of models: resuming, and Dask on loopback."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

from support.helpers import reported, windowsmith, write_one_wall
from windowsmith.cli.batch.local_cluster import worker_environments
from windowsmith.core.formats.pictures import encode_png, read_picture

pytestmark = pytest.mark.usefixtures("models")
COMMAND = Path(sys.executable).with_name("windowsmith")


@pytest.fixture
def district(house, tmp_path):
    """Six files of one small wall each."""
    for number in range(6):
        write_one_wall(house, tmp_path / "district" / f"{number}.obj", east=40 * number)
    return tmp_path / "district"


def contents(folder):
    """Maps every output to its content, with the timings taken out of reports."""
    files = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        # The records hold each report's digest, which depends on the timings.
        if not path.is_file() or name.parts[0] == ".windowsmith":
            continue
        files[name] = path.read_bytes()
        if path.name.endswith(".windows.json"):
            files[name] = json.loads(files[name]) | {"seconds": 0}
    return files


def wait_until(condition):
    """Returns the first true result of `condition`, and fails after four minutes without one."""
    deadline = time.monotonic() + 240
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def test_a_second_run_does_only_what_has_changed(district, tmp_path, capsys):
    def up_to_date_count(*options):
        assert windowsmith("enrich", district / "0.obj", district / "1.obj", "-o", tmp_path / "out", *options) == 0
        return int(re.search(r"(\d+) up to date", capsys.readouterr().out)[1])

    assert up_to_date_count() == 0
    assert up_to_date_count() == 2
    assert up_to_date_count("--again") == 0
    (district / "1.mtl").write_text((district / "1.mtl").read_text() + "Ns 9\n")
    assert up_to_date_count() == 1
    (district / "demo_atlas.png").write_bytes(encode_png(read_picture(district / "demo_atlas.png") // 2))
    assert up_to_date_count() == 0
    assert up_to_date_count("--export", "citygml") == 0
    (tmp_path / "out" / "0.gml").unlink()
    assert up_to_date_count("--export", "citygml") == 1
    assert up_to_date_count("--export", "citygml", "--threshold", 0.6) == 0


def test_a_model_added_later_shares_the_origin_of_those_that_are_skipped(house, tmp_path):
    for name, east in (("first", 458_940), ("second", 459_400)):
        write_one_wall(house, tmp_path / "tiles" / f"{name}.obj", east)
        assert windowsmith("enrich", tmp_path / "tiles", "-o", tmp_path / "out", "--export", "obj") == 0
    origins = [json.loads(path.read_bytes())["origin"] for path in (tmp_path / "out").glob("*.windows.json")]
    assert origins == [[458_900, 0, 0]] * 2


def test_two_runs_into_one_folder_at_once_both_end_right(house, tmp_path):
    runs = []
    for side, east in (("north", 0), ("south", 100)):
        model = write_one_wall(house, tmp_path / side / "tile.obj", east)
        runs.append(subprocess.Popen([COMMAND, "enrich", model, "-o", tmp_path / "out", "--export", "obj"]))
    assert [run.wait() for run in runs] == [0, 0]
    places = []
    for name in ("tile", "tile-2"):
        outline = reported(tmp_path / "out" / f"{name}.windows.json")[0]["outline"]
        export = (tmp_path / "out" / f"{name}.obj").read_text()
        assert f"mtllib {name}.mtl" in export
        first_vertex_x = float(re.search(r"^v (\S+)", export, re.MULTILINE)[1])
        assert abs(first_vertex_x - outline[0][0]) < 30
        places.append(outline[0][0])
    assert abs(places[0] - places[1]) == pytest.approx(100, abs=0.05)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, started as the manual says."""
    dask = COMMAND.with_name("dask")
    scheduler_file = tmp_path / "scheduler.json"
    private = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", scheduler_file]
    scheduler = [dask, "scheduler", "--port", "0", *private]
    worker = [dask, "worker", "--nthreads", "1", "--memory-limit", "0", *private]
    processes = [psutil.Popen(command, stderr=subprocess.DEVNULL) for command in (scheduler, worker, worker)]
    try:
        with Client(scheduler_file=str(scheduler_file), timeout=60) as client:
            client.wait_for_workers(2, 60)
            yield client
    finally:
        for parent in processes:
            for process in [parent, *parent.children(recursive=True)]:
                # On Windows a command is a launcher, and the Python that it has started ends with it.
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def test_killing_a_worker_and_then_the_run_costs_nothing(cluster, district, tmp_path):
    def start(name):
        options = ["-o", tmp_path / name, "--export", "cityjson", "--scheduler", cluster.scheduler.address]
        return subprocess.Popen([COMMAND, "enrich", district, *options], stdout=subprocess.PIPE, text=True)

    def finished_count():
        return len(list((tmp_path / "disturbed").glob("*.windows.json")))

    def busy_workers():
        return [address for address, tasks in cluster.processing().items() if tasks]

    def are_all_workers_idle():
        thread_counts = cluster.run(lambda dask_worker: len(dask_worker.active_threads))
        return not any(thread_counts.values())

    assert start("calm").wait() == 0
    worker_pids = cluster.run(os.getpid)
    run = start("disturbed")
    victim = wait_until(busy_workers)[0]
    psutil.Process(worker_pids[victim]).kill()
    wait_until(lambda: finished_count() >= 2)
    run.kill()
    run.wait()
    assert finished_count() < 6
    wait_until(are_all_workers_idle)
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
    command = psutil.Process(run.pid)
    workers = command.children(recursive=True)
    addresses = set()
    for process in [command, *workers]:
        addresses.update(connection.laddr.ip for connection in process.net_connections())
    assert addresses == {"127.0.0.1"}
    printed = run.communicate()[0]
    assert run.returncode == 1
    assert f"Failed: {district / 'bad.glb'}" in printed
    assert "6 facades" in printed
    _, still_alive = psutil.wait_procs(workers, timeout=10)
    assert not still_alive


def test_each_gpu_gets_one_worker_and_the_cores_are_shared():
    gpus = [environment["CUDA_VISIBLE_DEVICES"] for environment in worker_environments(8, ["a", "b"])]
    assert gpus == ["a", "b"]
    threads = [int(environment["OMP_NUM_THREADS"]) for environment in worker_environments(2, [])]
    assert sum(threads) <= max(os.cpu_count(), 2)
