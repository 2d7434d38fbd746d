"""COLLADA, KMZ, USD, text FBX and archives give the search what the same building gives as OBJ."""

import shutil
import tempfile
import zipfile
from dataclasses import replace

import bpy
import numpy as np
import pyproj
import pytest

from support.helpers import assert_same_windows, reported, windowsmith
from support.known_windows import use_known_windows
from support.model_files import (
    assert_reads_as,
    collada_text,
    fbx_node_as_text,
    fbx_text,
    imported,
    kml_text,
    usd_text,
    write_zip,
)
from support.scene_helpers import outline_of, windows_in_scene
from windowsmith.core.formats import archives
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.scene.importing.models import open_model
from windowsmith.scene.read.coordinates import scene_origin

pytestmark = pytest.mark.usefixtures("empty_scene")
WRITERS = {".dae": collada_text, ".fbx": fbx_text, ".usda": usd_text}
SECRET = b"the private key"


@pytest.fixture(autouse=True)
def skip_usd_without_its_library(request):
    if "usd" in request.node.name and bpy.app.version < (4, 4):
        pytest.importorskip("pxr", reason="the bpy module lacks Blender's USD library before version 4.4")


@pytest.fixture
def image(house):
    return house.building.textures[0].path.read_bytes()


@pytest.fixture
def folder(tmp_path, image):
    """A model's folder with its image, beside a private file."""
    (tmp_path / "key.png").write_bytes(SECRET)
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "old wall.png").write_bytes(image)
    return tmp_path / "model"


def obj_files(house_folder, image):
    text = (house_folder / "house.obj").read_text()
    return {"a/house.obj": text, "a/house.mtl": "newmtl texture_0\nmap_Kd ../b/wall.png", "b/wall.png": image}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_format_reads_as_the_obj_does_also_from_a_zip(house, folder, image, suffix):
    text = WRITERS[suffix](house.building, "old wall.png")
    (folder / f"house{suffix}").write_text(text)
    archive = write_zip(folder.parent / "house.zip", {f"x/house{suffix}": text, "x/old wall.png": image})
    for path in (folder / f"house{suffix}", archive):
        [found] = imported(path)
        assert found.name == house.building.name
        assert_reads_as(found, house.building)


def test_collada_in_inches_with_y_up_on_the_map(house, folder):
    place = np.array([458_912.345, 5_438_765.432, 110.5])
    in_inches = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) / 0.0254
    vertices = house.building.vertices @ in_inches.T
    translate = "<translate>{} {} {}</translate>".format(*in_inches @ place)
    for placing in ({"vertices": vertices + in_inches @ place}, {"vertices": vertices, "transform": translate}):
        text = collada_text(house.building, "old%20wall.png", up="Y_UP", metres=0.0254, **placing)
        (folder / "house.dae").write_text(text)
        [found] = imported(folder / "house.dae")
        assert_reads_as(found, house.building, house.building.corners() + place)


def test_a_kmz_stands_at_its_place_with_its_heading(house, tmp_path, image):
    alias = (
        "<ResourceMap><Alias><targetHref>files/a.png</targetHref><sourceHref>b.png</sourceHref></Alias></ResourceMap>"
    )
    files = {
        "doc.kml": kml_text("models/house.dae", 11.5, 48.1, heading=30, more=alias),
        "models/house.dae": collada_text(house.building, "b.png"),
        "files/a.png": image,
    }
    [found] = imported(write_zip(tmp_path / "hall.kmz", files))
    east, north, up = house.building.corners().reshape(-1, 3).T
    bearings = np.degrees(np.arctan2(east, north)) + 30
    ones = np.ones(len(east))
    longitudes, latitudes, _ = pyproj.Geod(ellps="WGS84").fwd(11.5 * ones, 48.1 * ones, bearings, np.hypot(east, north))
    expected = np.column_stack([*pyproj.Proj(32632)(longitudes, latitudes), up + 110])
    assert found.name == "Town hall"
    assert abs(found.corners().reshape(-1, 3) + scene_origin() - expected).max() < 0.005
    assert found.textures[0].path.read_bytes() == image


def test_text_fbx_with_instances_and_an_embedded_image(house, tmp_path, image):
    (tmp_path / "row.fbx").write_text(fbx_text(house.building, "C:/gone/wall.png", content=image, copies=30))
    buildings = sorted(imported(tmp_path / "row.fbx"), key=lambda building: building.vertices[0, 0])
    assert len(buildings) == 30
    for number, found in enumerate(buildings):
        assert_reads_as(found, house.building, house.building.corners() + np.array([50 * number, 0, 0]))


@pytest.mark.parametrize("up", ["Y", "Z"])
def test_usd_in_centimetres_on_the_map_keeps_its_place(house, folder, up):
    place = np.array([458_912.345, 5_438_765.432, 110.5])
    to_file = 100 * (np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) if up == "Y" else np.eye(3))
    text = usd_text(replace(house.building, vertices=house.building.vertices @ to_file.T), "old wall.png")
    text = text.replace('"Z"', f'"{up}"').replace("metersPerUnit = 1", "metersPerUnit = 0.01")
    translation = f"double3 xformOp:translate = {tuple((to_file @ place).tolist())}"
    order = 'uniform token[] xformOpOrder = ["xformOp:translate"]'
    (folder / "house.usda").write_text(text.replace("rel material", f"{translation}\n{order}\nrel material"))
    [found] = imported(folder / "house.usda")
    assert_reads_as(found, house.building, house.building.corners() + place)


@pytest.mark.parametrize(
    ("name", "linking_text", "linked_name", "write"),
    [
        ("a.usda", "#usda 1.0\n(subLayers = [@LINK@])", "b.usda", usd_text),
        ("a.kml", kml_text("LINK", 8, 49), "b.dae", collada_text),
    ],
)
def test_geometry_comes_only_from_the_models_own_folder(house, folder, name, linking_text, linked_name, write):
    for place in (folder, folder.parent):
        (place / linked_name).write_text(write(house.building, "old wall.png"))
    (folder / name).write_text(linking_text.replace("LINK", f"./{linked_name}"))
    assert folder / linked_name in open_model(folder / name).sources
    (folder / name).write_text(linking_text.replace("LINK", f"../{linked_name}"))
    with pytest.raises(RuntimeError, match="folder"):
        imported(folder / name)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_private_file_reaches_no_export(house, folder, suffix):
    (folder / f"house{suffix}").write_text(WRITERS[suffix](house.building, folder.parent / "key.png"))
    imported(folder / f"house{suffix}")
    out = folder.parent / "out"
    out.mkdir()
    for kind in ("fbx", "usd", "usdz"):
        bpy.ops.windowsmith.export_unity(filepath=str(out / f"house.{kind}"))
    bpy.ops.file.pack_all()
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "house.blend"), compress=False, copy=True)
    assert not any(SECRET in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_whole_export_reads_back_as_text_fbx(house, building, monkeypatch, tmp_path):
    from io_scene_fbx.parse_fbx import parse

    use_known_windows(monkeypatch, house)
    bpy.ops.windowsmith.enrich()
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"))
    root, _ = parse(str(tmp_path / "house.fbx"))
    (tmp_path / "text.fbx").write_text("".join(map(fbx_node_as_text, root.elems)))
    [found] = imported(tmp_path / "text.fbx")
    assert_reads_as(found, house.building)
    assert_same_windows([outline_of(window) for window in windows_in_scene()], house.windows)


@pytest.mark.parametrize("kind", ["usd", "usdz"])
def test_a_usd_export_reads_back_with_its_windows(house, building, monkeypatch, tmp_path, kind):
    use_known_windows(monkeypatch, house)
    bpy.ops.windowsmith.enrich()
    (tmp_path / "first").mkdir()
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "first" / f"house.{kind}"))
    shutil.move(tmp_path / "first", tmp_path / "moved")
    [found] = imported(tmp_path / "moved" / f"house.{kind}")
    assert_reads_as(found, house.building)
    assert_same_windows([outline_of(window) for window in windows_in_scene()], house.windows)


def test_the_command_enriches_a_zip_and_leaves_nothing_behind(
    house, house_folder, image, monkeypatch, tmp_path, capsys
):
    use_known_windows(monkeypatch, house)
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    archive = write_zip(tmp_path / "town.zip", obj_files(house_folder, image))
    assert windowsmith("enrich", archive, "-o", tmp_path / "out", "--export", "blend") == 0
    found = reported(tmp_path / "out" / "town.windows.json")
    assert_same_windows([window["outline"] for window in found], house.windows)
    assert not list((tmp_path / "temp").iterdir())
    assert "outside" not in capsys.readouterr().err
    assert windowsmith("enrich", archive, "-o", tmp_path / "out", "--export", "blend") == 0
    assert "up to date" in "".join(capsys.readouterr())
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out" / "town.blend"))
    assert bpy.data.images["wall.png"].packed_file.data == image


@pytest.mark.parametrize(
    ("more_files", "cause"),
    [
        ({"../escaped.txt": "x"}, "would land outside"),
        ({"a\\..\\..\\escaped.txt": "x"}, "would land outside"),
        ({"other.obj": ""}, "holds 2 models"),
        ({"zeros.bin": bytes(10**7)}, "the limits are"),
        ({"b/wall.png/more": "x"}, "a file and a folder"),
        ({"b/wall.png/more/deeper": "x", "b/wall.png.txt": "x"}, "a file and a folder"),
        ({"b": "x"}, "a file and a folder"),
    ],
)
def test_a_bad_archive_is_refused(house, house_folder, image, monkeypatch, tmp_path, more_files, cause):
    monkeypatch.setattr(archives, "LARGEST_UNPACKED_SIZE", 10**7)
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    archive = write_zip(tmp_path / "bad.zip", obj_files(house_folder, image) | more_files)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.windowsmith.import_model(filepath=str(archive))
    assert not list((tmp_path / "temp").iterdir())


def test_a_link_in_an_archive_leads_nowhere(house, house_folder, image, folder):
    files = obj_files(house_folder, image)
    del files["b/wall.png"]
    link = zipfile.ZipInfo("b/wall.png")
    link.external_attr = 0o120777 << 16
    [found] = imported(write_zip(folder / "house.zip", files | {link: str(folder / "old wall.png")}))
    assert found.textures == ()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.dae", "<COLLADA>", "XML of"),
        ("a.dae", '<!DOCTYPE a [<!ENTITY b "c">]><COLLADA/>', "DOCTYPE"),
        ("a.kml", "<kml><Placemark/></kml>", "places no COLLADA model"),
        ("a.kml", kml_text("gone.dae", 8, 49), "gone.dae"),
        ("a.fbx", "; FBX 7.4.0\nObjects: { Geometry: }}}", "braces do not pair up"),
        ("a.usd", "a letter", "cannot read this"),
        ("a.kmz", "a letter", "no complete ZIP"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.windowsmith.import_model(filepath=str(tmp_path / name))


@pytest.mark.parametrize(
    ("in_obj", "in_mtl"),
    [
        ((" ", " \\\r\n  "), (" ", " \\\n")),
        (("mtllib", "# from C:\\models\\\nmtllib"), ("", "")),
        (("\nf", " # a note\nfo"), (".png", ".png # the wall")),
        (("0.", "0,"), ("map_Kd", "map_kd")),
        (("house.mtl", "empty one.mtl house.mtl later.mtl"), ("", "")),
        (("house.mtl", '"empty one.mtl" "house.mtl"'), ("", "")),
        (("mtllib house.mtl", ""), ("", "")),
        (("", ""), ("map_Kd", "map_Kd -imfchan r -s 1 -o 0e0 -blendu off -mm 0 1 -t 0 0 -texres 512 -cc on")),
        ((" ", "\t"), ("map_Kd ", "\tmap_Kd\t")),
    ],
)
def test_obj_as_its_specification_and_its_exporters_have_it(house, folder, in_obj, in_mtl):
    write_obj(house.building, folder / "house.obj")
    (folder / "house.obj").write_text((folder / "house.obj").read_text().replace(*in_obj), newline="")
    (folder / "house.mtl").write_text("newmtl texture_0\nmap_Kd wall.png\n".replace(*in_mtl), newline="")
    shutil.copy(folder / "old wall.png", folder / "wall.png")
    (folder / "empty one.mtl").write_text("newmtl other\n")
    (folder / "later.mtl").write_text("newmtl texture_0\nmap_Kd gone.png\n")
    [found] = imported(folder / "house.obj")
    assert found.name == house.building.name
    assert_reads_as(found, house.building)


def test_an_obj_map_can_be_scaled_shifted_and_clamped(house, folder):
    write_obj(house.building, folder / "house.obj")
    (folder / "house.mtl").write_text("newmtl texture_0\nmap_Kd -s 2 -o .5 0.25 -clamp on old wall.png")
    [found] = imported(folder / "house.obj")
    assert found.uvs == pytest.approx(house.building.uvs * (2, 1) + (0.5, 0.25), abs=1e-5)
    assert found.textures[0].extension == "EXTEND"
