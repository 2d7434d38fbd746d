"""A mesh on the map, a mesh in a unit of its own, and what is exported beside a mesh that had to be converted."""

import csv
import json
from dataclasses import replace

import bpy
import numpy as np
import pyproj
import pytest

from support.box_houses import moved
from support.city_checks import schema_errors
from support.city_models import WallPicture, box_house, write_city
from support.helpers import assert_same_windows, reported, windowsmith
from support.known_windows import use_known_windows
from support.model_files import collada_text, imported, kml_text, write_zip
from windowsmith.core.city.model import objects_of
from windowsmith.core.city.sources import open_city
from windowsmith.core.formats.wavefront import write_obj

pytestmark = pytest.mark.usefixtures("empty_scene")
#: Each system -> a place in it, and the metres in its unit.
PLACES = {25832: ((458_900.25, 5_438_700.5, 110), 1), 2263: ((987_650.25, 211_230.5, 30), 1200 / 3937)}


@pytest.fixture
def known_windows(monkeypatch, house):
    use_known_windows(monkeypatch, house)


def assert_survey_is_around(folder, longitude, latitude):
    """The house's outermost walls are equally far from that place. Each row lies at a wall's middle."""
    rows = list(csv.DictReader((folder / "facades.csv").read_text("utf-8-sig").splitlines()))
    places = np.array([(float(row["longitude"]), float(row["latitude"])) for row in rows])
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    assert middle == pytest.approx((longitude, latitude), abs=5e-6)


@pytest.mark.parametrize("code", PLACES)
def test_a_mesh_with_its_reference_system_is_placed(house, known_windows, tmp_path, code):
    place, unit = PLACES[code]
    on_map = moved(house.building, place, 1 / unit)
    write_obj(on_map, tmp_path / "house.obj")
    options = ["--crs", f"EPSG:{code}", "-o", tmp_path / "out"]
    assert windowsmith("enrich", tmp_path / "house.obj", *options, "--export", "citygml,cityjson,3dtiles") == 0
    widths = sorted(window["width"] for window in reported(tmp_path / "out" / "house.windows.json"))
    assert widths == pytest.approx(sorted(np.linalg.norm(house.windows[:, 1] - house.windows[:, 0], axis=1)), abs=0.01)
    for name in ("house.gml", "house.city.json"):
        assert schema_errors(tmp_path / "out" / name) == set()
        city = open_city(tmp_path / "out" / name)
        [obj] = objects_of(city)
        corners = np.concatenate([polygon.rings[0] for polygon in obj.geometry_to_search.polygons])
        assert city.frame.crs.to_epsg() == code
        assert abs(city.frame.to_file(corners).min(axis=0) - on_map.vertices.min(axis=0)).max() < 0.01

    middle = (on_map.vertices.min(axis=0) + on_map.vertices.max(axis=0)) / 2
    degrees = pyproj.Transformer.from_crs(code, 4326, always_xy=True).transform(*middle[:2])
    assert windowsmith("survey", tmp_path / "house.obj", *options) == 0
    assert_survey_is_around(tmp_path / "out", *degrees)
    root = json.loads((tmp_path / "out" / "house_tiles" / "tileset.json").read_bytes())["root"]
    to_degrees = pyproj.Transformer.from_crs(4978, 4979, always_xy=True)
    tiles_middle = np.add(root["boundingVolume"]["box"][:3], root.get("transform", [0] * 16)[12:15])
    assert to_degrees.transform(*tiles_middle)[:2] == pytest.approx(degrees, abs=3e-4)


def test_a_kmz_needs_no_option_to_be_placed(house, known_windows, tmp_path):
    vertices = house.building.vertices
    centred = moved(house.building, -(vertices.min(axis=0) + vertices.max(axis=0)) / 2)
    files = {
        "doc.kml": kml_text("house.dae", 151.2, -33.9, heading=90),
        "house.dae": collada_text(centred, "wall.png"),
        "wall.png": house.building.textures[0].path.read_bytes(),
    }
    path = write_zip(tmp_path / "hall.kmz", files)
    assert windowsmith("enrich", path, "-o", tmp_path / "out", "--export", "cityjsonseq") == 0
    assert open_city(tmp_path / "out" / "hall.city.jsonl").frame.crs.to_epsg() == 32756
    assert windowsmith("survey", path, "-o", tmp_path / "out") == 0
    assert_survey_is_around(tmp_path / "out", 151.2, -33.9)


@pytest.mark.parametrize(
    ("crs", "cause"),
    [("nowhere", "is not known"), ("4326", "no map projection"), ("3857", "distorts"), ("2263", "outside the area")],
)
def test_a_system_that_cannot_be_the_meshs_is_refused(house, known_windows, tmp_path, capsys, crs, cause):
    write_obj(moved(house.building, PLACES[25832][0]), tmp_path / "house.obj")
    assert windowsmith("enrich", tmp_path / "house.obj", "-o", tmp_path / "out", "--crs", crs) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("factor", [0.1, 0.5, 2.5])
def test_a_model_in_its_own_unit_is_asked_for_its_scale(house, models, tmp_path, capsys, factor):
    write_obj(moved(house.building, scale=factor), tmp_path / "house.obj")
    assert windowsmith("enrich", tmp_path / "house.obj", "-o", tmp_path / "out") == 1
    assert "--scale" in capsys.readouterr().err
    assert windowsmith("enrich", tmp_path / "house.obj", "-o", tmp_path / "out", "--scale", 1 / factor) == 0
    found = reported(tmp_path / "out" / "house.windows.json")
    assert_same_windows([np.array(window["outline"]) / factor for window in found], house.windows)


def test_a_mesh_that_was_not_searched_is_exported_as_its_neighbour_is(house, known_windows, tmp_path):
    # In centimetres, and with Y up.
    on_its_side = replace(house.building, vertices=house.building.vertices[:, [0, 2, 1]] * (100, 100, -100))
    write_obj(on_its_side, tmp_path / "house.obj")
    bpy.ops.windowsmith.import_model(filepath=str(tmp_path / "house.obj"))
    building = bpy.context.active_object
    bpy.ops.windowsmith.enrich(up="y", unit="cm")
    bpy.ops.mesh.primitive_cube_add(size=200, location=(-500, 100, 0))
    building.select_set(True)
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "out.glb"))
    [cube] = [found for found in imported(tmp_path / "out.glb") if found.name == "Cube"]
    assert cube.vertices.min(axis=0) == pytest.approx((-6, -1, 0), abs=1e-3)
    assert cube.vertices.max(axis=0) == pytest.approx((-4, 1, 2), abs=1e-3)


def test_a_city_from_a_zip_keeps_its_theme_and_is_exported_later(house, known_windows, tmp_path):
    picture = WallPicture.of_generated(house)
    gml = write_city(tmp_path / "a.gml", [box_house(picture)], [("a", "gone.png"), ("b", "wall.png")])
    path = write_zip(tmp_path / "a.zip", {"a.gml": gml.read_text(), "wall.png": picture.path.read_bytes()})
    gml.unlink()
    bpy.ops.windowsmith.import_model(filepath=str(path), theme="b")
    bpy.ops.windowsmith.enrich()
    bpy.ops.windowsmith.export_city(filepath=str(tmp_path / "out.city.jsonl"))
    [obj] = objects_of(open_city(tmp_path / "out.city.jsonl"))
    assert obj.has_windows
    assert obj.geometry_to_search.polygons[0].texture.path.read_bytes() == picture.path.read_bytes()
