"""Tilesets through the command and File > Import, and their windows in CesiumJS."""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from urllib.parse import urlparse

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from support.box_houses import HEIGHT, WIDTH, WINDOWS, front_piece, moved, painted_front
from support.helpers import assert_same_windows, reported, windowsmith
from support.survey_helpers import rows
from support.tilesets import Model, apply, b3dm, ktx2, on_the_globe, write_flat_tileset
from windowsmith.cli.batch import running, tileset_parts
from windowsmith.cli.batch.planning import plan_inputs
from windowsmith.core.formats.kinds import MODEL_SUFFIXES
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.tiles import plan as planning
from windowsmith.core.tiles.contents import Content, read_content

GLOBE = on_the_globe()
FRONT_WINDOWS = [np.insert(bx.corners(box), 1, 0, axis=1) for box in WINDOWS]


def local_outlines(report):
    return [apply(np.linalg.inv(GLOBE), window["outline"]) for window in reported(report)]


def named_tile(building, name):
    return b3dm(Model(building, feature=0).glb(), {"gml_id": [name], "storeys": [2]}, count=1)


@pytest.fixture
def front(tmp_path):
    return front_piece("front", painted_front(tmp_path / "front.png"))


@pytest.fixture(scope="module")
def town(house, models, tmp_path_factory):
    """A folder with the house as the tileset `town`, and its results in `out`."""
    folder = tmp_path_factory.mktemp("tiles")
    tileset = write_flat_tileset(folder / "town", [named_tile(house.building, "Büro 1")])
    assert windowsmith("enrich", tileset, "-o", folder / "out", "--export", "3dtiles,blend,cityjson,glb") == 0
    return folder


def test_a_tileset_gives_the_windows_of_the_same_house_in_obj(town, house, tmp_path):
    write_obj(house.building, tmp_path / "house.obj")
    assert windowsmith("enrich", tmp_path / "house.obj", "-o", tmp_path) == 0
    from_obj = [window["outline"] for window in reported(tmp_path / "house.windows.json")]
    report = town / "out" / "town.windows.json"
    assert len(from_obj) > 20
    assert_same_windows(local_outlines(report), from_obj, least_iou=0.9)
    [building] = json.loads(report.read_bytes())["buildings"]
    assert building["name"] == "Büro 1"
    assert building["attributes"] == {"gml_id": "Büro 1", "storeys": 2}


def test_the_blend_export_has_the_reported_windows_and_its_images(town, addon):
    addon.ops.wm.open_mainfile(filepath=str(town / "out" / "town.blend"))
    windows = addon.data.objects["Büro 1"].children
    assert {obj.name for obj in windows} == {window["name"] for window in reported(town / "out" / "town.windows.json")}
    assert all(obj.data.materials for obj in windows)
    assert all(image.packed_file and image.size[0] for image in addon.data.images)


def test_the_glb_export_is_upright_near_its_origin_and_textured(town, addon, empty_scene):
    addon.ops.import_scene.gltf(filepath=str(town / "out" / "town.glb"))
    building = addon.data.objects["Büro 1"]
    assert len(building.children) == len(reported(town / "out" / "town.windows.json"))
    assert building.matrix_world.translation.length < 200
    assert building.dimensions.z == pytest.approx(7.7, abs=0.01)
    assert addon.data.images
    assert all(image.size[0] for image in addon.data.images)


def test_a_run_into_the_tilesets_parent_skips_its_own_export_and_is_then_up_to_date(front, models, tmp_path, capsys):
    write_flat_tileset(tmp_path / "all" / "street", [named_tile(front, "A")])
    for _ in range(2):
        assert windowsmith("enrich", tmp_path / "all", "-o", tmp_path / "all", "--export", "3dtiles") == 0
    assert "0 done; 1 up to date; 0 failed" in capsys.readouterr().out
    (tmp_path / "all" / "street" / "0.b3dm").write_bytes(named_tile(front, "B"))
    assert windowsmith("enrich", tmp_path / "all", "-o", tmp_path / "all", "--export", "3dtiles") == 0
    assert json.loads((tmp_path / "all" / "street.windows.json").read_bytes())["buildings"][0]["name"] == "B"


def test_a_folder_gives_each_outermost_tileset_and_each_lone_tile(tmp_path):
    for name in ("a/tileset.json", "a/0.glb", "a/b/tileset.json", "a/b/0.b3dm", "a/own.obj", "c/lone.cmpt"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).touch()
    planned = plan_inputs([tmp_path / "in"], tmp_path / "out", writer="enrich", suffixes=MODEL_SUFFIXES)
    names = [(one.destination.folder / one.destination.name).relative_to(tmp_path / "out") for one in planned]
    assert sorted(name.as_posix() for name in names) == ["a", "a/own", "c/lone"]


def quarters_of(front):
    """The front as four tiles, whose borders run through the middles of a row and of a column of windows."""
    boxes = [(x0, y0, x1, y1) for x0, x1 in ((0, 6), (6, WIDTH)) for y0, y1 in ((0, 4.6), (4.6, HEIGHT))]
    return [b3dm(Model(front_piece("", front.textures[0], box)).glb()) for box in boxes]


@pytest.mark.parametrize("buildings_in_a_part", [60, 1])
def test_a_wall_across_tiles_has_each_window_once_and_whole(buildings_in_a_part, front, models, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "PART_BUILDINGS", buildings_in_a_part)
    assert windowsmith("enrich", write_flat_tileset(tmp_path / "cut", quarters_of(front)), "-o", tmp_path) == 0
    assert_same_windows(local_outlines(tmp_path / "cut.windows.json"), FRONT_WINDOWS)


def test_a_wall_across_tiles_is_one_row_of_the_survey(front, models, tmp_path):
    write_flat_tileset(tmp_path / "cut", quarters_of(front))
    assert windowsmith("survey", tmp_path / "cut", "-o", tmp_path / "out") == 0
    [row] = rows(tmp_path / "out")
    assert int(row["window_count"]) == len(WINDOWS)
    assert float(row["area_m2"]) == pytest.approx(WIDTH * HEIGHT, abs=0.2)
    assert float(row["azimuth"]) == pytest.approx(180, abs=2)


@pytest.fixture
def street(front, models, tmp_path, monkeypatch):
    """A tileset of three parts, and the list of those that this process has searched."""
    monkeypatch.setattr(planning, "PART_BUILDINGS", 1)
    searched = []
    search_part = tileset_parts.search_part

    def note_and_search(part, *arguments, **options):
        searched.append(part.buildings[0].name)
        if searched == ["0", "1"]:
            raise KeyboardInterrupt
        return search_part(part, *arguments, **options)

    monkeypatch.setattr(tileset_parts, "search_part", note_and_search)
    tiles = [named_tile(moved(front, (100 * number, 0, 0)), str(number)) for number in range(3)]
    return write_flat_tileset(tmp_path / "street", tiles), searched


def test_a_stopped_run_goes_on_with_the_part_that_it_had_reached(street, tmp_path):
    tileset, searched = street
    assert windowsmith("enrich", tileset, "-o", tmp_path / "out") == 130
    assert windowsmith("enrich", tileset, "-o", tmp_path / "out") == 0
    assert searched == ["0", "1", "1", "2"]
    names = [window["name"] for window in reported(tmp_path / "out" / "street.windows.json")]
    assert names == [f"window_{number}" for number in range(3 * len(WINDOWS))]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [".windowsmith", "street.windows.json"]


def test_a_part_whose_tile_changed_after_the_stop_is_searched_again(street, front, tmp_path):
    tileset, searched = street
    assert windowsmith("enrich", tileset, "-o", tmp_path / "out") == 130
    (tileset.parent / "0.b3dm").write_bytes(b3dm(Model(front, feature=0).glb(), {"gml_id": ["0"]}, count=1))
    assert windowsmith("enrich", tileset, "-o", tmp_path / "out") == 0
    assert searched == ["0", "1", "0", "1", "2"]


def note_results(results, remove_folder, folder, **options):
    """Lists the parts' results in a working folder as it is deleted."""
    if Path(folder).name.endswith("-parts"):
        results.extend(Path(folder).glob("*.json"))
    remove_folder(folder, **options)


def test_workers_share_the_parts_of_one_tileset(front, models, tmp_path, monkeypatch):
    model = Model()
    # Small bare pieces fill the first part, and take no time to search.
    for number in range(planning.PART_BUILDINGS):
        model.add_building(moved(front, (200 + number, 0, 0), scale=0.01), feature=number)
    tiles = [named_tile(front, "first"), b3dm(model.glb()), named_tile(moved(front, (100, 0, 0)), "last")]
    tileset = write_flat_tileset(tmp_path / "street", tiles)
    assert len(planning.plan_tileset(tileset, "auto", "auto", lambda *_: None).parts) == 2
    left_by_workers = []
    monkeypatch.setattr(running.shutil, "rmtree", partial(note_results, left_by_workers, shutil.rmtree))
    assert windowsmith("enrich", tileset, "-o", tmp_path, "--workers", 2) == 0
    # The task that puts them together would leave two more if it did not recognise these.
    assert len(left_by_workers) == 2
    expected = FRONT_WINDOWS + [outline + np.array([100, 0, 0]) for outline in FRONT_WINDOWS]
    assert_same_windows(local_outlines(tmp_path / "street.windows.json"), expected)


def test_import_makes_named_buildings_in_which_windows_can_be_found(addon, empty_scene, front, tmp_path):
    tiles = [named_tile(front, "A"), named_tile(moved(front, (20, 0, 0)), "B")]
    assert addon.ops.windowsmith.import_model(filepath=str(write_flat_tileset(tmp_path, tiles))) == {"FINISHED"}
    assert sorted((obj.name, obj["storeys"]) for obj in addon.context.selected_objects) == [("A", 2), ("B", 2)]
    addon.ops.windowsmith.enrich()
    assert [len(addon.data.objects[name].children) for name in "AB"] == [len(WINDOWS)] * 2


def with_meshopt(front):
    return Model(front, codec="meshopt")


def with_ktx2(front):
    model = Model(front)
    model.json["images"] = [{"bufferView": model.add_view(ktx2(read_picture(front.textures[0].path)))}]
    model.json["textures"] = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
    model.require("KHR_texture_basisu")
    return model


def repeating_one_way(front):
    model = Model(front)
    model.json["textures"][0]["sampler"] = model.append("samplers", {"wrapS": 10497, "wrapT": 33071})
    return model


@pytest.mark.parametrize("make", [with_meshopt, with_ktx2, repeating_one_way])
def test_a_glb_that_blender_cannot_read_alone_gives_its_windows(make, front, models, tmp_path):
    (tmp_path / "a.glb").write_bytes(make(front).glb())
    assert windowsmith("enrich", tmp_path / "a.glb", "-o", tmp_path) == 0
    assert_same_windows([window["outline"] for window in reported(tmp_path / "a.windows.json")], FRONT_WINDOWS)


def test_a_glb_keeps_its_16_bit_feature_ids_on_import(addon, empty_scene, front, tmp_path):
    model = Model(front, feature=7)
    model.add_building(moved(front, (20, 0, 0)), feature=300)
    (tmp_path / "a.glb").write_bytes(model.glb())
    addon.ops.windowsmith.import_model(filepath=str(tmp_path / "a.glb"))
    assert {entry.value for entry in addon.context.active_object.data.attributes["_BATCHID"].data} == {7, 300}


def test_a_glb_with_an_unknown_extension_is_refused_with_its_name(front, models, tmp_path, capsys):
    model = Model(front)
    model.require("VENDOR_squeeze")
    (tmp_path / "a.glb").write_bytes(model.glb())
    assert windowsmith("enrich", tmp_path / "a.glb", "-o", tmp_path) == 1
    assert "needs the extension VENDOR_squeeze" in capsys.readouterr().err


def test_a_city_models_windows_are_exported_onto_the_globe(town, tmp_path):
    city = json.loads((town / "out" / "town.city.json").read_bytes())
    city.setdefault("metadata", {})["referenceSystem"] = "https://www.opengis.net/def/crs/EPSG/0/32633"
    shutil.copytree(town / "out" / "town_textures", tmp_path / "town_textures")
    (tmp_path / "a.city.json").write_text(json.dumps(city))
    assert windowsmith("enrich", tmp_path / "a.city.json", "-o", tmp_path, "--export", "3dtiles") == 0
    tileset = tmp_path / "a_tiles" / "tileset.json"
    pieces = read_content(Content.at(tileset.with_name("0.glb"), tileset, np.eye(4), "y"), tileset).pieces
    middles = np.array([piece.corners.mean(axis=(0, 1)) for piece in pieces])
    windows = reported(town / "out" / "town.windows.json")
    assert len(pieces) == len(windows)
    for window in windows:
        assert np.linalg.norm(middles - np.mean(window["outline"], axis=0), axis=1).min() < 0.1


PAGE = """<link rel="stylesheet" href="/cesium/Widgets/widgets.css"><script src="/cesium/Cesium.js"></script>
<body style="margin: 0"><div id="view" style="height: 100vh"></div>"""
SHOW_AND_PICK = """async ({eye, direction, up, targets}) => {
    const options = {globe: false, baseLayer: false, skyBox: false, skyAtmosphere: false, useDefaultRenderLoop: false};
    const {scene} = new Cesium.CesiumWidget("view", {...options, msaaSamples: 1});
    const point = (xyz) => Cesium.Cartesian3.fromArray(xyz);
    scene.camera.setView({destination: point(eye), orientation: {direction: point(direction), up: point(up)}});
    scene.light = new Cesium.DirectionalLight({direction: point(direction), intensity: 2});
    const tilesets = [];
    for (const address of ["/files/town/tileset.json", "/files/out/town_tiles/tileset.json"]) {
        tilesets.push(scene.primitives.add(await Cesium.Cesium3DTileset.fromUrl(address)));
    }
    const deadline = Date.now() + 45000;
    do {
        scene.render();
        await new Promise((resume) => setTimeout(resume, 50));
    } while (!tilesets.every((tileset) => tileset.tilesLoaded) && Date.now() < deadline);
    scene.render();
    return targets.map((target) => {
        const feature = scene.pick(scene.cartesianToCanvasCoordinates(point(target)));
        return Object.fromEntries(feature.getPropertyIds().map((name) => [name, feature.getProperty(name)]));
    });
}"""


def test_cesium_shows_the_windows_over_the_original_and_picks_one(town, tmp_path):
    cesium = os.environ.get("WINDOWSMITH_CESIUM")
    if not cesium:
        pytest.skip("set WINDOWSMITH_CESIUM to the Build/Cesium folder of npm's package cesium, as .ci/run does")
    folders = {"cesium": Path(cesium), "files": town}

    def serve(route):
        top, _, rest = urlparse(route.request.url).path[1:].partition("/")
        if top in folders:
            route.fulfill(path=folders[top] / rest)
        else:
            route.fulfill(body=PAGE, content_type="text/html")

    report = town / "out" / "town.windows.json"
    middles = np.array([outline.mean(axis=0) for outline in local_outlines(report)])
    southernmost = middles[:, 1].argmin()
    window = reported(report)[southernmost]
    wall_above_it = middles[southernmost] + (0, 0, window["height"] / 2 + 0.4)
    view = {
        "eye": apply(GLOBE, (0, -32, 4)).tolist(),
        "direction": GLOBE[:3, 1].tolist(),
        "up": GLOBE[:3, 2].tolist(),
        "targets": apply(GLOBE, [middles[southernmost], wall_above_it]).tolist(),
    }
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 800, "height": 450})
        # Every request is answered from the disk, and none reaches a network.
        page.route("**/*", serve)
        page.goto("http://viewer.invalid/")
        picked_window, picked_wall = page.evaluate(SHOW_AND_PICK, view)
        page.screenshot(path=tmp_path / "cesium.png")
    keys = ("id", "kind", "width", "height", "score", "floor", "column", "type")
    assert picked_window == {"building": "Büro 1", **{key: window[key] for key in keys}}
    assert picked_wall == {"gml_id": "Büro 1", "storeys": 2}
