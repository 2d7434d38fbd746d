"""CityGML and CityJSON in, LoD3 out."""

import csv
import json
import shutil
from dataclasses import replace

import bpy
import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from support.city_checks import assert_real_openings, schema_errors
from support.helpers import assert_same_windows, reported, windowsmith
from support.scene_helpers import select, windows_in_scene
from windowsmith.core.city import sources
from windowsmith.core.city.frame import Frame
from windowsmith.core.city.model import Polygon
from windowsmith.core.city.openings import cut_openings
from windowsmith.core.formats.report import ReportedWindow
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes.outlines import normal_of

pytestmark = pytest.mark.usefixtures("models")
BOTH = "--export", "citygml,cityjson"
SHIFT = np.array([458_900.12, 5_438_785.37, 112.5])


def outlines(path):
    return [np.array(window["outline"]) for window in reported(path)]


def assert_written(folder, name, data, to_metres=lambda points: points, source=None):
    """Both exports are valid, and hold the report's windows to the millimetre."""
    wanted = [to_metres(outline) for outline in outlines(folder / f"{name}.windows.json")]
    for path in (folder / f"{name}.gml", folder / f"{name}.city.json"):
        assert schema_errors(path, data) <= (schema_errors(source, data) if source else set())
        assert_same_windows(assert_real_openings(path, to_metres), wanted, least_iou=0.99, off_plane=0.002)


def assert_keeps_everything(source, written):
    def contents(path):
        elements = etree.parse(path).iter(etree.Element)
        return [(e.tag, (e.text or "").strip(), e.attrib.get("name")) for e in elements if "imageURI" not in e.tag]

    remaining = iter(contents(written))
    assert all(entry in remaining for entry in contents(source))


@pytest.fixture(scope="module")
def city(house, models, tmp_path_factory):
    """The house at map coordinates, as CityGML 3.0 and as CityJSON, each with LoD2 and LoD3."""
    folder = tmp_path_factory.mktemp("city")
    write_obj(replace(house.building, vertices=house.building.vertices + SHIFT), folder / "house.obj")
    assert windowsmith("enrich", folder / "house.obj", "-o", folder / "lod3", *BOTH) == 0
    return folder / "lod3"


@pytest.fixture
def lod2(city, tmp_path):
    """Those two files without their LoD3."""
    folder = shutil.copytree(city, tmp_path / "lod2")
    tree = etree.parse(folder / "house.gml")
    etree.strip_elements(tree, "{*}lod3MultiSurface", "{*}fillingSurface", "{*}genericAttribute")
    (second := tree.findall(".//{*}appearance")[1]).getparent().remove(second)
    tree.write(folder / "house.gml")
    model = json.loads((folder / "house.city.json").read_bytes())
    model["CityObjects"]["Apartments"]["geometry"].pop()
    (folder / "house.city.json").write_text(json.dumps(model))
    return folder


def test_a_mesh_becomes_citygml_3_and_cityjson(city, house, data):
    assert_written(city, "house", data)
    assert_same_windows(outlines(city / "house.windows.json"), house.windows + SHIFT, off_plane=1e-3)
    attributes = json.loads((city / "house.city.json").read_bytes())["CityObjects"]["Apartments"]["attributes"]
    assert (attributes["windowsmith_window_count"], attributes["windowsmith_storeys"]) == (len(house.windows), 2)


def test_citygml_3_is_read_and_a_file_with_lod3_is_not_added_to(city, lod2, house, data, tmp_path):
    assert windowsmith("enrich", lod2 / "house.gml", city / "house.gml", "-o", tmp_path, *BOTH) == 0
    for name in ("house", "house-2"):
        assert_same_windows(outlines(tmp_path / f"{name}.windows.json"), house.windows + SHIFT, off_plane=1e-3)
        assert len(assert_real_openings(tmp_path / f"{name}.gml")) == len(house.windows)
    assert_written(tmp_path, "house", data)
    assert_keeps_everything(lod2 / "house.gml", tmp_path / "house.gml")


def test_cityjson_1_1_with_parts_in_degrees_and_a_party_wall(lod2, house, data, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "GROUP", 1)
    model = json.loads((lod2 / "house.city.json").read_bytes())
    part = model["CityObjects"].pop("Apartments") | {"type": "BuildingPart", "parents": ["街区 1"]}
    metres = np.array(model["vertices"]) * model["transform"]["scale"] + model["transform"]["translate"]
    # A bare block that stands against the north wall.
    block = np.array(list(np.ndindex(2, 2, 2))) * (30, 10, 12) + (-15, 9.05, 0) + SHIFT
    sides = np.array([[0, 4, 5, 1], [2, 3, 7, 6], [0, 1, 3, 2], [4, 6, 7, 5], [1, 5, 7, 3]])[:, None] + len(metres)
    neighbour = {"type": "Building", "geometry": [{"type": "MultiSurface", "lod": "1", "boundaries": sides.tolist()}]}
    model["CityObjects"] = {"wing": part, "next": neighbour, "街区 1": {"type": "Building", "children": ["wing"]}}
    projection = pyproj.Transformer.from_crs(25832, 4258)
    degrees = np.column_stack(projection.transform(*np.concatenate([metres, block]).T))
    model["transform"] = {"scale": [1e-9, 1e-9, 0.01], "translate": degrees[0].tolist()}
    model["vertices"] = np.round((degrees - degrees[0]) / model["transform"]["scale"]).astype(int).tolist()
    model |= {"version": "1.1", "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/4258"}}
    (lod2 / "house.city.json").write_text("\ufeff" + json.dumps(model), "utf-8")

    def to_metres(points):
        return np.column_stack(projection.transform(*points.T, direction="INVERSE"))

    assert windowsmith("enrich", lod2 / "house.city.json", "-o", tmp_path, *BOTH) == 0
    in_the_open = house.windows[~np.isclose(house.windows[..., 1], 9).all(axis=1)]
    assert_same_windows(list(map(to_metres, outlines(tmp_path / "house.windows.json"))), in_the_open + SHIFT)
    assert_written(tmp_path, "house", data, to_metres)
    written = json.loads((tmp_path / "house.city.json").read_bytes())["CityObjects"]
    assert (written["next"], written["街区 1"]) == (neighbour, model["CityObjects"]["街区 1"])


def test_berlin_has_the_same_windows_as_its_obj(data, berlin_report, tmp_path):
    source = data / "models" / "berlin" / "berlin.gml"
    assert windowsmith("enrich", source, "-o", tmp_path, *BOTH) == 0
    assert_written(tmp_path, "berlin", data)
    assert_keeps_everything(source, tmp_path / "berlin.gml")
    from_gml, from_obj = (
        np.array([o.mean(axis=0) for o in outlines(p)]) for p in (tmp_path / "berlin.windows.json", berlin_report)
    )
    # The two split their n-gons differently, which shifts the texture a little and tips a few doubtful windows.
    # Half the smallest window still tells one window from the next.
    distances = np.linalg.norm(from_gml[:, None] - (390_445, 5_819_209, 33) - from_obj, axis=2)
    assert min((distances.min(axis=axis) < 0.3).mean() for axis in (0, 1)) > 0.95


def test_haneda_in_degrees_keeps_its_solids_and_attributes(data, tmp_path):
    [source] = (data / "models" / "haneda_citygml").glob("*.gml")
    assert windowsmith("enrich", source, "-o", tmp_path, *BOTH) == 0
    projection = pyproj.Transformer.from_crs(6668, 32654)
    assert_written(tmp_path, source.stem, data, lambda p: np.column_stack(projection.transform(*p.T)), source)
    assert_keeps_everything(source, tmp_path / source.name)
    assert len(etree.parse(tmp_path / source.name).findall(".//{*}lod3Solid")) == 8
    windows = reported(tmp_path / f"{source.stem}.windows.json")
    assert windows
    assert all(35.53 < w["outline"][0][0] < 35.55 and 0.2 < w["height"] < 8 for w in windows)


def test_fzk_has_nine_rectangular_and_two_round_windows(data, tmp_path):
    source = data / "models" / "fzk_cityjson" / "fzk_haus.city.json"
    assert windowsmith("enrich", source, "-o", tmp_path, *BOTH) == 0
    assert_written(tmp_path, "fzk_haus", data)
    windows = [window for window in reported(tmp_path / "fzk_haus.windows.json") if window["height"] < 1.6]
    assert sorted(len(window["outline"]) > 7 for window in windows) == [False] * 9 + [True] * 2
    old, new = (json.loads(path.read_bytes()) for path in (source, tmp_path / source.name))
    [before], [after] = old["CityObjects"].values(), new["CityObjects"].values()
    assert (after["geometry"][0], new["metadata"]) == (before["geometry"][0], old["metadata"])
    assert before["attributes"].items() <= after["attributes"].items()
    assert after["geometry"][1]["material"]["unnamed"]["values"][0].count(0) == 1


@pytest.mark.parametrize("name", ["house.gml", "house.city.json"])
def test_import_correct_and_export_in_blender(empty_scene, lod2, house, tmp_path, name):
    bpy.ops.windowsmith.import_model(filepath=str(lod2 / name))
    building = bpy.context.active_object
    assert list(bpy.context.scene["windowsmith_origin"]) == [458_900, 5_438_800, 100]
    assert building.data["surface_types"] == "RoofSurface,WallSurface"
    bpy.ops.windowsmith.enrich()
    # Over the wall's edge, in a building that was then moved and renamed.
    select(windows_in_scene()[0])
    bpy.ops.windowsmith.reshape(left=-1.2)
    building.location.x, building.name = 50, "renamed"
    with pytest.raises(RuntimeError, match="imported from; choose another name"):
        bpy.ops.windowsmith.export_city(filepath=str(lod2 / name))
    bpy.ops.windowsmith.export_city(filepath=str(tmp_path / name))
    written = assert_real_openings(tmp_path / name)
    assert_same_windows(written, house.windows + SHIFT, least_iou=0.5, off_plane=0.002)
    north = [ring - SHIFT for ring in written if normal_of(ring)[1] > 0.9]
    assert np.concatenate(north)[:, 0].max() == pytest.approx(11.98, abs=0.002)


@given(st.integers(0, 2**32 - 1))
def test_any_windows_leave_a_valid_wall_of_the_same_area(seed):
    rng = np.random.default_rng(seed)
    turn = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(turn), np.sin(turn), 0], [0, 0, 1]])
    gable, hole = np.array([(0, 0), (10, 0), (10, 4), (5, 7), (0, 4)]), bx.corners(np.array([4, 2, 6, 3]))[::-1]
    boxes = bx.around(rng.uniform((1, 0.6), (9, 4), (8, 2)), rng.uniform(0.8, 2.5, (8, 2)))
    windows = [
        ReportedWindow("w", str(n), "window", 1, 0, 1, 1, (bx.corners(b) @ axes + SHIFT).tolist())
        for n, b in enumerate(boxes)
    ]
    [(wall, openings)], trimmed = cut_openings([Polygon([ring @ axes + SHIFT for ring in (gable, hole)])], windows)
    exterior, *holes = ((ring - SHIFT) @ axes.T for ring in wall.rings)
    assert shapely.Polygon(exterior, holes).is_valid
    assert len(openings) == len(trimmed) == 8
    assert all(
        shapely.box(*box).buffer(1e-6).contains(shapely.Polygon((w.outline - SHIFT) @ axes.T))
        for box, w in zip(boxes, trimmed, strict=True)
    )


@pytest.mark.parametrize(
    ("name", "corner", "east"),
    [
        ("EPSG:25832", (458_900, 5_438_785, 0), (1, 0, 0)),
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH", (458_900, 5_438_785, 0), (1, 0, 0)),
        ("urn:ogc:def:crs,crs:EPSG:6.12:31467,crs:EPSG:6.12:5783", (3_513_000, 5_403_000, 0), (1, 0, 0)),
        ("EPSG:31467", (5_403_000, 3_513_000, 0), (0, 1, 0)),
        ("EPSG:2263", (987_000, 210_000, 0), (1 / 0.3048, 0, 0)),
        ("http://www.opengis.net/def/crs/EPSG/0/6697", (35.5, 139.7, 0), (0, 1 / 90_700, 0)),
        ("EPSG:6697", (139.7, 35.5, 0), (1 / 90_700, 0, 0)),
        ("EPSG:4978", (4_500_000, 0, 4_490_000), (0, 1, 0)),
    ],
)
def test_a_metre_east_in_any_reference_system(name, corner, east):
    points = np.array([corner, np.add(corner, east)], dtype=float)
    frame = Frame(name, points)
    assert np.allclose(np.diff(frame.to_metres(points), axis=0), (1, 0, 0), atol=0.04)
    assert (abs(frame.to_file(frame.to_metres(points)) - points) < frame.step).all()


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("house.gml", lambda text: text[:4000], "XML is broken"),
        ("house.gml", lambda text: text.replace("citygml/3.0", "citygml/0.4"), "not CityGML 1.0, 2.0 or 3.0"),
        ("house.gml", lambda text: '<!DOCTYPE a [<!ENTITY b SYSTEM "house.city.json">]>' + text, "has a DOCTYPE"),
        ("house.gml", lambda text: text.replace("<gml:name>", "<a>" * 9999, 1), "XML is broken"),
        ("house.gml", lambda text: text.replace(".1200 ", ".12x ", 1), "is no list of 3D points"),
        ("house.city.json", lambda text: text[:500], "JSON is broken"),
        ("house.city.json", lambda text: text.replace("[[0, ", "[[99999, ", 1), "city model is damaged"),
        ("house.city.json", lambda text: text.replace('"transform"', '"other"'), "'transform' is missing"),
        ("house.city.json", lambda text: text.replace('"texture"', '"other"'), "No building has a textured wall"),
    ],
)
def test_a_bad_file_gets_one_line(lod2, tmp_path, capfd, name, spoil, message):
    (lod2 / name).write_text(spoil((lod2 / name).read_text()))
    assert windowsmith("enrich", lod2 / name, "-o", tmp_path / "out", *BOTH) == 1
    assert message in capfd.readouterr().err
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("name", ["house.gml", "house.city.json"])
def test_a_city_without_its_images_is_surveyed_as_unreadable(lod2, tmp_path, capfd, name):
    shutil.rmtree(lod2 / "house_textures")
    assert windowsmith("survey", lod2 / name, "-o", tmp_path / "out") == 0
    assert "warning: " in capfd.readouterr().err
    with (tmp_path / "out" / "facades.csv").open(encoding="utf-8-sig") as file:
        assert [row["has_windows"] for row in csv.DictReader(file)] == [""] * 6
    assert windowsmith("enrich", lod2 / name, "-o", tmp_path / "out") == 1
