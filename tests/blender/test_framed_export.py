"""Framed windows, their glass and their lights, read back from the exported files."""

import json
import os
import subprocess

import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from support.exports import TO_Z_UP, area, export, read_fbx, read_glb, windows_among
from support.helpers import assert_same_windows
from support.scene_helpers import census, select, windows_in_scene
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.shapes.outlines import normal_of
from windowsmith.scene.export import atlas

VALIDATE = """
const validator = require(process.argv[1]);
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[2]));
validator.validateBytes(bytes).then(report => console.log(JSON.stringify(report.issues)));
"""


def exported(folder, **options):
    export(filepath=str(folder / "house.fbx"), **options)
    return read_fbx(folder / "house.fbx")[1]


def table_of(nodes):
    return json.loads(nodes["Apartments"]["properties"]["windowsmith_windows"])


def texture(folder, node, prefix):
    """With the bottom row first."""
    [path] = [path for path in node["textures"] if path.replace("\\", "/").startswith(f"Textures/{prefix}")]
    return read_picture(folder / path)[::-1].astype(float)


def cell_of(picture, table, number):
    side = picture.shape[1] // table["columns"]
    row, column = divmod(number, table["columns"])
    return picture[row * side : (row + 1) * side, column * side : (column + 1) * side]


def tree_of(faces):
    ends = np.cumsum([len(face) for face in faces]).tolist()
    polygons = [range(end - len(face), end) for face, end in zip(faces, ends, strict=True)]
    return BVHTree.FromPolygons(np.concatenate(faces).tolist(), [list(polygon) for polygon in polygons])


def test_each_type_has_one_mesh_with_the_bars_that_were_painted(enriched, house, tmp_path):
    nodes = exported(tmp_path, detail="framed")
    windows = windows_among(nodes)
    assert windows.keys() == {obj.name for obj in windows_in_scene()}
    types = {node["properties"]["type"] for node in windows.values()}
    assert len({node["mesh"] for node in windows.values()}) == len(types) < 6
    panes = [face + 0.15 * normal_of(face) for face in nodes["Apartments_glass"]["faces"]]
    assert_same_windows(panes, house.windows, off_plane=1e-3)

    for name, node in windows.items():
        obj = bpy.data.objects[name]
        right, up, outward, centre = np.array(obj.matrix_world)[:3].T
        tree = tree_of(node["faces"])

        def gaps(start, step, tree=tree, outward=outward):
            """How often a line across the window passes from the frame or a bar onto glass."""
            points = start + np.linspace(-0.49, 0.49, 99)[:, None] * step + outward
            is_hit = np.array([tree.ray_cast(point, -outward)[0] is not None for point in points], int)
            return (np.diff(is_hit) < 0).sum()

        assert gaps(centre - 0.3 * up, obj["width"] * right) == (3 if obj["width"] > 1.7 else 2)
        assert gaps(centre - 0.15 * right, obj["height"] * up) == 2
    palette = texture(tmp_path, windows["window_0"], "frames")
    u, v = windows["window_0"]["uvs"][0][0]
    assert palette[int(v * len(palette)), int(u * len(palette))].min() > 190


@pytest.mark.parametrize("options", [{"detail": "framed"}, {"materials": "glass", "openings": True, "recess": 0.4}])
def test_with_back_faces_culled_no_ray_gets_through_an_uneven_wall(enriched, house, tmp_path, options):
    windows_in_scene()[0]["kind"] = "door"
    # As on a scan, the north wall now lies behind its windows at the top and before them at the bottom.
    for vertex in enriched.data.vertices:
        if vertex.co.z < -8.9:
            vertex.co.z += 0.25 if vertex.co.y > 1 else -0.25
    nodes = exported(tmp_path, **options)
    faces = [face for node in nodes.values() for face in node["faces"]]
    normals = np.array([normal_of(face) for face in faces])
    rng = np.random.default_rng(0)
    for direction in np.array([(0.9, -1, 0.5), (-0.9, -1, -0.5), (0.4, -1, -0.9), (-0.4, -1, 0.9)]):
        tree = tree_of([face for face, normal in zip(faces, normals, strict=True) if normal @ direction < 0])
        for window in house.windows[np.isclose(house.windows[:, 0, 1], 9)]:
            for target in rng.dirichlet(np.full(4, 0.3), 40) @ window:
                point, *_ = tree.ray_cast(target - 2 * direction, direction)
                assert point is not None
                assert point.y > 8.5


def test_reveals_have_the_colour_of_the_wall_beside_them(enriched, tmp_path):
    wall = exported(tmp_path, detail="framed")["Apartments"]
    picture = texture(tmp_path, wall, "demo_atlas")
    is_right = []
    for face, uvs in zip(wall["faces"], wall["uvs"], strict=True):
        if len(face) == 4:
            red, green, _ = picture[int(uvs[0][1] * picture.shape[0]), int(uvs[0][0] * picture.shape[1])]
            is_brick = green / red < 0.75
            is_right.append(red > 110 and is_brick == (face[:, 2].mean() < 3.7))
    assert len(is_right) == 4 * len(windows_in_scene())
    assert all(is_right)


def test_a_balcony_projects_and_a_door_has_a_solid_leaf(enriched, tmp_path):
    balcony, door = windows_in_scene()[:2]
    balcony["kind"] = "balcony"
    door["kind"] = "door"
    nodes = exported(tmp_path, detail="framed")
    assert np.concatenate(nodes[balcony.name]["faces"])[:, 1].max() == pytest.approx(10.2, abs=0.01)
    assert len(nodes["Apartments_glass"]["faces"]) == len(windows_in_scene()) - 1
    assert [row["cell"] for row in table_of(nodes)["windows"] if row["kind"] == "balcony"] == [-1]
    leaf = tree_of(nodes[door.name]["faces"])
    across = [np.add(door.matrix_world.translation, (x, 1, -0.3)) for x in (-0.4, -0.25, 0.25, 0.4)]
    assert all(leaf.ray_cast(point, (0, -1, 0))[0] is not None for point in across)


@pytest.mark.parametrize("options", [{"detail": "framed"}, {"materials": "glass"}, {}])
def test_a_joined_building_keeps_every_window_and_its_light(enriched, tmp_path, options):
    nodes = exported(tmp_path, join=True, lit=0.4, **options)
    assert nodes.keys() == {"Apartments", "Apartments_windows"}
    joined = nodes["Apartments_windows"]
    assert len(joined["materials"]) <= 2
    table = table_of(nodes)
    rows = table["windows"]
    assert table["material"] in joined["materials"]
    assert {row["id"]: row["floor"] for row in rows} == {obj["id"]: obj["floor"] for obj in windows_in_scene()}
    assert abs(sum(row["lit"] for row in rows) - 0.4 * len(rows)) < 1

    lights = texture(tmp_path, joined, "lights")
    tree = tree_of(joined["faces"])
    for row in rows:
        normal = np.array(row["normal"]) @ TO_Z_UP
        on_glass = np.array(row["centre"]) @ TO_Z_UP + 0.15 * np.cross((0, 0, 1), normal) - (0, 0, 0.3)
        _, _, face, distance = tree.ray_cast(on_glass + normal, -normal)
        assert distance < 1.2
        cells = np.floor(np.array(joined["uvs"][face]) * (table["columns"], table["rows"])) @ (1, table["columns"])
        assert (cells == row["cell"]).all()
        stencil = cell_of(lights, table, row["stencil"])
        assert stencil.mean() > 100
        assert abs(cell_of(lights, table, row["cell"]) - stencil * row["colour"] * row["lit"]).max() < 1.5


def test_lights_come_in_seeded_runs_of_varied_warmth(enriched, tmp_path):
    def rows(**options):
        export(filepath=str(tmp_path / "house.glb"), **options)
        [building] = (node for node in read_glb(tmp_path / "house.glb")["nodes"] if node["name"] == "Apartments")
        return json.loads(building["extras"]["windowsmith_windows"])["windows"]

    def lit(rows):
        return {(row["wall"], row["floor"], row["column"]) for row in rows if row["lit"]}

    some = rows(lit=0.3)
    assert some == table_of(exported(tmp_path, lit=0.3))["windows"]
    assert lit(some) < lit(rows(lit=0.6))
    assert lit(some) != lit(rows(lit=0.3, seed=1))
    beside = {(wall, floor, column + step) for wall, floor, column in lit(some) for step in (-1, 1)}
    assert len(lit(some) & beside) > 0.7 * len(lit(some))
    assert np.ptp([row["colour"][2] / row["colour"][0] for row in some]) > 0.25


def test_joined_crops_that_would_fill_many_pages_take_one_material(enriched, tmp_path, monkeypatch):
    monkeypatch.setattr("windowsmith.core.shapes.packing.PAGE", 256)
    monkeypatch.setattr(atlas, "PAGE", 256)
    nodes = exported(tmp_path, join=True)
    assert nodes["Apartments_windows"]["materials"] == ["panes_0"]
    assert len(list((tmp_path / "Textures").iterdir())) == 3


def test_the_distant_level_is_the_original_wall(enriched, tmp_path):
    nodes = exported(tmp_path, detail="framed", lit=0.5, lod=True)
    far = {name for name, node in nodes.items() if node["properties"].get("windowsmith_part") == "far"}
    assert far == {"Apartments_far", "Apartments_far_glass"}
    assert len(nodes["Apartments_far"]["faces"]) == len(enriched.data.polygons)
    assert area(nodes["Apartments_far"]["faces"]) == pytest.approx(sum(face.area for face in enriched.data.polygons))
    assert nodes["Apartments_far_glass"]["uvs"] == nodes["Apartments_glass"]["uvs"]


def test_a_model_of_the_users_stands_for_a_type(enriched, tmp_path):
    window = windows_in_scene()[0]
    bpy.ops.mesh.primitive_cone_add(vertices=4, rotation=(np.pi / 2, 0, 0), location=(50, 0, 0))
    cone = bpy.context.active_object
    select(window, cone)
    bpy.ops.windowsmith.use_for_type()
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"))
    nodes = read_fbx(tmp_path / "house.fbx")[1]
    assert cone.name not in nodes
    cones = {name for name, node in windows_among(nodes).items() if len(node["faces"]) == 5}
    assert cones == {obj.name for obj in windows_in_scene() if obj["type"] == window["type"]}
    corners = np.concatenate(nodes[window.name]["faces"])
    assert np.ptp(corners, axis=0)[[0, 2]] == pytest.approx((window["width"], window["height"]), abs=1e-3)
    # The tip, which Blender's Front view looks at, points out of the north wall.
    assert corners[corners[:, 1].argmax()][[0, 2]] == pytest.approx(window.matrix_world.translation.xz, abs=1e-3)

    bpy.ops.windowsmith.release_model()
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"))
    assert cone.name in read_fbx(tmp_path / "house.fbx")[1]
    select(window, enriched)
    with pytest.raises(RuntimeError, match="searched building"):
        bpy.ops.windowsmith.use_for_type()


def test_the_preview_shows_night_and_day_and_leaves_no_trace(enriched, tmp_path):
    def lamps():
        [glass] = (material for material in bpy.data.materials if "glass" in material.name)
        return glass.node_tree.nodes["Principled BSDF"].inputs["Emission Strength"].default_value

    scene = bpy.context.scene
    scene.windowsmith.detail = "framed"
    before = census()
    bpy.ops.windowsmith.preview(time="DAY")
    assert bpy.context.scene != scene
    assert not [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    assert sorted(scene.objects.keys()) == before["objects"]
    assert lamps() == 0
    bpy.context.scene.windowsmith.lit = 0.5
    bpy.ops.windowsmith.preview(time="NIGHT")
    assert lamps() > 0
    shown = [each.object for each in bpy.context.evaluated_depsgraph_get().object_instances if each.is_instance]
    assert len(shown) == 2

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert all(image.size[0] for image in bpy.data.images if "lights" in image.name)
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.glb"))
    assert census() == before
    assert len(bpy.data.scenes) == 1
    assert bpy.context.scene.windowsmith.lit == 0.5
    assert not any(obj.get("confirmed") for obj in windows_in_scene())
    assert len(read_glb(tmp_path / "house.glb")["nodes"]) == len(windows_in_scene()) + 2


@pytest.mark.parametrize(
    "options", [{}, {"detail": "framed", "lit": 0.5, "lod": True}, {"detail": "framed", "join": True}, {"lit": 1}]
)
def test_the_khronos_validator_passes_the_glb(enriched, tmp_path, options):
    if "WINDOWSMITH_GLTF_VALIDATOR" not in os.environ:
        pytest.skip("set WINDOWSMITH_GLTF_VALIDATOR to the folder of npm's gltf-validator")
    windows_in_scene()[0]["kind"] = "door"
    windows_in_scene()[1]["kind"] = "balcony"
    export(filepath=str(tmp_path / "house.glb"), **options)
    call = ["node", "-e", VALIDATE, os.environ["WINDOWSMITH_GLTF_VALIDATOR"], tmp_path / "house.glb"]
    issues = json.loads(subprocess.check_output(call))
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"][:5]
    materials = read_glb(tmp_path / "house.glb")["materials"]
    assert {material.get("alphaMode", "OPAQUE") for material in materials} == {"OPAQUE"}
    assert any("emissiveTexture" in material for material in materials) == bool(options)
