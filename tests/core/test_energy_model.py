"""The HBJSON export, judged by Honeybee on the file as it is read back."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely
from honeybee.model import Model
from honeybee_schema.model import Model as ModelSchema
from hypothesis import given, settings
from hypothesis import strategies as st

from support.surveyed_blocks import block, prism, rectangle, wall
from windowsmith.core.city.groups import in_groups
from windowsmith.core.city.mesh_frame import mesh_frame
from windowsmith.core.city.sources import open_city
from windowsmith.core.energy.hbjson import write_hbjson
from windowsmith.core.energy.site import read_site
from windowsmith.core.errors import InputError
from windowsmith.core.survey.database import open_database
from windowsmith.core.survey.facade import MEASURED, UNREADABLE, Facade
from windowsmith.core.survey.outlines import shape_of
from windowsmith.core.survey.placing import placed
from windowsmith.core.survey.source import SurveySource


def export(folder, facades, others=()):
    """Returns the valid model of an input, and what the user is told. `others` are the facades of another input."""
    with open_database(folder) as database:
        for name, own in (("town", facades), ("others", others)):
            database.store_input(SurveySource(path=None, name=name, unsaved_id=name), own, None)
        written = write_hbjson(read_site(database, "town"), "town", folder / "town.hbjson")
    ModelSchema.model_validate_json((folder / "town.hbjson").read_bytes())
    model = Model.from_hbjson(str(folder / "town.hbjson"))
    assert model.check_all(raise_exception=False) == ""
    return model, " ".join(written.warnings)


def with_triangles(facades, triangles):
    return [replace(facades[0], shape=replace(facades[0].shape, triangles=np.array(triangles).tolist())), *facades[1:]]


def boundary_areas(folder, model, room):
    """Returns a room's square metres by boundary condition, as the file has them."""
    faces = json.loads((folder / "town.hbjson").read_bytes())["rooms"][room]["faces"]
    areas = Counter()
    for face, stored in zip(model.rooms[room].faces, faces, strict=True):
        areas[stored["boundary_condition"]["type"]] += round(face.area)
    return areas


@pytest.mark.parametrize("triangle_count", [12, 10], ids=["closed", "without a floor"])
def test_a_building_is_a_room_with_its_apertures_and_doors(tmp_path, triangle_count):
    house = with_triangles(block("Haus Nr. 1 / 東京", foot=30), prism(rectangle(), 30)[:triangle_count])
    model, warnings = export(tmp_path, house)
    [room] = model.rooms
    assert (room.display_name, len(room.faces), warnings) == ("Haus Nr. 1 / 東京", 6, "")
    assert room.volume == pytest.approx(480)
    assert boundary_areas(tmp_path, model, 0) == {"Outdoors": 216 + 80, "Ground": 80}
    assert [aperture.area for aperture in model.apertures] == pytest.approx([3] * 4, abs=0.001)
    assert [door.area for door in model.doors] == pytest.approx([2] * 4, abs=0.02)
    [southern] = [aperture for aperture in model.apertures if aperture.normal.y < -0.9]
    assert tuple(southern.center) == pytest.approx((2, 0, 4.75), abs=0.001)


def test_wings_that_stand_back_to_back_make_one_room(tmp_path):
    wings = np.concatenate([prism(rectangle()), prism(rectangle(10, 2, 5, 4), height=3)])
    model, warnings = export(tmp_path, with_triangles(block("House"), wings))
    assert model.rooms[0].volume == pytest.approx(480 + 60)
    assert "Simplified" not in warnings


def test_walls_that_a_crack_keeps_apart_are_adiabatic(tmp_path):
    wings = np.concatenate([prism(rectangle()), prism(rectangle(10.1, 0, 5, 8))])
    house = [replace(facade, openings=[]) for facade in block("House")]
    model, _ = export(tmp_path, with_triangles(house, wings))
    assert boundary_areas(tmp_path, model, 0)["Adiabatic"] == 2 * 48


def test_a_building_that_does_not_close_is_simplified_and_keeps_its_windows(tmp_path):
    without_west_wall = np.delete(prism(rectangle()), [6, 7], axis=0)
    penthouse = prism(rectangle(2, 2, 4, 4), foot=5, height=4)[:10]
    model, warnings = export(tmp_path, with_triangles(block("House"), [*without_west_wall, *penthouse]))
    assert model.rooms[0].volume == pytest.approx(480 + 48, abs=0.1)
    assert len(model.apertures) == 4
    assert 'Simplified, with flat roofs: "House"' in warnings


def test_a_party_wall_is_adiabatic_and_an_unreadable_neighbour_is_shade(tmp_path):
    house = [replace(facade, openings=[]) for facade in block("House")]
    shed = block("Shed", rectangle(10, 0, 4, 8), height=5, status=UNREADABLE, openings=[])
    model, warnings = export(tmp_path, [*house, *shed])
    assert boundary_areas(tmp_path, model, 0) == {"Outdoors": 176 + 80, "Adiabatic": 40, "Ground": 80}
    assert sorted(round(shade.area) for shade in model.orphaned_shades) == [20, 20, 32, 40, 40]
    assert '"Shed", since no wall could be measured' in warnings


def test_the_smaller_of_two_overlapping_buildings_gives_way(tmp_path):
    model, warnings = export(tmp_path, [*block("Annex", rectangle(9, 1, 7, 6)), *block("House")])
    assert [room.floor_area for room in model.rooms] == pytest.approx([36, 80], abs=0.5)
    assert 'flat roofs: "Annex"' in warnings


def test_what_cannot_be_closed_is_named_with_the_reason(tmp_path):
    roofless = with_triangles(block("Ruin", rectangle(20)), prism(rectangle(20))[:8])
    scan = with_triangles(block("Scan", rectangle(40)), [])
    model, warnings = export(tmp_path, [*block("House"), *roofless, *scan])
    assert (len(model.rooms), len(model.orphaned_shades)) == (1, 8)
    assert '"Ruin", since no closed room could be made' in warnings
    assert '"Scan", since a mesh of over' in warnings
    with pytest.raises(InputError, match=r"would have no room.*Scan"):
        export(tmp_path / "alone", scan)
    assert not (tmp_path / "alone" / "town.hbjson").exists()


def test_a_placed_model_faces_true_north_and_gets_shade_from_other_inputs(tmp_path):
    def in_berlin(name, east, foot=34):
        corner = np.array([390_000 + east, 5_820_000, foot])
        return placed(block(name, rectangle(*corner[:2]), foot=foot), mesh_frame("EPSG:25833", corner))

    house = in_berlin("House", 0)
    model, _ = export(tmp_path, house, [*in_berlin("Near", 30, foot=0), *in_berlin("Far", 150), *in_berlin("Twin", 0)])
    azimuths = sorted(aperture.horizontal_orientation() for aperture in model.apertures)
    assert azimuths == pytest.approx(sorted(facade.azimuth for facade in house), abs=0.06)
    assert azimuths[0] == pytest.approx(88.7, abs=0.1)
    assert {shade.display_name for shade in model.orphaned_shades} == {"Near"}
    [roof] = [shade for shade in model.orphaned_shades if shade.normal.z > 0.9]
    assert tuple(roof.center) == pytest.approx((30, 0.67, 6), abs=0.03)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.floats(-1, 10), st.floats(-1, 6), st.floats(0.02, 5), st.floats(0.02, 4)), max_size=12))
def test_windows_that_overlap_or_stick_out_are_trimmed_to_fit(tmp_path_factory, boxes):
    front = wall("House", 0, np.zeros(3), np.array([10.0, 0, 0]), 6, [("window", box) for box in boxes])
    model, _ = export(tmp_path_factory.mktemp("windows"), [replace(front, shape=block("House")[0].shape)])
    painted = shapely.union_all([shapely.box(x, y, x + width, y + height) for x, y, width, height in boxes])
    assert model.exterior_aperture_area <= (painted & shapely.box(0, 0, 10, 6)).area + 0.01


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.floats(0, 8)] * 2, *[st.floats(4, 12)] * 3), min_size=2, max_size=4))
def test_any_heap_of_blocks_that_run_into_one_another_is_closed(tmp_path_factory, blocks):
    heap = np.concatenate([prism(rectangle(*plan), height=height) for *plan, height in blocks])
    model, _ = export(tmp_path_factory.mktemp("heap"), with_triangles(block("Heap"), heap))
    footprint = shapely.union_all([shapely.Polygon(rectangle(*plan)) for *plan, _ in blocks])
    assert model.rooms[0].floor_area == pytest.approx(footprint.area, rel=0.1)


@pytest.mark.parametrize("name", ["berlin/berlin.gml", "haneda_citygml/53392642_bldg_6697_op2.gml"])
def test_real_city_models_keep_their_roofs(data, tmp_path, name):
    facades = []
    for group in in_groups(open_city(data / "models" / name, "auto", "auto", "")):
        for obj, mesh in group.meshes.items():
            facades.append(Facade(obj.id, 0, status=MEASURED, shape=shape_of(mesh.building)))
    model, warnings = export(tmp_path, facades)
    assert (len(model.rooms), warnings) == (len(facades), "")
