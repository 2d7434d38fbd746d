"""buildings.csv and facades.gpkg, which is read back with GDAL."""

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely

from support.survey_helpers import rows
from support.surveyed_blocks import block, publish_facades, rectangle
from windowsmith.core.city.mesh_frame import mesh_frame
from windowsmith.core.survey import geopackage
from windowsmith.core.survey.facade import Facade, Opening
from windowsmith.core.survey.placing import placed

#: A place in Berlin, in UTM zone 33.
CRS = "EPSG:25833"
EAST = 390_000
NORTH = 5_820_000


def read_layer(folder, name):
    """Returns a layer's geometries, and its columns by name."""
    description, _, geometries, columns = pyogrio.raw.read(folder / "facades.gpkg", layer=name)
    return shapely.from_wkb(geometries), dict(zip(description["fields"], map(list, columns), strict=True))


def block_in_berlin(name):
    return placed(block(name, rectangle(EAST, NORTH), foot=34), mesh_frame(CRS, np.array([EAST, NORTH, 34])))


def in_utm(geometry):
    """Returns a geometry's points in metres from the block's south-western corner."""
    points = shapely.get_coordinates(geometry, include_z=geometry.has_z)
    east, north = pyproj.Transformer.from_crs(4326, CRS, always_xy=True).transform(*points.T[:2])
    return np.column_stack([east - EAST, north - NORTH, points[:, 2:]])


def test_buildings_facades_and_windows_lie_where_they_stand_on_the_earth(tmp_path):
    publish_facades(tmp_path, block_in_berlin("Haus"))
    for layer in ("buildings", "facades", "windows"):
        assert pyogrio.read_info(tmp_path / "facades.gpkg", layer=layer)["crs"] == "EPSG:4326"
        assert shapely.is_valid(read_layer(tmp_path, layer)[0]).all()

    [footprint], building = read_layer(tmp_path, "buildings")
    assert shapely.Polygon(in_utm(footprint)).hausdorff_distance(shapely.box(0, 0, 10, 8)) < 0.005
    assert (building["height_m"], building["wall_area_m2"], building["glass_area_m2"]) == ([6], [216], [12])
    lines, facades = read_layer(tmp_path, "facades")
    assert in_utm(lines[0]) == pytest.approx(np.array([[0, 0, 0], [10, 0, 0]]), abs=0.005)
    assert facades["has_windows"] == [True] * 4
    outlines, windows = read_layer(tmp_path, "windows")
    assert windows["kind"] == ["window", "door"] * 4
    assert windows["facade"] == [0, 0, 1, 1, 2, 2, 3, 3]
    assert in_utm(outlines[0])[:3] == pytest.approx(np.array([[1, 0, 4], [3, 0, 4], [3, 0, 5.5]]), abs=0.005)


def test_the_layers_have_the_rows_and_the_values_of_the_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(geopackage, "FEATURES_AT_ONCE", 3)
    register = {"007": {"Straße": "Weg 'eins'", "name": "a", "Name": "b"}}
    publish_facades(tmp_path, [*block_in_berlin("007"), *block_in_berlin("8")], register=register)
    for layer in ("buildings", "facades"):
        _, columns = read_layer(tmp_path, layer)
        columns["register_Name"] = columns.pop("register_Name_")
        table = rows(tmp_path, f"{layer}.csv")
        for name in table[0]:
            for row, value in zip(table, columns[name], strict=True):
                if value is None or value != value:
                    assert row[name] == ""
                elif isinstance(value, str | np.bool_):
                    assert row[name].lower() == str(value).lower()
                else:
                    assert float(row[name]) == value
    assert [row["register_Straße"] for row in rows(tmp_path, "buildings.csv")] == ["Weg 'eins'", ""]


def test_a_model_that_is_on_no_map_keeps_its_metres_until_another_is_on_one(tmp_path):
    folder = tmp_path / "done! 100%.zip"
    publish_facades(folder, block("Shed"), name="shed")
    (tmp_path / "facades.gpkg").write_bytes((folder / "facades.gpkg").read_bytes())
    assert pyogrio.read_info(tmp_path / "facades.gpkg", layer="buildings")["crs"] is None
    assert read_layer(tmp_path, "buildings")[0][0].bounds == (0, 0, 10, 8)

    publish_facades(tmp_path / "both", block("Shed"), name="shed")
    publish_facades(tmp_path / "both", block_in_berlin("Haus"), name="berlin")
    footprints, buildings = read_layer(tmp_path / "both", "buildings")
    assert buildings["building"] == ["Haus", "Shed"]
    assert shapely.is_missing(footprints).tolist() == [False, True]


def test_pictures_and_empty_surveys_get_their_layers_too(tmp_path):
    publish_facades(tmp_path, [])
    assert pyogrio.list_layers(tmp_path / "facades.gpkg")[:, 0].tolist() == ["buildings", "facades", "windows"]
    assert rows(tmp_path, "buildings.csv") == []

    window = Opening(kind="window", x=10, y=20, width=30, height=40)
    publish_facades(tmp_path, [Facade("=street", 0, openings=[window])])
    [geometry], windows = read_layer(tmp_path, "windows")
    assert (geometry, windows["building"], windows["height"]) == (None, ["=street"], [40])
    assert [row["building"] for row in rows(tmp_path, "buildings.csv")] == ["'=street"]
