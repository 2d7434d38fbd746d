"""Reading and writing city models, with windows that are given and so without any network."""

import itertools
import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from support.city_checks import (
    assert_closed_stays_closed,
    assert_real_openings,
    flat_shape,
    image_addresses,
    open_edges,
    read_written,
    schema_errors,
)
from support.city_models import (
    PLACE,
    Face,
    House,
    WallPicture,
    box_house,
    cityjson_model,
    gml_building,
    gml_texture,
    write_city,
    write_gml,
)
from support.helpers import assert_same_windows
from support.links import link_or_copy
from windowsmith.core.city import json_reading
from windowsmith.core.city.frame import Frame, Sample
from windowsmith.core.city.merging import merged
from windowsmith.core.city.model import Opening, Polygon, Shell, objects_of
from windowsmith.core.city.openings import OpeningCutter
from windowsmith.core.city.sources import open_city
from windowsmith.core.errors import InputError
from windowsmith.core.formats.pictures import encode_png
from windowsmith.core.formats.report import ReportedWindow
from windowsmith.core.pipelines.city import Wanted, enrich_city
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.util.progress import no_progress

FORMATS = ["city.gml", "city.city.json"]
SEEDS = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def picture(house):
    return WallPicture.of_generated(house)


class KnownWindows:
    """A source of windows that has their outlines by building."""

    def __init__(self, outlines):
        self.outlines = outlines

    def prepare(self, obj, mesh):
        return mesh

    def windows(self, objects, wall_set, progress):
        return [list(map(self.described, self.outlines.get(obj.id, ()))) for obj in objects]

    @staticmethod
    def described(outline):
        return ReportedWindow("window_0", "same", "window", 0.9, 0, 1, 1, np.asarray(outline).tolist())


def export(source, outlines):
    """Writes both formats beside the source, and returns their paths and what became of the images."""
    results = enrich_city(open_city(source), KnownWindows(outlines), Wanted(lod3=True), no_progress)
    folder = source.parent / "out"
    folder.mkdir()
    images = results.write(folder, "city", ["citygml", "cityjson"])
    return [folder / name for name in FORMATS], images


def assert_valid_and_closed(paths, windows, solids=1):
    for path in paths:
        assert schema_errors(path) == set()
        assert assert_closed_stays_closed(path) == solids
        assert_same_windows(assert_real_openings(path), windows, least_iou=0.995, off_plane=0.002)


@pytest.mark.parametrize("name", FORMATS)
def test_a_window_across_two_surfaces_is_whole_and_has_a_hole_in_each(picture, tmp_path, name):
    seam = picture.windows[0, :, 1].mean()
    house = box_house(picture, seams=[seam])
    picture.copy_to(tmp_path)
    paths, _ = export(write_city(tmp_path / name, [house]), {"house": house.windows})
    assert_valid_and_closed(paths, house.windows)
    for path in paths:
        written = read_written(path)["house"]
        assert [len(faces) for faces in written.windows()] == [1] * len(house.windows)
        assert sum(face.type == "WallSurface" for face in written.faces[3]) == 8


@pytest.mark.parametrize("has_solids", [True, False])
def test_a_window_across_two_buildings_is_whole_and_both_stay_closed(picture, tmp_path, has_solids):
    seam = picture.windows[0, :, 1].mean()
    lower = box_house(picture, "lower", high=seam)
    upper = box_house(picture, "upper", low=seam)
    crossing = lower.windows[:1]
    picture.copy_to(tmp_path)
    source = write_gml(tmp_path / "city.gml", [lower, upper])
    if not has_solids:
        source.write_text(re.sub("<bldg:lod2Solid>.*?</bldg:lod2Solid>", "", source.read_text()))
    paths, _ = export(source, {"lower": crossing})
    for path in paths:
        assert schema_errors(path) == set()
        assert assert_closed_stays_closed(path) == 2
        written = read_written(path)
        [faces] = written["lower"].windows()
        assert sum(flat_shape(face.rings).area for face in faces) == pytest.approx(flat_shape(crossing).area, abs=0.01)
        assert written["upper"].windows() == []


def test_an_overhang_and_a_window_without_a_hole_stay_out_of_the_solid(picture, tmp_path):
    house = box_house(picture)
    eaves = PLACE + np.array([(0, -0.5, 0), (picture.width, -0.5, 0), (picture.width, 0, 0), (0, 0, 0)])
    overhang = Face(eaves + np.array([0, 0, picture.height]), "RoofSurface", in_solid=False)
    picture.copy_to(tmp_path)
    source = write_gml(tmp_path / "city.gml", [replace(house, faces=[*house.faces, overhang])])
    paths, _ = export(source, {"house": [*house.windows, house.windows[0]]})
    for path in paths:
        assert schema_errors(path) == set()
        assert assert_closed_stays_closed(path) == 1
        written = read_written(path)["house"]
        assert len(written.windows()) == len(house.windows) + 1
        assert sum(face.type == "RoofSurface" for face in written.faces[3]) == 2


@pytest.mark.parametrize("borrower_comes_first", [False, True])
def test_a_solid_that_links_to_a_neighbours_wall_stays_closed(picture, tmp_path, borrower_comes_first):
    west = box_house(picture, "west")
    east = box_house(picture, "east", corner=PLACE + np.array([picture.width, 0, 0]))
    reversed_wall = '<gml:OrientableSurface orientation="-"><gml:baseSurface xlink:href="#w1"/></gml:OrientableSurface>'
    without_west_wall = replace(east, faces=east.faces[:3] + east.faces[4:])
    members = [
        gml_building(west, "w"),
        gml_building(without_west_wall, "e", more_in_solid=f"<gml:surfaceMember>{reversed_wall}</gml:surfaceMember>"),
    ]
    picture.copy_to(tmp_path)
    source = write_gml(tmp_path / "city.gml", members[::-1] if borrower_comes_first else members)
    south = len(picture.windows)
    paths, _ = export(source, {"west": west.windows[:south], "east": east.windows[:south]})
    for path in paths:
        assert schema_errors(path) == set()
        assert assert_closed_stays_closed(path) == 2


def test_roof_polygons_that_overlap_are_not_merged_into_an_open_solid():
    a, b, c, d, e = PLACE + np.array([(0, 0, 0), (9, 0, 0), (9, 9, 0), (7, 3, 0), (12, 8, 0)])
    # The second and third share an edge with the first, and lie over each other.
    rings = [np.array(ring) for ring in ([a, b, d], [d, b, c], [a, d, e])]
    polygons = [Polygon([ring], shell=Shell(0, 0)) for ring in rings]
    assert open_edges(ring for polygon in merged(polygons) for ring in polygon.rings) == open_edges(rings)


def random_prism(rng):
    """Returns a closed building with an uneven plan, whose walls are cut into strips and triangles, and its walls."""
    count = rng.integers(3, 14)
    angles = (np.arange(count) + rng.uniform(0, 0.4, count)) * 2 * np.pi / count
    plan = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)]) * rng.uniform(6, 8, (count, 1))
    levels = np.cumsum([0, *rng.uniform(0.5, 4, rng.integers(1, 4))])
    rings = [PLACE + plan + np.array([0, 0, level]) for level in levels]
    # Surveyed walls are a few millimetres off their planes.
    rings = [(ring + rng.choice([0, 0.003]) * rng.normal(size=ring.shape)).round(3) for ring in rings]
    faces = [Face(rings[0][::-1], "GroundSurface"), Face(rings[-1], "RoofSurface")]
    for lower, upper in itertools.pairwise(rings):
        for index in range(count):
            quad = np.array([lower[index - 1], lower[index], upper[index], upper[index - 1]])
            uvs = bx.corners(np.array([0.0, 0, 1, 1]))
            pieces = [[0, 1, 2], [0, 2, 3]] if rng.random() < 0.3 else [[0, 1, 2, 3]]
            faces += [Face(quad[piece], "WallSurface", uvs[piece]) for piece in pieces]
    return House("house", faces), rings[0], levels[-1]


@settings(max_examples=25)
@given(SEEDS, st.sampled_from(FORMATS))
def test_any_windows_leave_any_closed_building_closed(picture, seed, name):
    rng = np.random.default_rng(seed)
    house, plan, height = random_prism(rng)
    outlines = []
    for index in rng.integers(0, len(plan), 14):
        along = plan[index] - plan[index - 1]
        length = np.linalg.norm(along)
        box = bx.around(rng.uniform(0, (length, height)), rng.uniform(0.5, 2.5, 2))
        outlines.append(plan[index - 1] + bx.corners(box) @ np.array([along / length, (0, 0, 1)]))
    with tempfile.TemporaryDirectory() as folder:
        picture.copy_to(Path(folder))
        paths, _ = export(write_city(Path(folder) / name, [house]), {"house": outlines})
        for path in paths:
            assert assert_closed_stays_closed(path) == 1
            written = read_written(path)["house"]
            assert len(written.windows()) == len(outlines)
            assert volume_of(written.shells[3][0]) == pytest.approx(volume_of(written.shells[2][0]), rel=2e-3)


def volume_of(rings):
    centred = [ring - PLACE for ring in rings]
    return sum(ring.mean(axis=0) @ np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0) for ring in centred) / 6


@given(SEEDS)
def test_any_windows_leave_a_valid_wall_of_the_same_area(seed):
    rng = np.random.default_rng(seed)
    turn = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(turn), np.sin(turn), 0], [0, 0, 1]])
    gable = np.array([(0, 0), (10, 0), (10, 4), (5, 7), (0, 4)])
    hole = bx.corners(np.array([4, 2, 6, 3]))[::-1]
    wall = Polygon([gable @ axes + PLACE, hole @ axes + PLACE])
    cutter = OpeningCutter({"house": [wall]})
    for box in bx.around(rng.uniform((1, 0.6), (9, 4), (8, 2)), rng.uniform(0.8, 2.5, (8, 2))):
        trimmed = cutter.plan("house", bx.corners(box) @ axes + PLACE, Opening("", "window", {}))
        assert shapely.box(*box).buffer(1e-6).contains(shapely.Polygon((trimmed - PLACE) @ axes.T))
    cut_wall, *fillings = cutter.cut()["house"]
    assert flat_shape(cut_wall.rings).is_valid
    assert len(fillings) == 8
    in_holes = fillings[: len(cut_wall.rings) - 2]
    assert open_edges([*cut_wall.rings, *(filling.rings[0] for filling in in_holes)]) == open_edges(wall.rings)


@given(SEEDS)
def test_windows_that_are_planned_together_get_the_holes_that_they_get_one_by_one(seed):
    rng = np.random.default_rng(seed)
    turn = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(turn), np.sin(turn), 0], [0, 0, 1]])
    gable = np.array([(0, 0), (10, 0), (10, 4), (5, 7), (0, 4)])
    wing, next_door = bx.corners(np.array([[10, 0, 15, 6], [15, 0, 25, 6]]))
    polygons = {
        "next door": [Polygon([next_door @ axes + PLACE])],
        "house": [Polygon([ring @ axes + PLACE]) for ring in (gable, wing[::-1])],
    }
    together = OpeningCutter(polygons)
    one_by_one = OpeningCutter(polygons)
    for name, left, right in (("next door", 14, 25), ("house", 0, 16)):
        boxes = bx.around(rng.uniform((left, 0), (right, 6), (15, 2)), rng.uniform(0.1, 1.5, (15, 2)))
        outlines = [np.roll(corners, rng.integers(4), axis=0) @ axes + PLACE for corners in bx.corners(boxes)]
        openings = [Opening("", "window", {}) for _ in outlines]
        trimmed = together.plan_all(name, outlines, openings)
        for outline, opening, hole in zip(outlines, openings, trimmed, strict=True):
            expected = one_by_one.plan(name, outline, opening)
            assert hole is None if expected is None else np.allclose(hole, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", FORMATS)
def test_an_lod3_keeps_its_windows_when_it_is_converted(picture, tmp_path, name):
    house = box_house(picture, seams=[picture.windows[0, :, 1].mean()])
    picture.copy_to(tmp_path)
    export(write_city(tmp_path / "city.gml", [house]), {"house": house.windows})
    paths, _ = export(tmp_path / "out" / name, {})
    assert_valid_and_closed(paths, house.windows)


@pytest.mark.parametrize("gml_id", [None, "house"])
def test_buildings_with_a_missing_or_repeated_id_keep_their_own_images(picture, tmp_path, gml_id):
    first = box_house(picture, gml_id)
    second = replace(first, faces=[replace(face, image="other.png", ring=face.ring + 50) for face in first.faces])
    third = box_house(picture, "house_2", corner=PLACE + 100)
    # Their polygons' ids are the same too, as in files that were pasted together.
    source = write_gml(tmp_path / "city.gml", [gml_building(house, "p") for house in (first, second, third)])
    objects = list(objects_of(open_city(source)))
    assert len({obj.id for obj in objects}) == 3
    assert objects[2].id == "house_2"
    assert [obj.geometry_to_search.polygons[0].texture.name for obj in objects] == ["wall.png", "other.png", "wall.png"]


def test_a_repeated_cityjson_id_loses_no_building(picture, tmp_path):
    model = cityjson_model([box_house(picture, "a"), box_house(picture, "b", corner=PLACE + 50)])
    (tmp_path / "city.json").write_text(json.dumps(model).replace('"b":', '"a":'))
    assert [obj.id for obj in objects_of(open_city(tmp_path / "city.json"))] == ["a", "a_2"]


def heat_map(kind):
    ramp = np.linspace(0, 255, 128).astype(np.uint8)
    if kind == "smooth grey":
        return np.tile(ramp[:, None, None], (1, 128, 3))
    if kind == "noisy grey":
        return np.random.default_rng(0).integers(0, 255, (128, 128, 1), np.uint8).repeat(3, axis=2)
    cells = np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8).repeat(4, axis=0).repeat(4, axis=1)
    return np.dstack([np.full_like(cells, 255), cells, np.zeros_like(cells)])


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("kind", ["smooth grey", "noisy grey", "false colours"])
@pytest.mark.parametrize("step", [1, -1])
def test_the_photographic_theme_is_chosen_wherever_it_stands(picture, tmp_path, name, kind, step):
    picture.copy_to(tmp_path)
    (tmp_path / "map.png").write_bytes(encode_png(heat_map(kind)))
    city = open_city(write_city(tmp_path / name, [box_house(picture)], [("a", "map.png"), ("b", None)][::step]))
    [obj] = objects_of(city)
    walls = obj.geometry_to_search.polygons[:4]
    assert {(wall.theme, wall.texture.name) for wall in walls} == {("b", "wall.png")}


@pytest.mark.parametrize("name", FORMATS)
def test_only_images_that_a_surface_shows_reach_an_export(picture, tmp_path, name):
    private = tmp_path / "private"
    picture.copy_to(tmp_path, "textures/wall.png")
    private.mkdir()
    (private / "key.txt").write_text("a secret")
    (private / "holiday.png").write_bytes(encode_png(heat_map("smooth grey")))
    np.save(private / "array.npy", heat_map("noisy grey"))
    (tmp_path / "model").mkdir()
    link_or_copy(tmp_path / "model" / "link.png", private / "key.txt")
    house = box_house(picture)
    images = ["../textures/wall.png", "link.png", "../private/key.txt", "../private/array.npy"]
    walls = [replace(face, image=image) for face, image in zip(house.faces, images, strict=False)]
    source = write_city(tmp_path / "model" / name, [replace(house, faces=walls + house.faces[4:])])
    if name.endswith(".gml"):
        unused = gml_texture("../private/holiday.png", {"nothing": walls[0].uvs})
        source.write_text(source.read_text().replace("</app:Appearance>", f"{unused}</app:Appearance>"))
    else:
        model = json.loads(source.read_text())
        model["appearance"]["textures"].append({"type": "PNG", "image": "../private/holiday.png"})
        source.write_text(json.dumps(model))

    paths, written = export(source, {"house": house.windows[:1]})
    [copy] = (source.parent / "out" / "city_textures").iterdir()
    assert copy.read_bytes() == picture.path.read_bytes()
    assert all(f"city_textures/{copy.name}" in image_addresses(path) for path in paths)
    outside, left_out = written.warnings()
    assert str(tmp_path / "textures") in outside
    assert all(image in left_out for image in images[1:])
    written_house = read_written(paths[1])["house"]
    assert written_house.unsearched_walls == 3
    assert sum(face.type == "WallSurface" and face.is_textured for face in written_house.faces[3]) == 1
    assert assert_closed_stays_closed(paths[1]) == 1


@pytest.mark.parametrize(
    ("name", "corner", "east"),
    [
        ("EPSG:25832", (458_900, 5_438_785, 0), (1, 0, 0)),
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH", (458_900, 5_438_785, 0), (1, 0, 0)),
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN92_NH", (32_458_900, 5_438_785, 0), (1, 0, 0)),
        ("urn:adv:crs:DE_DHDN_3GK3*DE_DHHN92_NH", (3_513_000, 5_403_000, 0), (1, 0, 0)),
        ("urn:ogc:def:crs,crs:EPSG:6.12:31467,crs:EPSG:6.12:5783", (3_513_000, 5_403_000, 0), (1, 0, 0)),
        ("EPSG:31467", (5_403_000, 3_513_000, 0), (0, 1, 0)),
        ("EPSG:2263", (987_000, 210_000, 0), (1 / 0.3048, 0, 0)),
        ("http://www.opengis.net/def/crs/EPSG/0/6697", (35.5, 139.7, 0), (0, 1 / 90_700, 0)),
        ("EPSG:6697", (139.7, 35.5, 0), (1 / 90_700, 0, 0)),
        ("EPSG:4978", (4_500_000, 0, 4_490_000), (0, 1, 0)),
        ("EPSG:3857", (1_000_000, 6_700_000, 0), (1.6, 0, 0)),
    ],
)
def test_a_metre_east_in_any_reference_system(name, corner, east):
    points = np.array([corner, np.add(corner, east)], dtype=float)
    frame = Frame(name, Sample(points))
    assert frame.crs is not None
    assert np.allclose(np.diff(frame.to_metres(points), axis=0), (1, 0, 0), atol=0.04)
    assert (abs(frame.to_file(frame.to_metres(points)) - points) < frame.step).all()


@given(st.sampled_from([3857, 3395, 4087, 6933, 3034, 3035]), st.floats(-5, 30), st.floats(38, 68), st.floats(0, 360))
def test_ten_metres_on_the_ground_are_ten_metres_in_any_projection(code, longitude, latitude, bearing):
    end = pyproj.Geod(ellps="GRS80").fwd(longitude, latitude, bearing, 10)
    x, y = pyproj.Transformer.from_crs(4326, code, always_xy=True).transform([longitude, end[0]], [latitude, end[1]])
    points = np.column_stack([x, y, [0, 0]])
    floor = points[0] + np.array([(0, 0, 0), (0, 9, 0), (9, 0, 0)])
    roof = floor[::-1] + np.array([0, 0, 9])
    in_metres = Frame(f"EPSG:{code}", Sample(points, [floor, roof])).to_metres(points)
    assert np.linalg.norm(in_metres[1] - in_metres[0]) == pytest.approx(10, rel=0.005)


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2]])
def test_where_both_orders_of_axes_are_possible_buildings_are_not_mirrored(picture, tmp_path, order):
    house = box_house(picture, corner=np.array([21_500.0, 17_600.0, 40.0]))
    source = write_gml(tmp_path / "city.gml", [house.transformed(lambda ring: ring[:, order])], system="EPSG:3068")
    [obj] = objects_of(open_city(source))
    assert np.allclose(obj.geometry_to_search.polygons[0].rings[0], house.faces[0].ring, rtol=0)


@pytest.mark.parametrize(
    ("system", "code"),
    [
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH", 25832),
        ("urn:ogc:def:crs,crs:EPSG::25832,crs:EPSG::5621", 25832),
    ],
)
def test_cityjson_gets_the_reference_system_of_any_name(picture, tmp_path, system, code):
    picture.copy_to(tmp_path)
    [_, path], _ = export(write_gml(tmp_path / "city.gml", [box_house(picture)], system), {})
    assert json.loads(path.read_bytes())["metadata"]["referenceSystem"].endswith(f"/EPSG/0/{code}")


def places_in(value):
    """Yields the holder and the key of everything in some JSON."""
    keys = value if isinstance(value, dict) else range(min(len(value), 2))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@settings(max_examples=150)
@given(st.integers(0, 10_000), st.sampled_from([None, "text", -1, 10**6, 0.5, True, [], {}, [[None]], {"a": 1}]))
def test_damaged_cityjson_is_written_or_refused_as_input(picture, place, junk):
    house = box_house(picture)
    model = cityjson_model([house])
    places = list(places_in(model))
    holder, key = places[place % len(places)]
    holder[key] = junk
    with tempfile.TemporaryDirectory() as folder:
        picture.copy_to(Path(folder))
        (Path(folder) / "city.json").write_text(json.dumps(model))
        try:
            paths, _ = export(Path(folder) / "city.json", {"house": house.windows[:1]})
        except InputError:
            return
        assert json.loads(paths[1].read_bytes())["type"] == "CityJSON"


def test_a_fault_of_ours_is_not_blamed_on_the_file(picture, tmp_path, monkeypatch):
    monkeypatch.setattr(json_reading, "shell_at", lambda: None)
    with pytest.raises(TypeError):
        export(write_city(tmp_path / "city.city.json", [box_house(picture)]), {})


def test_windows_on_a_scanned_wall_leave_it_in_one_piece():
    rng = np.random.default_rng(0)
    x, z = np.meshgrid(np.arange(31) * 0.4, np.arange(16) * 0.4, indexing="ij")
    grid = PLACE + np.dstack([x, rng.normal(0, 0.03, x.shape), z])
    rings = []
    for column, row in np.ndindex(30, 15):
        quad = grid[[column, column + 1, column + 1, column], [row, row, row + 1, row + 1]]
        rings += [quad[[0, 1, 2]], quad[[0, 2, 3]]]
    cutter = OpeningCutter({"scan": [Polygon([ring]) for ring in rings]})
    for column, row in np.ndindex(5, 2):
        box = bx.around(np.array([1.33 + 2.21 * column, 1.51 + 2.77 * row]), np.array([1.2, 1.6]))
        outline = PLACE + bx.corners(box) @ np.array([(1, 0, 0), (0, 0, 1)]) - (0, 0.08, 0)
        assert np.array_equal(cutter.plan("scan", outline, Opening("", "window", {})), outline)
    polygons = cutter.cut()["scan"]
    assert len({polygon.opening for polygon in polygons} - {None}) == 10
    assert open_edges(ring for polygon in polygons for ring in polygon.rings) == open_edges(rings)
