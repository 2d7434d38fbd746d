"""What OBJ leaves to convention: groups, code pages, and the hierarchy of our own export."""

import json
import shutil

import bpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.helpers import assert_same_windows, reported, windowsmith
from support.scene_helpers import image_node, outline_of, windows_in_scene
from windowsmith.core.formats.wavefront_groups import groups_are_buildings
from windowsmith.scene.importing.models import open_model

#: The four walls and the roof of a box, as indices of its corners, which count through X, Y and Z in binary.
WALLS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6)]
ROOF = [(1, 5, 7, 3)]


def box_lines(corner, size, groups, turn=None):
    """OBJ lines for a box without a floor, with relative indices. `groups` gives each group's faces."""
    corners = np.array(corner) + np.array(list(np.ndindex(2, 2, 2))) * size
    lines = [f"v {x} {y} {z}" for x, y, z in (corners if turn is None else corners @ turn)]
    for name, faces in groups.items():
        lines.append(f"g {name}")
        lines += ["f " + " ".join(str(index - 8) for index in face) for face in faces]
    return lines


@given(seed=st.integers(0, 2**32 - 1), gap=st.sampled_from([0, 5]))
def test_groups_are_buildings_only_if_each_is_a_whole_one(seed, gap):
    rng = np.random.default_rng(seed)
    size = rng.uniform(8, 30, 3)
    # Any axis may be up.
    turn = np.eye(3)[rng.permutation(3)]
    corners = [(0, 0, 0), (size[0] + gap, 0, 0)]

    def verdict(first_groups, second_groups, second_corner=corners[1], second_size=size):
        lines = box_lines(corners[0], size, first_groups, turn)
        lines += box_lines(second_corner, second_size, second_groups, turn)
        return groups_are_buildings("\n".join(lines).encode())

    assert verdict({"north": WALLS + ROOF}, {"south": WALLS + ROOF})
    assert not verdict({"walls": WALLS, "roofs": ROOF}, {"walls": WALLS, "roofs": ROOF})
    assert not verdict({f"face_{number}": [face] for number, face in enumerate(WALLS + ROOF)}, {})
    assert not verdict({"house": WALLS + ROOF}, {"trim": WALLS + ROOF}, second_corner=(-1, -1, 0), second_size=size + 2)


def test_buildings_named_by_groups_also_where_a_group_is_taken_up_again(empty_scene, tmp_path):
    lines = box_lines((0, 0, 0), 9, {"south": WALLS}) + box_lines((0, 20, 0), 9, {"north": WALLS + ROOF})
    lines += box_lines((0, 0, 0), 9, {"south": ROOF})
    (tmp_path / "street.obj").write_text("\n".join(lines))
    bpy.ops.windowsmith.import_model(filepath=str(tmp_path / "street.obj"))
    assert {obj.name: len(obj.data.polygons) for obj in bpy.data.objects} == {"north": 5, "south": 5}
    assert sorted(bpy.data.meshes.keys()) == ["north", "south"]


@pytest.mark.parametrize(
    ("name", "code_page"),
    [("外墙", "gbk"), ("表の壁", "cp932"), ("외벽", "cp949"), ("façade", "cp1252"), ("стена", "cp1251")],
)
def test_names_in_a_code_page(empty_scene, house, house_folder, tmp_path, name, code_page):
    shutil.copy(house.building.textures[0].path, tmp_path / f"{name}.png")
    (tmp_path / "house.mtl").write_text(f"newmtl texture_0\nmap_Kd {name}.png\n", code_page)
    (tmp_path / "house.obj").write_text((house_folder / "house.obj").read_text().replace("Apartments", name), code_page)
    bpy.ops.windowsmith.import_model(filepath=str(tmp_path / "house.obj"))
    assert image_node(bpy.data.objects[name]).image.filepath == str(tmp_path / f"{name}.png")


def test_our_own_obj_reads_back_as_a_building_with_its_windows(enriched, house, tmp_path):
    enriched.name = "Main Street 1"
    windows_in_scene()[0].name = "the kitchen window"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"))
    assert windowsmith("enrich", tmp_path / "house.blend", "-o", tmp_path / "first", "--export", "obj") == 0

    [building], _ = open_model(tmp_path / "first" / "house.obj")
    windows = windows_in_scene()
    assert building.name == "Main Street 1"
    assert {window.parent for window in windows} == {building}
    assert_same_windows([outline_of(window) for window in windows], house.windows)
    for window in windows:
        assert np.allclose(window.dimensions, (window["width"], window["height"], 0), atol=1e-3)

    assert windowsmith("enrich", tmp_path / "first" / "house.obj", "-o", tmp_path / "again") == 0
    report = json.loads((tmp_path / "again" / "house.windows.json").read_bytes())
    assert [building["name"] for building in report["buildings"]] == ["Main Street 1"]
    first, again = (reported(tmp_path / name / "house.windows.json") for name in ("first", "again"))
    assert {window["name"]: window["id"] for window in again} == {window["name"]: window["id"] for window in first}


@pytest.mark.parametrize(
    "record",
    [
        '{"format": 1, "name": "Apartments", "parent": "Apartments", "properties": {"big": 99999999999, "a": [{}]}}',
        '{"format": 1, "name": 5, "parent": "", "properties": {}}',
        '{"format": 1, "name": }',
    ],
)
def test_a_garbled_record_costs_nothing(empty_scene, house_folder, house, tmp_path, record):
    (tmp_path / "house.obj").write_text(f"{(house_folder / 'house.obj').read_text()}# windowsmith {record}\n")
    [building], _ = open_model(tmp_path / "house.obj")
    assert (building.name, building.parent) == ("Apartments", None)
