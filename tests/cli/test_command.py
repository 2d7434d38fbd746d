"""`windowsmith enrich` and `windowsmith demo`."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

import bpy
import numpy as np
import pytest

from support.helpers import assert_same_windows, reported, windowsmith
from support.scene_helpers import outline_of
from windowsmith.cli.console import quiet_blender
from windowsmith.core.detection import paper_preset
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.scene.importing.models import open_model
from windowsmith.scene.read.colour_source import colour_source

pytestmark = pytest.mark.usefixtures("models", "house")


@pytest.fixture(scope="module")
def exported(house, house_folder, models, tmp_path_factory):
    """Every export, moved to another folder after the source was deleted."""
    folder = tmp_path_factory.mktemp("exports")
    source = shutil.copytree(house_folder, folder / "建物 é")
    model = (source / "house.obj").rename(source / "my house.obj")
    assert windowsmith("enrich", model, "-o", folder / "first", "--export", "blend,fbx,glb,obj") == 0
    shutil.rmtree(source)
    return (folder / "first").rename(folder / "moved")


def test_the_report_follows_the_contract(exported, house):
    report = json.loads((exported / "my house.windows.json").read_bytes())
    assert report["format"] == 1
    assert report["source"] == "my house.obj"
    assert report["buildings"][0]["name"] == "Apartments"
    assert report["device"].startswith(("cpu", "cuda"))
    windows = reported(exported / "my house.windows.json")
    assert_same_windows([window["outline"] for window in windows], house.windows, off_plane=1e-4)
    for number, window in enumerate(windows):
        assert (window["name"], window["kind"]) == (f"window_{number}", "window")
        sides = np.linalg.norm(np.diff(window["outline"], axis=0), axis=1)
        assert np.allclose(sides[:2], (window["width"], window["height"]), atol=1e-3)


def test_the_report_is_the_same_with_and_without_an_export(house, tmp_path):
    """On a turned model in centimetres at map coordinates, with doors."""
    lying = house.building.vertices[:, [0, 2, 1]] * (100, -100, 100) + (458_900, 0, 0)
    write_obj(replace(house.building, vertices=lying), tmp_path / "odd.obj")
    reports = []
    for name, options in (("plain", []), ("exported", ["--export", "fbx"])):
        assert windowsmith("enrich", tmp_path / "odd.obj", "-o", tmp_path / name, "--doors", *options) == 0
        reports.append(reported(tmp_path / name / "odd.windows.json"))
    assert len(reports[0]) >= len(house.windows)
    for plain, exported in zip(*reports, strict=True):
        assert np.allclose(plain.pop("outline"), exported.pop("outline"), rtol=0, atol=0.01)
        assert plain == pytest.approx(exported, abs=2e-4)


@pytest.mark.parametrize("kind", ["blend", "fbx", "glb", "obj"])
def test_an_export_holds_the_windows_and_every_texture(exported, house, kind):
    open_model(exported / f"my house.{kind}")
    windows = [obj for obj in bpy.data.objects if obj.name.startswith("window_")]
    assert {obj.name for obj in windows} == {window["name"] for window in reported(exported / "my house.windows.json")}
    # A triangle of the window has the same bounds and facing as all of it.
    assert_same_windows([outline_of(obj) for obj in windows], house.windows)
    assert all(colour_source(obj.active_material).image_node.image.size[0] > 0 for obj in bpy.data.objects)
    if kind != "obj":
        assert all(obj.parent.name == "Apartments" and obj["width"] > 1 and len(obj["id"]) == 16 for obj in windows)


@pytest.mark.parametrize("kind", ["blend", "fbx", "glb"])
def test_an_enriched_model_can_be_enriched_again_without_duplicates(exported, house, tmp_path, kind):
    assert windowsmith("enrich", exported / f"my house.{kind}", "-o", tmp_path) == 0
    first = reported(exported / "my house.windows.json")
    again = reported(tmp_path / "my house.windows.json")
    assert [window["id"] for window in again] == [window["id"] for window in first]
    assert_same_windows([window["outline"] for window in again], house.windows, off_plane=1e-3)


def test_an_obj_at_map_coordinates_keeps_its_precision(house, exported, tmp_path):
    shift = np.array([458_900.12, 5_438_785.37, 112.5])
    write_obj(replace(house.building, vertices=house.building.vertices + shift), tmp_path / "far away.obj")
    assert windowsmith("enrich", tmp_path / "far away.obj", "-o", tmp_path / "out", "--export", "blend") == 0
    far = np.array([window["outline"] for window in reported(tmp_path / "out" / "far away.windows.json")])
    near = np.array([window["outline"] for window in reported(exported / "my house.windows.json")])
    assert abs(far - shift - near).max() < 0.01
    [building], _ = open_model(tmp_path / "out" / "far away.blend")
    assert list(bpy.context.scene["windowsmith_origin"]) == [458_900, 5_438_800, 100]
    assert colour_source(building.active_material).image_node.image.packed_file


def test_folders_are_mirrored_repeats_numbered_and_a_bad_file_costs_only_itself(house_folder, tmp_path, capfd):
    shutil.copytree(house_folder, tmp_path / "in" / "north")
    (tmp_path / "in" / "broken.glb").write_bytes(b"glTF and then nothing")
    namesake = shutil.copytree(house_folder, tmp_path / "copy") / "house.obj"
    model = house_folder / "house.obj"
    # The same file, named twice, is one input.
    inputs = [tmp_path / "in", model, model, namesake, tmp_path / "absent.obj"]
    assert windowsmith("enrich", *inputs, "-o", tmp_path / "out") == 1
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file() and ".windowsmith" not in path.parts]
    written = {path.relative_to(tmp_path / "out").as_posix() for path in files}
    assert written == {"north/house.windows.json", "house.windows.json", "house-2.windows.json"}
    errors = capfd.readouterr().err
    assert "broken.glb: Blender cannot read" in errors
    assert "absent.obj: There is no such file" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(
    "options",
    [["--export", "obj"], ["--export", "stl"], ["--threshold", "3"], ["--roi", "a.png:1,2"], ["--preset", "x"]],
)
def test_a_wrong_call_exits_with_2_and_never_overwrites_the_input(house_folder, options):
    before = {path: path.read_bytes() for path in house_folder.iterdir()}
    with pytest.raises(SystemExit, match="2"):
        windowsmith("enrich", house_folder / "house.obj", "-o", house_folder, *options)
    assert {path: path.read_bytes() for path in house_folder.iterdir()} == before


def test_the_paper_preset_outlines_each_point(house, house_folder, tmp_path):
    options = ["--preset", "paper", "--sam", "tiny", "--threshold", "0", "--roi", "demo_atlas.png:0,0,480,246"]
    points = ["--point", "demo_atlas.png:48,75", "--point", "demo_atlas.png:432,170"]
    assert windowsmith("enrich", house_folder / "house.obj", "-o", tmp_path, *options, *points) == 0
    first, second = (np.array(window["outline"]) for window in reported(tmp_path / "house.windows.json"))
    assert_same_windows([first], house.windows[:1])
    # SAM2 may answer with a single pane, and the paper takes what it gets.
    assert (second.min(axis=0) > house.windows[8].min(axis=0) - 0.15).all()
    assert (second.max(axis=0) < house.windows[8].max(axis=0) + 0.15).all()


def test_the_paper_preset_searches_a_region_automatically(house, house_folder, tmp_path, monkeypatch):
    # The stock grid of 32 x 32 points takes minutes on a CPU.
    monkeypatch.setattr(
        paper_preset, "SAM2AutomaticMaskGenerator", partial(paper_preset.SAM2AutomaticMaskGenerator, points_per_side=12)
    )
    options = ["--preset", "paper", "--sam", "tiny", "--roi", "demo_atlas.png:192,20,480,120"]
    assert windowsmith("enrich", house_folder / "house.obj", "-o", tmp_path, *options) == 0
    found = np.array([np.mean(window["outline"], axis=0) for window in reported(tmp_path / "house.windows.json")])
    assert ((found > (-6, -7.01, 3.9)) & (found < (3, -6.99, 7.1))).all()
    # On so sharp a texture SAM2 proposes panes, and the paper merges nothing.
    for wanted in house.windows[2:5]:
        assert ((found > wanted.min(axis=0) - 0.01) & (found < wanted.max(axis=0) + 0.01)).all(axis=1).any()


def test_the_demo(tmp_path):
    run = subprocess.run(
        [Path(sys.executable).with_name("windowsmith"), "demo"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "129 windows and 1 door on 1 building" in run.stdout
    folder = tmp_path / "windowsmith-demo"
    assert len(reported(folder / "demo.windows.json")) == 130
    assert (folder / "demo.blend").stat().st_size > 100_000
    assert (folder / "demo.fbx").stat().st_size > 100_000
    picture = read_picture(folder / "demo.png").astype(int)
    side = len(picture)
    before, framed, night = (picture[:, start : start + side] for start in (0, side + 6, 2 * side + 12))
    assert 0.01 < (abs(before - framed).max(axis=2) > 40).mean() < 0.15
    assert night.mean() < framed.mean() / 2
    assert 0.01 < (night[..., 0] > 150).mean() < 0.1
    red, green, blue = np.moveaxis(picture, -1, 0)
    # Blender paints a missing texture magenta.
    assert not ((red > 150) & (green < 60) & (blue > 150)).any()


def test_quiet_blender_keeps_python_off_the_silenced_streams(capfd):
    """A Windows console's stream raises an error once its descriptor leads elsewhere, and so failed every export."""
    console = mock.Mock(spec=["write", "flush"])
    with mock.patch("sys.stdout", console), mock.patch("sys.stderr", console), quiet_blender():
        print("from an exporter")
        print("from an exporter", file=sys.stderr)
        os.write(1, b"from C")
    os.write(1, b"afterwards")
    console.write.assert_not_called()
    assert capfd.readouterr().out == "afterwards"


def test_help_loads_nothing_heavy():
    code = "import sys, windowsmith.cli.main; assert not {'numpy', 'torch', 'bpy'} & sys.modules.keys()"
    assert subprocess.run([sys.executable, "-I", "-c", code]).returncode == 0
