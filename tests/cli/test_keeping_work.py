"""`windowsmith enrich` never replaces what is not its own, and says "up to date" only when that is true."""

import json
import shutil
import signal
import sys
from unittest import mock

import bpy
import numpy as np
import pytest

from support.helpers import reported, windowsmith, write_one_wall
from windowsmith.cli.batch.enrich_task import EnrichTask
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.scene.importing.models import open_model

pytestmark = pytest.mark.usefixtures("models")
#: Latin-1, as in an archive from an old Windows machine.
NOT_UTF8 = b"caf\xe9".decode(errors="surrogateescape")
needs_byte_names = pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode file names")


@pytest.fixture
def model(house, tmp_path):
    return write_one_wall(house, tmp_path / "project" / "wall.obj")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "project" / "out"


@pytest.fixture
def is_skipped(capfd):
    """Runs `enrich` on one input, and tells whether it was up to date."""

    def run(*arguments):
        assert windowsmith("enrich", *arguments) == 0
        return "; 1 up to date" in capfd.readouterr().out

    return run


def names_in(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def darken(image):
    image.write_bytes(encode_png(read_picture(image) // 2))


def assert_opens_with_its_textures(path):
    open_model(path)
    assert len(bpy.data.images) > 1
    assert all(image.size[0] > 0 for image in bpy.data.images)


def test_a_corrected_blend_survives_further_exports_and_again(model, out, capfd):
    assert windowsmith("enrich", model, "-o", out, "--export", "blend") == 0
    bpy.ops.wm.open_mainfile(filepath=str(out / "wall.blend"))
    bpy.data.objects.remove(bpy.data.objects["window_0"])
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "corrected.blend"), copy=True)
    corrected = (out / "corrected.blend").replace(out / "wall.blend").read_bytes()

    for options in ([], ["--again"]):
        assert windowsmith("enrich", model, "-o", out, "--export", "blend,fbx", *options) == 0
        assert "wall.blend, which was changed after it was written, and wrote wall-new.blend" in capfd.readouterr().err
        assert (out / "wall.blend").read_bytes() == corrected
        assert names_in(out) == {"wall.blend", "wall-new.blend", "wall.fbx", "Textures", "wall.windows.json"}
    open_model(out / "wall-new.blend")
    assert "window_0" in bpy.data.objects


def test_the_users_own_files_beside_the_input_are_kept(model, tmp_path):
    assert windowsmith("enrich", model, "-o", tmp_path / "city", "--export", "glb") == 0
    folder = model.parent
    shutil.copy(tmp_path / "city" / "wall.glb", folder)
    (folder / "wall.blend").write_text("the user's")
    before = {path: path.read_bytes() for path in folder.iterdir()}

    assert windowsmith("enrich", folder / "wall.glb", "-o", folder, "--export", "obj,blend") == 0
    assert {path: path.read_bytes() for path in before} == before
    assert "mtllib wall-new.mtl" in (folder / "wall-new.obj").read_text()
    assert_opens_with_its_textures(folder / "wall-new.obj")


def test_a_folder_that_is_its_own_output_gains_nothing_from_more_runs(model, is_skipped):
    call = [model.parent, "-o", model.parent, "--export", "fbx"]
    assert not is_skipped(*call)
    written = names_in(model.parent)
    assert is_skipped(*call)
    assert names_in(model.parent) == written


def test_inputs_of_one_name_keep_their_own_reports(house, tmp_path, is_skipped):
    north = write_one_wall(house, tmp_path / "north" / "tile.obj")
    south = write_one_wall(house, tmp_path / "south" / "tile.obj", east=100)
    out = tmp_path / "out"
    assert not is_skipped(north, "-o", out)
    assert not is_skipped(south, "-o", out)
    assert is_skipped(tmp_path / "north" / ".." / "south" / "tile.obj", south, "-o", out)
    assert names_in(out) == {"tile.windows.json", "tile-2.windows.json"}
    first = np.array(reported(out / "tile.windows.json")[0]["outline"])
    second = np.array(reported(out / "tile-2.windows.json")[0]["outline"])
    assert np.allclose(second - first, (100, 0, 0), atol=0.05)


def test_a_moved_project_is_still_up_to_date_and_still_ours(model, out, tmp_path, is_skipped):
    assert not is_skipped(model, "-o", out)
    moved = model.parent.rename(tmp_path / "moved")
    assert is_skipped(moved / "wall.obj", "-o", moved / "out")
    darken(moved / "demo_atlas.png")
    assert not is_skipped(moved / "wall.obj", "-o", moved / "out")
    assert names_in(moved / "out") == {"wall.windows.json"}


def test_deleted_textures_are_written_again(model, out, is_skipped):
    call = [model, "-o", out, "--export", "fbx"]
    assert not is_skipped(*call)
    assert is_skipped(*call)
    shutil.rmtree(out / "Textures")
    assert not is_skipped(*call)
    assert_opens_with_its_textures(out / "wall.fbx")


def test_a_change_to_any_udim_tile_counts(model, out, is_skipped):
    folder = model.parent
    for tile in (1001, 1002):
        shutil.copy(folder / "demo_atlas.png", folder / f"atlas.{tile}.png")
    [wall], _ = open_model(model)
    [image] = bpy.data.images
    image.source = "TILED"
    image.filepath = str(folder / "atlas.<UDIM>.png")
    image.tiles.new(1002)
    for corner in wall.data.uv_layers[0].uv:
        corner.vector.x += 1
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "tiled.blend"), copy=True)

    call = [folder / "tiled.blend", "-o", out]
    assert not is_skipped(*call)
    assert is_skipped(*call)
    darken(folder / "atlas.1002.png")
    assert not is_skipped(*call)


def test_an_input_that_is_saved_during_its_run_is_not_up_to_date(model, out, is_skipped):
    take_fingerprint = EnrichTask.fingerprint

    def edit_first(task, sources):
        darken(model.with_name("demo_atlas.png"))
        return take_fingerprint(task, sources)

    with mock.patch.object(EnrichTask, "fingerprint", edit_first):
        assert not is_skipped(model, "-o", out)
    assert not is_skipped(model, "-o", out)


def test_the_results_of_earlier_releases_are_kept(model, out, capfd):
    """They have no record, so nothing shows that they are uncorrected."""
    out.mkdir()
    made_from = {"digest": "0" * 32, "files": ["demo_atlas.png", "wall.mtl"]}
    earlier = json.dumps({"format": 1, "source": "wall.obj", "made_from": made_from, "buildings": []})
    (out / "wall.windows.json").write_text(earlier)
    assert windowsmith("enrich", model, "-o", out) == 0
    assert "wrote wall-new.windows.json instead" in capfd.readouterr().err
    assert (out / "wall.windows.json").read_text() == earlier
    assert reported(out / "wall-new.windows.json")


def test_ctrl_c_during_an_export_stops_the_whole_run(house, model, out, capfd):
    second = write_one_wall(house, model.with_name("second.obj"))
    # Loading the factory settings enables the exporter's add-on.
    open_model(model)

    def press_ctrl_c(*arguments, **options):
        signal.raise_signal(signal.SIGINT)

    # A test run in the background ignores the signal.
    earlier_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with mock.patch("io_scene_fbx.encode_bin.write", side_effect=press_ctrl_c) as write:
            assert windowsmith("enrich", model, second, "-o", out, "--export", "fbx") == 130
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
    assert write.call_count == 1
    assert "windowsmith:" not in capfd.readouterr().err
    assert not list(out.iterdir())


@needs_byte_names
def test_names_that_are_not_utf8_work_for_inputs_folders_and_every_export(model, tmp_path, capfd):
    folder = model.parent.rename(tmp_path / NOT_UTF8)
    model = (folder / "wall.obj").rename(folder / f"{NOT_UTF8}.obj")
    # Without an object's name, the building is called after the file.
    model.write_text(model.read_text().replace("o Apartments\n", ""))
    out = folder / f"out {NOT_UTF8}"
    call = ["enrich", model, "-o", out, "--export", "blend,fbx,glb,obj,citygml,cityjson"]
    assert windowsmith(*call) == 0
    assert windowsmith(*call) == 0
    printed = capfd.readouterr().out
    assert "caf%E9/caf%E9.obj: " in printed
    assert "; 1 up to date" in printed

    report = json.loads((out / f"{NOT_UTF8}.windows.json").read_bytes())
    assert report["source"] == "caf%E9.obj"
    assert report["buildings"][0]["name"] == "caf%E9"
    exports = [out / f"{NOT_UTF8}.{extension}" for extension in ("blend", "fbx", "glb", "obj", "gml", "city.json")]
    assert windowsmith("enrich", *exports, "-o", tmp_path / "again") == 0
    counts = [len(reported(path)) for path in (tmp_path / "again").glob("*.windows.json")]
    assert counts == [len(report["buildings"][0]["windows"])] * len(exports)
