"""Export for Unity, read back with ufbx, which shares no code with Blender."""

import itertools
import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from support.exports import TO_Z_UP, area, export, read_fbx, read_glb, windows_among
from support.helpers import assert_same_windows, windowsmith
from support.known_windows import use_known_windows
from support.scene_helpers import image_node, select, windows_in_scene
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.shapes.outlines import normal_of, transformed
from windowsmith.scene.export.formats import MESH_FORMATS, Needs
from windowsmith.scene.importing.models import open_model


def assert_shows_the_north_wall(node, folder, house):
    picture = read_picture(folder / node["textures"][0])
    weights = np.random.default_rng(0).dirichlet(np.ones(4), 200)
    x, y = ((weights @ node["uvs"][0] * (1, -1) + (0, 1)) * picture.shape[1::-1]).astype(int).T
    column, row = (((12, 7.7) - (weights @ node["faces"][0])[:, [0, 2]]) * 32).astype(int).T
    wall = read_picture(house.building.textures[0].path)[row, 1280 + column]
    assert np.percentile(abs(picture[y, x].astype(int) - wall), 70) < 8


def test_three_levels_under_a_mirrored_parent_in_centimetres(enriched, house, tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.01
    block = bpy.data.objects.new("Block", None)
    bpy.context.collection.objects.link(block)
    block.matrix_world = place = Matrix.LocRotScale((500, -300, 20), Euler((0, 0, 0.7)), (-110, 90, 100))
    enriched.parent = block
    enriched["owner"] = "市"
    bpy.context.view_layer.update()
    assert export(filepath=str(tmp_path / "block.fbx")) == {"FINISHED"}
    scene, nodes = read_fbx(tmp_path / "block.fbx")
    assert (scene["unit_meters"], scene["up"]) == (1, "POSITIVE_Y")
    assert all(np.allclose(node["scale"], 1) for node in nodes.values())
    assert all(np.allclose(nodes[name]["rotation"], (0, 0, 0, 1)) for name in ("Block", "Apartments"))
    assert (nodes["Apartments"]["parent"], nodes["Apartments"]["properties"]["owner"]) == ("Block", "市")
    windows = windows_among(nodes)
    assert windows.keys() == {obj.name for obj in windows_in_scene()}
    truth = transformed(np.array(place), house.windows)[:, ::-1] / 100
    assert_same_windows([node["faces"][0] for node in windows.values()], truth)
    for name, node in windows.items():
        assert node["parent"] == "Apartments"
        assert np.array(node["normal"]) @ TO_Z_UP @ normal_of(node["faces"][0]) > 0.999
        assert node["properties"] == pytest.approx({key: bpy.data.objects[name][key] for key in node["properties"]})
        assert {"id", "kind", "width", "height", "score", "windowsmith"} <= node["properties"].keys()
    assert max(normal_of(face)[2] for face in nodes["Apartments"]["faces"]) > 0.999


@pytest.mark.parametrize(("materials", "count"), [("atlas", 1), ("separate", 51)])
def test_textures_lie_beside_the_file(enriched, house, tmp_path, materials, count):
    generated = image_node(enriched).image = bpy.data.images.new("painted/wall", 8, 8)
    generated.generated_color = (1, 0, 0, 1)
    export(filepath=str(tmp_path / "first" / "my house.fbx"), materials=materials)
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    _, nodes = read_fbx(folder / "my house.fbx")
    assert (read_picture(folder / nodes["Apartments"]["textures"][0]) == (255, 0, 0)).all()
    windows = windows_among(nodes).values()
    assert len({node["materials"][0] for node in windows}) == len({node["textures"][0] for node in windows}) == count
    assert all(max(read_picture(path).shape) <= 2048 for path in folder.rglob("*.png"))
    for number in range(16):
        assert_shows_the_north_wall(nodes[f"window_{number}"], folder, house)


def test_an_emission_material_behind_a_mapping_node_keeps_its_texture(enriched, tmp_path):
    tree = enriched.active_material.node_tree
    picture = image_node(enriched)
    chain = [tree.nodes.new("ShaderNodeUVMap"), tree.nodes.new("ShaderNodeMapping"), picture]
    chain += [tree.nodes.new("ShaderNodeEmission"), tree.get_output_node("ALL")]
    chain[1].inputs["Location"].default_value = (3, 0, 0)
    for source, target in itertools.pairwise(chain):
        tree.links.new(source.outputs[0], target.inputs[0])
    export(filepath=str(tmp_path / "house.fbx"))
    node = read_fbx(tmp_path / "house.fbx")[1]["Apartments"]
    assert (tmp_path / node["textures"][0]).is_file()
    assert np.concatenate(node["uvs"])[:, 0].min() == pytest.approx(3)


def test_joined_glass_in_recessed_openings(enriched, house, tmp_path):
    glazed = sum(obj["width"] * obj["height"] for obj in windows_in_scene())
    rims = sum(2 * (obj["width"] + obj["height"]) for obj in windows_in_scene())
    whole = sum(polygon.area for polygon in enriched.data.polygons)
    export(filepath=str(tmp_path / "house.fbx"), join=True, materials="glass", openings=True, recess=0.2)
    _, nodes = read_fbx(tmp_path / "house.fbx")
    assert nodes.keys() == {"Apartments", "Apartments_windows"}
    joined = nodes["Apartments_windows"]
    walls = nodes["Apartments"]
    assert joined["materials"] == ["glass_0"]
    assert_same_windows([face + 0.2 * normal_of(face) for face in joined["faces"]], house.windows, off_plane=1e-3)
    assert area(walls["faces"]) == pytest.approx(whole - glazed + 0.2 * rims, abs=0.05)
    north = [number for number, face in enumerate(walls["faces"]) if np.allclose(face[:, 1], 9, atol=1e-4)]
    assert len(north) > 32
    for number in north:
        assert normal_of(walls["faces"][number])[1] > 0.999
        assert np.allclose(np.array(walls["uvs"][number])[:, 1], walls["faces"][number][:, 2] / 7.7, atol=1e-4)


def group_under_an_empty(building, windows):
    group = bpy.data.objects.new("North", None)
    bpy.context.collection.objects.link(group)
    group.parent = building
    group.location = (1, 2, 3)
    bpy.context.view_layer.update()
    select(*windows[:8], group)
    bpy.ops.object.parent_set(keep_transform=True)


def join_across_walls(building, windows):
    select(*windows[::5])
    bpy.ops.object.join()


def replace_one_by_an_array(building, windows):
    upper = windows[0]
    place = upper.matrix_world.translation
    lower = min(windows[8:], key=lambda window: (window.matrix_world.translation.xy - place.xy).length)
    array = upper.modifiers.new("floors", "ARRAY")
    array.use_relative_offset = False
    array.use_constant_offset = True
    array.constant_offset_displace = (0, lower.matrix_world.translation.z - place.z, 0)
    bpy.data.objects.remove(lower)


@pytest.mark.parametrize("join", [False, True])
@pytest.mark.parametrize("rearrange", [group_under_an_empty, join_across_walls, replace_one_by_an_array])
def test_grouped_joined_and_arrayed_windows_each_get_their_opening(enriched, house, tmp_path, rearrange, join):
    rearrange(enriched, windows_in_scene())
    whole = sum(polygon.area for polygon in enriched.data.polygons)
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"), openings=True, recess=0.2, join=join)
    _, nodes = read_fbx(tmp_path / "house.fbx")
    walls = nodes.pop("Apartments")
    assert {node["parent"] for node in nodes.values()} == {"Apartments"}
    panes = [face for node in nodes.values() for face in node["faces"]]
    assert_same_windows([pane + 0.2 * normal_of(pane) for pane in panes], house.windows, off_plane=1e-3)
    rims = sum(np.linalg.norm(pane - np.roll(pane, 1, axis=0), axis=1).sum() for pane in panes)
    assert area(walls["faces"]) == pytest.approx(whole - area(panes) + 0.2 * rims, abs=0.05)
    if join:
        assert nodes["Apartments_windows"]["properties"]["window_count"] == len(house.windows)


def test_a_changed_window_is_exported_whatever_its_score(enriched, tmp_path):
    window = windows_in_scene()[0]
    window["score"] = 0.55
    select(enriched)
    bpy.ops.windowsmith.fit_to_walls()
    window["kind"] = "door"
    bpy.context.scene.windowsmith.threshold = 0.6
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"))
    assert read_fbx(tmp_path / "house.fbx")[1][window.name]["properties"]["kind"] == "door"


def test_joined_windows_read_back_as_windows(enriched, tmp_path):
    export(filepath=str(tmp_path / "house.fbx"), join=True)
    assert [building.name for building in open_model(tmp_path / "house.fbx").objects] == ["Apartments"]


LONG_ATTRIBUTES = {
    "year_of_the_last_renovation_" * 3 + "north": 1990,
    "year_of_the_last_renovation_" * 3 + "south": 2005,
}


def write_cityjson_with_long_attributes(path):
    geometry = {"type": "MultiSurface", "lod": "2", "boundaries": [[[0, 1, 2]]]}
    model = {
        "type": "CityJSON",
        "version": "2.0",
        "transform": {"scale": [1, 1, 1], "translate": [0, 0, 0]},
        "vertices": [[0, 0, 0], [9, 0, 0], [0, 0, 9]],
        "CityObjects": {"House": {"type": "Building", "attributes": LONG_ATTRIBUTES, "geometry": [geometry]}},
    }
    path.write_text(json.dumps(model))


def write_gltf_with_long_attributes(path):
    bpy.ops.mesh.primitive_plane_add()
    bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE")
    bpy.data.objects.remove(bpy.context.active_object)
    model = json.loads(path.read_bytes())
    model["nodes"][0] |= {"name": "House", "extras": LONG_ATTRIBUTES}
    path.write_text(json.dumps(model))


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.city.json", write_cityjson_with_long_attributes), ("a.gltf", write_gltf_with_long_attributes)],
)
def test_long_attribute_names_that_differ_only_at_the_end_both_reach_the_fbx(empty_scene, tmp_path, name, write):
    write(tmp_path / name)
    bpy.ops.windowsmith.import_model(filepath=str(tmp_path / name))
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"))
    properties = read_fbx(tmp_path / "house.fbx")[1]["House"]["properties"]
    years = {key[-5:]: value for key, value in properties.items() if key.startswith("year_of")}
    assert years == {"north": 1990, "south": 2005}


def test_hidden_candidates_stay_out_and_glb_has_the_same_hierarchy(enriched, house, tmp_path):
    doubtful = windows_in_scene()[0]
    doubtful["score"] = 0.55
    select(enriched)
    bpy.ops.windowsmith.fit_to_walls()
    bpy.context.scene.windowsmith.threshold = 0.6
    export(filepath=str(tmp_path / "house.glb"))
    model = read_glb(tmp_path / "house.glb")
    [root] = (model["nodes"][number] for number in model["scenes"][0]["nodes"])
    windows = [model["nodes"][number] for number in root["children"]]
    assert root["name"] == "Apartments"
    assert not {"rotation", "scale"} & root.keys()
    assert {node["name"]: node["extras"]["id"] for node in windows} == {o.name: o["id"] for o in windows_in_scene()[1:]}
    assert max(node["translation"][1] for node in windows) == pytest.approx(5.5, abs=0.1)
    assert len(model["images"]) == 2


@pytest.mark.parametrize("fixed", [[], ["--origin", "458000.5,5438000,100"]])
def test_far_tiles_share_one_origin_and_meet(house, models, tmp_path, fixed):
    shifts = {"a": np.array([458_900.12, 5_438_785.37, 112.5]), "b": np.array([459_110.12, 5_438_785.37, 112.5])}
    for name, shift in shifts.items():
        write_obj(replace(house.building, vertices=house.building.vertices + shift), tmp_path / f"{name}.obj")
    assert windowsmith("enrich", tmp_path, "-o", tmp_path / "out", "--export", "fbx", *fixed) == 0
    origin = np.array([458_000.5, 5_438_000, 100] if fixed else [458_900, 5_438_800, 100])
    for name, shift in shifts.items():
        _, nodes = read_fbx(tmp_path / "out" / f"{name}.fbx")
        assert json.loads((tmp_path / "out" / f"{name}.windows.json").read_bytes())["origin"] == origin.tolist()
        assert list(map(float, nodes["Apartments"]["properties"]["windowsmith_origin"].split(","))) == origin.tolist()
        assert_same_windows(
            [node["faces"][0] for node in windows_among(nodes).values()], house.windows + shift - origin
        )


def test_a_failed_export_leaves_the_scene_and_earlier_files_alone(enriched, tmp_path):
    (tmp_path / "house.fbx").write_text("earlier")
    bpy.context.scene.windowsmith.origin = "1;2;3"
    with pytest.raises(RuntimeError, match="give three numbers"):
        export(filepath=str(tmp_path / "house.fbx"))
    bpy.context.scene.windowsmith.origin = ""
    with pytest.raises(RuntimeError, match="cannot be used"):
        export(filepath=str(tmp_path / "house.fbx" / "inside.fbx"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_windows_added_to_the_fbx_have_the_nodes_that_blender_gives_them(enriched, tmp_path, monkeypatch):
    from io_scene_fbx import parse_fbx

    def outline(element):
        """Its names, types and texts, without the numbers that the two writers may round or order differently."""
        values = [value for value in element.props if isinstance(value, bytes)]
        # Blender leaves out a rotation of zero, and may write a scale that is all but 1.
        children = [child for child in element.elems if child.props[:1] not in ([b"Lcl Rotation"], [b"Lcl Scaling"])]
        return element.id, bytes(element.props_type), values, [outline(child) for child in children]

    def contents(path):
        top = {element.id: element for element in parse_fbx.parse(str(path))[0].elems}
        for element in top[b"Objects"].elems:
            if element.id == b"Geometry":
                element.props[1] = b""
        objects = sorted(outline(each) for each in top[b"Objects"].elems if each.id in (b"Model", b"Geometry"))
        counts = [(each.props, [count.props for count in each.elems[:1]]) for each in top[b"Definitions"].elems]
        data = path.read_bytes()
        return list(top), objects, counts, len(top[b"Connections"].elems), data[-140:], len(data) % 16

    windows_in_scene()[5]["confirmed"] = True
    export(filepath=str(tmp_path / "added.fbx"))
    monkeypatch.setitem(MESH_FORMATS, "fbx", replace(MESH_FORMATS["fbx"], needs=Needs(lambda _: "Textures")))
    export(filepath=str(tmp_path / "blender.fbx"))
    assert (tmp_path / "added.fbx").read_bytes().count(b".001\0\1Geometry") < 5
    assert contents(tmp_path / "added.fbx") == contents(tmp_path / "blender.fbx")
    added, blenders = (windows_among(read_fbx(tmp_path / name)[1]) for name in ("added.fbx", "blender.fbx"))
    for name, node in blenders.items():
        for key in ("faces", "uvs", "normal"):
            assert np.allclose(added[name][key], node[key], atol=1e-5)
        for key in ("parent", "properties", "materials", "textures"):
            assert added[name][key] == node[key]


def test_an_atlas_page_is_copied_only_while_all_its_crops_are_exported(building, house, tmp_path, monkeypatch):
    def written_page(folder):
        bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / folder / "house.fbx"))
        [page] = (tmp_path / folder / "Textures").glob("windows_*")
        return page.read_bytes()

    use_known_windows(monkeypatch, house)
    bpy.ops.windowsmith.enrich(crops="atlas")
    made = image_node(windows_in_scene()[0]).image.packed_file.data
    assert written_page("all") == made
    bpy.data.objects.remove(windows_in_scene()[-1])
    assert written_page("fewer") != made
    windows = windows_among(read_fbx(tmp_path / "all" / "house.fbx")[1]).values()
    north = [node for node in windows if node["faces"][0][:, 1].min() > 9]
    assert len(north) == 16
    for node in north:
        assert_shows_the_north_wall(node, tmp_path / "all", house)
