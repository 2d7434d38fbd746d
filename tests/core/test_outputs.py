"""Outputs replace only what is still ours, for the same input."""

import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Timer
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.util.identity import InputIdentity, InputIndex
from windowsmith.core.util.output_records import assign_numbers
from windowsmith.core.util.outputs import Destination, staged_outputs


def make_file(path, text="model"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def destination_of(model, folder):
    return Destination(folder=folder, name=model.stem, writer="enrich", input=model)


def write(model, folder, files):
    """Writes `files`, which map the ending of a name to its text. Returns the notes for the user."""
    with staged_outputs(destination_of(model, folder)) as outputs:
        for ending, text in files.items():
            make_file(outputs.folder / f"{outputs.name}{ending}", text.replace("NAME", outputs.name))
    return outputs.notes


def visible(folder):
    """Maps each file that is not hidden to its text."""
    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {path.as_posix(): (folder / path).read_text() for path in paths if not path.parts[0].startswith(".")}


@pytest.fixture
def model(tmp_path):
    return make_file(tmp_path / "project" / "house.gml")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "project" / "out"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace such files")
def test_an_output_that_is_open_or_read_only_does_not_cost_the_new_result(model, out):
    write(model, out, {".csv": "1", ".fbx": "1", ".windows.json": "1"})
    (out / "house.fbx").chmod(stat.S_IREAD)
    with (out / "house.csv").open():
        notes = write(model, out, {".csv": "2", ".fbx": "2", ".windows.json": "2"})
    assert [note for note in notes if "read-only or open in another program" in note] == notes
    kept = {"house.csv": "1", "house.fbx": "1"}
    assert visible(out) == kept | {"house-new.csv": "2", "house-new.fbx": "2", "house.windows.json": "2"}


def test_a_corrected_output_is_kept_and_later_runs_need_no_further_name(model, out):
    assert write(model, out, {".blend": "1", ".windows.json": "1"}) == []
    (out / "house.blend").write_text("corrected")
    for run in ("2", "3"):
        [note] = write(model, out, {".blend": run, ".windows.json": run})
        assert "house.blend, which was changed" in note
        assert "wrote house-new.blend" in note
        assert visible(out) == {"house.blend": "corrected", "house-new.blend": run, "house.windows.json": run}


@pytest.mark.parametrize("users_file", ["house.obj", "house.mtl"])
def test_an_obj_and_its_library_step_aside_together(model, out, users_file):
    make_file(out / users_file, "the user's")
    write(model, out, {".obj": "# Blender\nmtllib NAME.mtl\nv 0 0 0\n", ".mtl": "newmtl a"})
    assert visible(out) == {
        users_file: "the user's",
        "house-new.obj": "# Blender\nmtllib house-new.mtl\nv 0 0 0\n",
        "house-new.mtl": "newmtl a",
    }


def test_corrected_labels_keep_their_pictures(model, out):
    write(model, out, {"/view.png": "1", "/labels.json": "1"})
    (out / "house" / "labels.json").write_text("corrected")
    write(model, out, {"/view.png": "2"})
    assert visible(out) == {"house/view.png": "1", "house/labels.json": "corrected", "house-new/view.png": "2"}


def test_a_retouched_texture_is_kept_and_stays_in_use(model, out):
    files = {".fbx": "NAME_textures/a.png", "_textures/a.png": "original"}
    write(model, out, files)
    (out / "house_textures" / "a.png").write_text("retouched")
    [note] = write(model, out, files)
    assert "The exports show it" in note
    assert visible(out) == {
        "house.fbx": "house_textures/a.png",
        "house_textures/a.png": "retouched",
        "house_textures/a-new.png": "original",
    }


def test_a_file_that_is_saved_during_the_run_is_kept(model, out):
    write(model, out, {".blend": "1"})
    with staged_outputs(destination_of(model, out)) as outputs:
        make_file(outputs.folder / "house.blend", "2")
        (out / "house.blend").write_text("corrected")
    assert visible(out) == {"house.blend": "corrected", "house-new.blend": "2"}


@pytest.mark.parametrize("record", ["", "[]", '{"format": 2}'])
def test_without_a_readable_record_nothing_is_ours(model, out, record):
    write(model, out, {".blend": "1"})
    destination_of(model, out).record_path.write_text(record)
    write(model, out, {".blend": "2"})
    assert visible(out) == {"house.blend": "1", "house-new.blend": "2"}


def test_a_record_of_format_1_is_read(model, out):
    make_file(out / "house.blend", "abc")
    record = {
        "format": 1,
        "input": {"relative_path": "../house.gml", "absolute_path": "/elsewhere/house.gml", "digest": ""},
        "digests": {"house.blend": ["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"]},
        "latest": ["house.blend"],
        "fingerprint": None,
        "origin": None,
    }
    make_file(out / ".windowsmith" / "enrich" / "house" / "1.json", json.dumps(record))
    write(model, out, {".blend": "2"})
    assert visible(out) == {"house.blend": "2"}


def test_inputs_of_one_name_keep_their_numbers_in_any_order(tmp_path, out):
    north = make_file(tmp_path / "north" / "tile.obj")
    south = make_file(tmp_path / "south" / "tile.obj")
    write(north, out, {".fbx": "north"})
    [note] = write(south, out, {".fbx": "south"})
    assert "called tile-2" in note
    write(tmp_path / "north" / ".." / "south" / "tile.obj", out, {".fbx": "south again"})
    assert visible(out) == {"tile.fbx": "north", "tile-2.fbx": "south again"}
    planned = assign_numbers([destination_of(south, out), destination_of(north, out)])
    assert [destination.numbered_name for destination in planned] == ["tile-2", "tile"]


@pytest.mark.parametrize("moved", ["project", "copy of the project", "outputs", "input"])
def test_an_input_is_known_again_after_a_move(model, out, tmp_path, moved):
    write(model, out, {".fbx": "1"})
    elsewhere = tmp_path / "deep" / "elsewhere"
    elsewhere.parent.mkdir()
    if moved == "outputs":
        out = out.rename(elsewhere)
    elif moved == "input":
        model = model.rename(tmp_path / "house.gml")
    else:
        transfer = shutil.move if moved == "project" else shutil.copytree
        transfer(model.parent, elsewhere)
        model = make_file(elsewhere / "house.gml", "edited")
        out = elsewhere / "out"
    assert write(model, out, {".fbx": "2"}) == []
    assert visible(out) == {"house.fbx": "2"}


def test_a_link_is_the_same_input_and_a_copy_is_another(model, out, tmp_path):
    stored = InputIdentity.of(model, out).to_json()
    index = InputIndex({"house": InputIdentity.from_json(stored)}, out)
    os.link(model, tmp_path / "link.gml")
    assert index.find(tmp_path / "link.gml") == "house"
    assert index.find(Path(shutil.copy(model, tmp_path / "copy.gml"))) is None


def test_two_runs_at_once_each_end_whole(tmp_path, out):
    north = make_file(tmp_path / "north" / "tile.obj")
    south = make_file(tmp_path / "south" / "tile.obj")
    with staged_outputs(destination_of(north, out)) as slower:
        make_file(slower.folder / "tile.fbx", "north")
        write(south, out, {".fbx": "south"})
    assert visible(out) == {"tile.fbx": "south", "tile-2.fbx": "north"}


def test_many_runs_at_once_lose_nothing(tmp_path, out):
    models = [make_file(tmp_path / str(number) / "tile.obj") for number in range(8)]
    with ThreadPoolExecutor(len(models)) as pool:
        list(pool.map(lambda model: write(model, out, {".fbx": model.parent.name}), models))
    assert sorted(visible(out).values()) == list("01234567")
    assert [path.name for path in out.glob(".*")] == [".windowsmith"]


def test_a_run_waits_for_a_reader_of_its_record(model, out):
    """Only Windows refuses to replace a file that is open."""
    write(model, out, {".fbx": "1"})
    with destination_of(model, out).record_path.open("rb") as reader:
        Timer(0.3, reader.close).start()
        assert write(model, out, {".fbx": "2"}) == []
    assert visible(out) == {"house.fbx": "2"}


def test_a_run_waits_for_a_reader_of_its_staged_result(model, out):
    """A virus scanner reads each new file for a moment."""
    with staged_outputs(destination_of(model, out)) as outputs:
        reader = make_file(outputs.folder / "house.fbx", "1").open("rb")
        Timer(0.3, reader.close).start()
    assert visible(out) == {"house.fbx": "1"}


def test_staging_is_cleared_once_its_run_is_killed_and_not_before(model, out):
    code = """
import pathlib, sys
from windowsmith.core.util.staging import staging_folder
with staging_folder(pathlib.Path(sys.argv[1])) as folder:
    print(folder.name, flush=True)
    input()
"""
    with subprocess.Popen([sys.executable, "-c", code, out], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        staging = out / other.stdout.readline().decode().strip()
        write(model, out, {".fbx": "1"})
        assert staging.is_dir()
        other.kill()
        other.wait()
    write(model, out, {".fbx": "2"})
    assert not list(out.glob(".partial-*"))


def test_what_is_left_of_a_deleted_staging_folder_is_never_published(model, out):
    with pytest.raises(FileNotFoundError, match="was deleted"), staged_outputs(destination_of(model, out)) as outputs:
        make_file(outputs.folder / "house.fbx")
        shutil.rmtree(outputs.folder)
        make_file(outputs.folder / "house.windows.json")
    assert visible(out) == {}


def test_files_stay_ours_when_a_run_stops_between_two_of_them(model, out):
    write(model, out, {".blend": "1", ".fbx": "1"})
    move = Path.replace

    def stop_at_the_fbx(path, target):
        if target.suffix == ".fbx":
            raise KeyboardInterrupt
        return move(path, target)

    with mock.patch.object(Path, "replace", stop_at_the_fbx), pytest.raises(KeyboardInterrupt):
        write(model, out, {".blend": "2", ".fbx": "2"})
    assert write(model, out, {".blend": "3", ".fbx": "3"}) == []
    assert visible(out) == {"house.blend": "3", "house.fbx": "3"}


@given(st.lists(st.tuples(st.sampled_from(["north", "south", "edit", "delete"]), st.integers(0, 9)), max_size=14))
def test_no_order_of_runs_and_edits_loses_work(tmp_path_factory, actions):
    project = tmp_path_factory.mktemp("project")
    out = project / "out"
    edits = {}
    latest = {}
    for step, (action, choice) in enumerate(actions):
        files = visible(out)
        if action in ("north", "south"):
            latest[action] = f"{action} {step}"
            write(make_file(project / action / "tile.obj"), out, {".blend": latest[action]})
        elif files:
            name = sorted(files)[choice % len(files)]
            latest = {side: text for side, text in latest.items() if text != files[name]}
            edits.pop(name, None)
            (out / name).unlink()
            if action == "edit":
                edits[name] = f"edit {step}"
                make_file(out / name, edits[name])
        assert edits.items() <= visible(out).items()
        assert set(latest.values()) <= set(visible(out).values())
