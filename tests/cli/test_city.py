"""CityGML and CityJSON in, LoD3 out, through the command and the add-on."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pyproj
import pytest
from lxml import etree

from support.city_checks import (
    assert_cjio_reads,
    assert_closed_stays_closed,
    assert_real_openings,
    read_written,
    schema_errors,
)
from support.city_models import PLACE, WallPicture, box_house, write_city, write_gml
from support.helpers import assert_same_windows, reported, windowsmith
from support.scene_helpers import select, windows_in_scene
from windowsmith.core.city import groups
from windowsmith.core.city.model import Polygon
from windowsmith.core.city.planes import FlatPolygon
from windowsmith.core.formats.pictures import picture_size
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.shapes.outlines import normal_of

BOTH = "--export", "citygml,cityjson"
FORMATS = ["house.gml", "house.city.json"]
SHIFT = np.array([458_900.12, 5_438_785.37, 112.5])


def outlines(path):
    return [np.array(window["outline"]) for window in reported(path)]


def middle_of(outline):
    return (outline.min(axis=0) + outline.max(axis=0)) / 2


def assert_written(folder, name, to_metres=lambda points: points, source=None, most_folded=0):
    """Both exports are valid, and hold the report's windows to the millimetre.

    A window that crosses a bend is flat in the report. In the export it folds with its wall, or the solid would be
    open, so there it can only be held to its place. A real model may have `most_folded` of those.
    """
    wanted = [to_metres(outline) for outline in outlines(folder / f"{name}.windows.json")]
    for path in (folder / f"{name}.gml", folder / f"{name}.city.json"):
        assert schema_errors(path) <= (schema_errors(source) if source else set())
        written = assert_real_openings(path, to_metres)
        assert len(written) == len(wanted)
        middles = np.array([middle_of(outline) for outline in written])
        assert paired_share(middles, np.array([middle_of(outline) for outline in wanted]), 0.2) == 1
        nearest = [written[np.linalg.norm(middles - middle_of(outline), axis=1).argmin()] for outline in wanted]
        off_plane = [abs((one - true[0]) @ normal_of(true)).max() for one, true in zip(nearest, wanted, strict=True)]
        flat = np.flatnonzero(np.array(off_plane) < 0.002)
        assert len(wanted) - len(flat) <= most_folded
        assert_same_windows([nearest[n] for n in flat], [wanted[n] for n in flat], least_iou=0.99, off_plane=0.002)
        assert_closed_stays_closed(path)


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
    second_appearance = tree.findall(".//{*}appearance")[1]
    second_appearance.getparent().remove(second_appearance)
    tree.write(folder / "house.gml")
    model = json.loads((folder / "house.city.json").read_bytes())
    model["CityObjects"]["Apartments"]["geometry"].pop()
    (folder / "house.city.json").write_text(json.dumps(model))
    return folder


@pytest.fixture
def picture(house, models, tmp_path):
    """A wall of the generated house, whose image is put in the test's folder."""
    wall = WallPicture.of_generated(house)
    wall.copy_to(tmp_path)
    return wall


def only_south_wall(house):
    """Returns a box house on which only one wall has an image, which is quick to search."""
    faces = [house.faces[0], *(replace(face, uvs=None) for face in house.faces[1:])]
    return replace(house, faces=faces, windows=house.windows[: len(house.windows) // 4])


def import_and_find(path):
    bpy.ops.windowsmith.import_model(filepath=str(path))
    buildings = [obj for obj in bpy.context.scene.objects if "building_id" in obj]
    select(*buildings)
    bpy.ops.windowsmith.enrich()
    return buildings


def export_from_blender(path):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.windowsmith.export_city(filepath=str(path))
    return path


def test_a_mesh_becomes_citygml_3_and_cityjson(city, house):
    assert_written(city, "house")
    assert_cjio_reads(city / "house.city.json")
    assert_same_windows(outlines(city / "house.windows.json"), house.windows + SHIFT, off_plane=1e-3)
    attributes = read_written(city / "house.city.json")["Apartments"].attributes
    assert (attributes["windowsmith_window_count"], attributes["windowsmith_storeys"]) == (len(house.windows), 2)


def test_citygml_3_is_read_and_keeps_everything(lod2, house, tmp_path):
    assert windowsmith("enrich", lod2 / "house.gml", "-o", tmp_path, *BOTH) == 0
    assert_same_windows(outlines(tmp_path / "house.windows.json"), house.windows + SHIFT, off_plane=1e-3)
    assert_written(tmp_path, "house")
    assert_keeps_everything(lod2 / "house.gml", tmp_path / "house.gml")


@pytest.mark.parametrize("name", FORMATS)
def test_an_lod3_keeps_its_windows_and_reports_them(city, tmp_path, name):
    assert windowsmith("enrich", city / name, "-o", tmp_path, *BOTH) == 0
    assert_written(tmp_path, "house")
    before = reported(city / "house.windows.json")
    after = reported(tmp_path / "house.windows.json")
    for field in ("score", "wall", "floor", "column", "type"):
        assert {window["id"]: window[field] for window in after} == {window["id"]: window[field] for window in before}


def test_citygml_1_with_walls_in_strips_gives_whole_windows(picture, tmp_path):
    house = box_house(picture, seams=[picture.windows[0, :, 1].mean()])
    source = write_gml(tmp_path / "house.gml", [house], version="1.0")
    out = tmp_path / "out"
    assert windowsmith("enrich", source, "-o", out, *BOTH) == 0
    assert_same_windows(outlines(out / "house.windows.json"), house.windows)
    assert_written(out, "house")
    assert assert_closed_stays_closed(out / "house.gml") == 1
    assert etree.parse(out / "house.gml").getroot().tag == "{http://www.opengis.net/citygml/1.0}CityModel"


def test_web_mercator_gives_true_sizes(picture, tmp_path):
    house = only_south_wall(box_house(picture))
    projection = pyproj.Transformer.from_crs(25832, 3857)
    in_mercator = house.transformed(lambda ring: np.column_stack(projection.transform(*ring.T)))
    source = write_gml(tmp_path / "house.gml", [in_mercator], system="EPSG:3857")

    def to_metres(points):
        return np.column_stack(projection.transform(*points.T, direction="INVERSE"))

    assert windowsmith("enrich", source, "-o", tmp_path / "out", *BOTH) == 0
    assert_written(tmp_path / "out", "house", to_metres)
    windows = reported(tmp_path / "out" / "house.windows.json")
    assert_same_windows([to_metres(np.array(window["outline"])) for window in windows], house.windows)
    true_widths = np.ptp(house.windows[..., 0], axis=1)
    assert sorted(window["width"] for window in windows) == pytest.approx(sorted(true_widths), abs=0.2)


def test_cityjson_1_1_with_parts_in_degrees_and_a_party_wall(lod2, house, tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "GROUP_SIZE", 1)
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
    assert_written(tmp_path, "house", to_metres)
    written = json.loads((tmp_path / "house.city.json").read_bytes())["CityObjects"]
    assert (written["next"], written["街区 1"]) == (neighbour, model["CityObjects"]["街区 1"])


def five_structures(picture):
    """Returns one building of five boxes that stand apart. The first has an image on its south wall."""
    boxes = [box_house(picture, corner=PLACE + np.array([30 * number, 0, 0])) for number in range(5)]
    first = only_south_wall(boxes[0])
    bare_faces = [replace(face, uvs=None, in_solid=False) for box in boxes[1:] for face in box.faces]
    return replace(first, faces=first.faces + bare_faces)


def test_a_blender_export_changes_nothing_in_the_report_or_the_city_model(picture, tmp_path):
    """The file lies on its side in centimetres, and has a building of five structures and a party wall."""
    house = five_structures(picture)
    hidden = only_south_wall(box_house(picture, "hidden", corner=PLACE + np.array([30, picture.width, 0])))
    houses = [one.transformed(lambda ring: (ring - PLACE)[:, [0, 2, 1]] * (100, 100, -100)) for one in (house, hidden)]
    source = write_gml(tmp_path / "house.gml", houses, system="")
    pose = "--up", "y", "--unit", "cm"
    assert windowsmith("enrich", source, "-o", tmp_path / "plain", *pose) == 0
    assert windowsmith("enrich", source, "-o", tmp_path / "city", *pose, "--export", "citygml") == 0
    assert windowsmith("enrich", source, "-o", tmp_path / "all", *pose, "--export", "citygml,fbx,blend") == 0

    plain, with_city, with_all = (
        json.loads((tmp_path / folder / "house.windows.json").read_bytes())["buildings"]
        for folder in ("plain", "city", "all")
    )
    assert plain == with_city == with_all
    assert [len(building["windows"]) for building in plain] == [len(house.windows), 0]
    assert (tmp_path / "city" / "house.gml").read_bytes() == (tmp_path / "all" / "house.gml").read_bytes()
    in_metres = [np.array(window["outline"])[:, [0, 2, 1]] / (100, -100, 100) for window in plain[0]["windows"]]
    assert_same_windows(in_metres, house.windows - PLACE)

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "all" / "house.blend"))
    objects = windows_in_scene()
    assert [(obj.name, obj["id"]) for obj in objects] == [(w["name"], w["id"]) for w in plain[0]["windows"]]
    for obj, outline in zip(objects, in_metres, strict=True):
        assert obj.active_material
        assert np.linalg.norm(np.array(obj.matrix_world.translation) - outline.mean(axis=0)) < 0.1


def test_a_point_gives_one_window_and_calls_no_wall_blind(picture, tmp_path, capfd):
    source = write_gml(tmp_path / "house.gml", [box_house(picture)])
    u, v = picture.uvs_at(picture.windows[0].mean(axis=0))
    width, height = picture_size(picture.path)
    point = f"{u * width:.0f},{(1 - v) * height:.0f}"
    assert windowsmith("enrich", source, "-o", tmp_path / "out", "--point", f"other.png:{point}") == 1
    assert 'No texture is called "other.png"' in capfd.readouterr().err
    assert windowsmith("enrich", source, "-o", tmp_path / "out", "--point", f"wall.png:{point}", *BOTH) == 0
    # All four walls show that place of the image.
    assert len(reported(tmp_path / "out" / "house.windows.json")) == 4
    written = read_written(tmp_path / "out" / "house.gml")["house"]
    assert (written.attributes["windowsmith_searched"], written.unsearched_walls) == ("partly", 4)


def paired_share(centres, others, distance):
    """Returns the share of windows that have a partner within a distance, in the worse direction."""
    distances = np.linalg.norm(centres[:, None] - others, axis=2)
    return min((distances.min(axis=axis) < distance).mean() for axis in (0, 1))


def split_as_a_city_model_is(source, target):
    """Copies an OBJ whose faces are written v/vt, with those of over four corners in triangles."""
    vertices = []
    lines = []
    for line in source.read_text().splitlines():
        keyword, *fields = line.split()
        if keyword == "v":
            vertices.append([float(field) for field in fields])
        if keyword == "f" and len(fields) > 4:
            ring = np.array([vertices[int(field.partition("/")[0]) - 1] for field in fields])
            lines += [f"f {' '.join(np.take(fields, corners))}" for corners in FlatPolygon(Polygon([ring])).triangles]
        else:
            lines.append(line)
    target.write_text("\n".join(lines))
    return target


def test_berlin_has_the_same_windows_as_its_obj(data, models, tmp_path):
    source = data / "models" / "berlin" / "berlin.gml"
    assert windowsmith("enrich", source, "-o", tmp_path, *BOTH) == 0
    assert_written(tmp_path, "berlin", most_folded=3)
    assert_keeps_everything(source, tmp_path / "berlin.gml")
    # The files hold the same polygons, but Berlin's texture coordinates are up to 0.2 m from an affine map. So the
    # image lies in the same place only if a polygon is split into the same triangles, which neither format prescribes.
    shutil.copytree(source.parent / "citygml_textures", tmp_path / "mesh" / "citygml_textures")
    shutil.copy(source.with_suffix(".mtl"), tmp_path / "mesh")
    mesh = split_as_a_city_model_is(source.with_suffix(".obj"), tmp_path / "mesh" / "split.obj")
    assert windowsmith("enrich", mesh, "-o", tmp_path / "split") == 0
    from_gml = np.array([outline.mean(axis=0) for outline in outlines(tmp_path / "berlin.windows.json")])
    from_obj = np.array([outline.mean(axis=0) for outline in outlines(tmp_path / "split" / "split.windows.json")])
    assert paired_share(from_gml - (390_445, 5_819_209, 33), from_obj, 0.15) > 0.92


def test_each_of_a_citys_materials_shows_its_own_image_in_its_own_wrap_mode(empty_scene, data, tmp_path):
    source = data / "models" / "berlin" / "berlin.gml"
    shutil.copytree(source.parent / "citygml_textures", tmp_path / "citygml_textures")
    city = etree.parse(source)
    extensions = {}
    for number, texture in enumerate(city.iterfind(".//{*}ParameterizedTexture")):
        wrap_mode, extension = [("wrap", "REPEAT"), ("clamp", "EXTEND"), ("mirror", "MIRROR")][number % 3]
        texture.find("{*}wrapMode").text = wrap_mode
        extensions[tmp_path / texture.findtext("{*}imageURI")] = extension
    city.write(tmp_path / "berlin.gml")

    bpy.ops.windowsmith.import_model(filepath=str(tmp_path / "berlin.gml"))
    shown = {}
    for material in bpy.data.materials:
        [node] = (node for node in material.node_tree.nodes if node.type == "TEX_IMAGE")
        path = Path(node.image.filepath)
        assert (material.name, node.image.name) == (path.stem, path.name)
        assert tuple(node.image.size) == tuple(picture_size(path))
        shown[path] = node.extension
    assert shown == extensions


def test_haneda_in_degrees_keeps_its_solids_and_attributes(data, models, tmp_path):
    [source] = (data / "models" / "haneda_citygml").glob("*.gml")
    assert windowsmith("enrich", source, "-o", tmp_path, *BOTH) == 0
    projection = pyproj.Transformer.from_crs(6668, 32654)
    assert_written(
        tmp_path, source.stem, lambda points: np.column_stack(projection.transform(*points.T)), source, most_folded=3
    )
    assert_keeps_everything(source, tmp_path / source.name)
    assert len(etree.parse(tmp_path / source.name).findall(".//{*}lod3Solid")) == 8
    windows = reported(tmp_path / f"{source.stem}.windows.json")
    assert windows
    assert all(35.53 < w["outline"][0][0] < 35.55 and 0.2 < w["height"] < 8 for w in windows)


def test_fzk_has_nine_rectangular_and_two_round_windows(data, models, tmp_path):
    source = data / "models" / "fzk_cityjson" / "fzk_haus.city.json"
    assert windowsmith("enrich", source, "-o", tmp_path, *BOTH) == 0
    assert_written(tmp_path, "fzk_haus")
    assert_cjio_reads(tmp_path / source.name)
    windows = [window for window in reported(tmp_path / "fzk_haus.windows.json") if window["height"] < 1.6]
    assert sorted(len(window["outline"]) > 7 for window in windows) == [False] * 9 + [True] * 2
    old = json.loads(source.read_bytes())
    new = json.loads((tmp_path / source.name).read_bytes())
    [before] = old["CityObjects"].values()
    [after] = new["CityObjects"].values()
    assert (after["geometry"][0], new["metadata"]) == (before["geometry"][0], old["metadata"])
    assert before["attributes"].items() <= after["attributes"].items()
    assert after["geometry"][1]["material"]["unnamed"]["values"][0].count(0) == 1


@pytest.mark.parametrize("name", FORMATS)
def test_import_correct_and_export_in_blender(empty_scene, lod2, house, tmp_path, name):
    [building] = import_and_find(lod2 / name)
    assert list(bpy.context.scene["windowsmith_origin"]) == [458_900, 5_438_800, 100]
    assert building.data["surface_types"] == "RoofSurface,WallSurface"
    # Over the wall's edge, in a building that was then moved and renamed.
    select(windows_in_scene()[0])
    bpy.ops.windowsmith.reshape(left=-1.2)
    building.location.x = 50
    building.name = "renamed"
    with pytest.raises(RuntimeError, match="imported from; choose another name"):
        export_from_blender(lod2 / name)
    written = assert_real_openings(export_from_blender(tmp_path / name))
    assert_same_windows(written, house.windows + SHIFT, least_iou=0.5, off_plane=0.002)
    north = [ring - SHIFT for ring in written if normal_of(ring)[1] > 0.9]
    assert np.concatenate(north)[:, 0].max() == pytest.approx(11.98, abs=0.002)


def test_an_export_is_right_after_apply_set_origin_and_join_and_beside_a_cube(empty_scene, picture, tmp_path):
    houses = [five_structures(picture), only_south_wall(box_house(picture, "annex", corner=PLACE - (40, 0, 0)))]
    buildings = import_and_find(write_gml(tmp_path / "house.gml", houses))
    bpy.ops.mesh.primitive_cube_add()

    def assert_exports(folder):
        path = export_from_blender(tmp_path / folder / "house.gml")
        assert_same_windows(assert_real_openings(path), np.concatenate([house.windows for house in houses]))
        written = read_written(path)
        assert [len(written[house.id].windows()) for house in houses] == [len(house.windows) for house in houses]

    select(*buildings)
    buildings[0].rotation_euler.z = 1
    bpy.ops.object.transform_apply()
    assert_exports("applied")
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    assert_exports("centred")
    bpy.ops.object.join()
    assert_exports("joined")


@pytest.mark.parametrize("name", FORMATS)
def test_what_was_never_searched_is_not_exported_as_blind(empty_scene, picture, tmp_path, name):
    houses = [box_house(picture), box_house(picture, "other", corner=PLACE + np.array([40, 0, 0]))]
    bpy.ops.windowsmith.import_model(filepath=str(write_city(tmp_path / name, houses)))
    building = bpy.data.objects["house"]
    select(building)
    for element in (*building.data.vertices, *building.data.edges):
        element.select = False
    for face in building.data.polygons:
        face.select = face.normal.y < -0.9
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.windowsmith.enrich(where="FACES")
    path = export_from_blender(tmp_path / "out" / name)
    written = read_written(path)
    assert (written["other"].faces[3], written["other"].attributes) == ([], {})
    assert len(written["house"].windows()) == len(picture.windows)
    assert sum(face.type == "WallSurface" for face in written["house"].faces[3]) == 1
    assert (written["house"].unsearched_walls, written["house"].attributes["windowsmith_searched"]) == (3, "partly")
    assert assert_closed_stays_closed(path) == 1


@pytest.mark.parametrize(
    ("system", "corner", "imported_order"),
    [
        ("EPSG:25832", PLACE, [0, 1, 2]),
        ("EPSG:3857", (3.4e6, 3e6, 20), [0, 1, 2]),
        # This corner comes back from UTM a nanometre short of its whole metre.
        ("EPSG:3857", (3.4e6, 4e6, 20), [0, 1, 2]),
        ("EPSG:3068", (21e3, 17e3, 40), [1, 0, 2]),
    ],
)
def test_a_link_of_version_1_still_exports(empty_scene, picture, tmp_path, system, corner, imported_order):
    """Those imports kept a projection's distortion, mirrored Berlin, and of two buildings with one id took the last."""
    house = only_south_wall(box_house(picture, corner=np.array(corner)))
    source = tmp_path / "house.gml"
    [building] = import_and_find(
        write_gml(source, [house.transformed(lambda ring: ring[:, imported_order])], system="")
    )
    origin = json.loads(building["_windowsmith_city"])["origin"]
    building["_windowsmith_city"] = json.dumps({"format": 1, "file": str(source), "origin": origin})
    write_gml(source, [house.transformed(lambda ring: ring + np.array([50, 0, 0])), house], system)

    path = export_from_blender(tmp_path / "out" / "house.gml")
    assert_same_windows(assert_real_openings(path), house.windows)
    assert [len(written.windows()) for written in read_written(path).values()] == [0, len(house.windows)]


def test_corrections_to_an_existing_lod3_are_refused(empty_scene, city, house, tmp_path):
    bpy.ops.windowsmith.import_model(filepath=str(city / "house.gml"))
    assert len(assert_real_openings(export_from_blender(tmp_path / "house.city.json"))) == len(house.windows)
    bpy.ops.windowsmith.enrich()
    select(windows_in_scene()[0])
    bpy.ops.windowsmith.reshape(left=-0.3)
    with pytest.raises(RuntimeError, match='"Apartments" has an LoD3 already'):
        export_from_blender(tmp_path / "house.gml")
    assert not (tmp_path / "house.gml").exists()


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
    assert not list((tmp_path / "out").glob("house*"))


@pytest.mark.parametrize("exports", ["cityjson", "fbx"])
def test_a_missing_wall_image_is_named(picture, tmp_path, capfd, exports):
    house = box_house(picture)
    walls = [replace(face, image="lost.jpg") for face in house.faces[:4]]
    roof = replace(house.faces[4], uvs=walls[0].uvs)
    source = write_city(tmp_path / "house.city.json", [replace(house, faces=[*walls, roof, house.faces[5]])])
    assert windowsmith("enrich", source, "-o", tmp_path / "out", "--export", exports) == 1
    assert '"lost.jpg" is missing' in capfd.readouterr().err


def test_an_image_from_elsewhere_is_named_and_a_private_file_reaches_no_export(picture, tmp_path):
    secret = b"the key is under the mat " * 20
    (tmp_path / "key.png").write_bytes(secret)
    house = box_house(picture)
    south = replace(house.faces[0], image="../wall.png")
    others = [replace(face, image="../key.png") for face in house.faces[1:]]
    source = write_gml(tmp_path / "model" / "house.gml", [replace(house, faces=[south, *others])])
    assert windowsmith("enrich", source, "-o", tmp_path / "out", "--export", "citygml,cityjson,obj,glb") == 0
    assert not any(secret in path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    warnings = json.loads((tmp_path / "out" / "house.windows.json").read_bytes())["warnings"]
    [outside] = [warning for warning in warnings if "outside the model's folder" in warning]
    assert outside.endswith('folder: "wall.png".')


@pytest.mark.parametrize("name", FORMATS)
def test_a_city_without_its_images_is_surveyed_as_unreadable(lod2, tmp_path, capfd, name):
    shutil.rmtree(lod2 / "house_textures")
    assert windowsmith("survey", lod2 / name, "-o", tmp_path / "out") == 0
    assert "warning: " in capfd.readouterr().err
    with (tmp_path / "out" / "facades.csv").open(encoding="utf-8-sig") as file:
        assert [row["has_windows"] for row in csv.DictReader(file)] == [""] * 6
    assert windowsmith("enrich", lod2 / name, "-o", tmp_path / "out") == 1
