"""Models as people really have them give the same windows as the clean one."""

import contextlib
import json
import shutil
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import bpy
import cv2
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from mathutils import Matrix
from PIL import ExifTags, Image

from support.helpers import assert_same_windows, reported, windowsmith
from support.scene_helpers import image_node, outline_of, select, windows_in_scene
from windowsmith import api
from windowsmith.benchmarks.opening import buildings_of
from windowsmith.core.formats.image_headers import read_header
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.geometry.pose import TURNS
from windowsmith.core.geometry.pose_up import east_north_up
from windowsmith.core.geometry.rectify import rectify_wall
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Building, Texture
from windowsmith.core.pipelines.find_windows import find_windows
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes.outlines import normal_of
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene.importing.models import open_model
from windowsmith.scene.read.buildings import read_buildings


def wall_set_of(model):
    return WallSet(buildings_of(model))


def pictures(wall_set):
    """Each wall as the networks would see it."""
    return [rectify_wall(surface, 14) for own in wall_set.surfaces.values() for surface in own]


def assert_same_walls(wall_set, house, tolerance=1.5):
    """The networks see nothing else, so they would find the same windows."""
    clean = pictures(WallSet([house.building]))
    assert [picture.shape for picture in pictures(wall_set)] == [picture.shape for picture in clean]
    assert all(
        abs(own.astype(int) - other).mean() < tolerance for own, other in zip(pictures(wall_set), clean, strict=True)
    )


def walls_in_scene(*objects):
    return WallSet([snapshot.building for snapshot in run_blocking(read_buildings(objects, Settings()))[0]])


def outlines(path):
    return [window["outline"] for window in reported(path)]


@pytest.fixture(scope="module")
def clean_windows(house, models):
    return [
        window.outline for window in find_windows(WallSet([house.building]), Settings(), Folders(), None).windows[0]
    ]


def split_in_three(corners, weights):
    """Splits (n, 3, d) triangles at the points that have these (n, 3) barycentric weights."""
    inner = np.einsum("nk,nkd->nd", weights, corners)
    return np.concatenate([np.stack([corners[:, side - 1], corners[:, side], inner], axis=1) for side in range(3)])


@settings(max_examples=4, phases=[Phase.generate])
@given(seed=st.integers(1, 2**32 - 1))
def test_moving_turning_mirroring_retriangulating_and_repacking_changes_no_window(
    house, clean_windows, tmp_path_factory, seed
):
    rng = np.random.default_rng(seed)
    building = house.building
    corners = building.vertices[building.triangles]
    uvs = building.uvs
    for _ in range(2):
        weights = rng.dirichlet(np.full(3, 3), len(corners))
        corners = split_in_three(corners, weights)
        uvs = split_in_three(uvs, weights)
    # Every other triangle reads from a second image: the first one transposed, and rolled across its own edge.
    atlas = read_picture(building.textures[0].path)
    path = tmp_path_factory.mktemp("repacked") / "second.png"
    roll = rng.integers(atlas.shape[1])
    second = rng.integers(2, size=len(corners))
    path.write_bytes(encode_png(np.roll(atlas, roll, axis=1).swapaxes(0, 1)))
    uvs = np.where(second[:, None, None], 1 - (uvs + np.array([roll / atlas.shape[1], 0]))[..., ::-1], uvs)
    mirror = rng.choice([-1, 1])
    turn = rng.uniform(0, 2 * np.pi)
    shift = rng.uniform(-1e6, 1e6, 3)
    linear = np.diag([mirror, 1, 1]) @ [[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    triangles = np.arange(3 * len(corners)).reshape(-1, 3)[:, ::mirror]
    textures = building.textures[0], Texture("second", path)
    changed = Building(
        "changed", corners.reshape(-1, 3) @ linear + shift, triangles, uvs[:, ::mirror], textures, second
    )
    [found] = find_windows(WallSet([changed]), Settings(), Folders(), None).windows
    assert_same_windows(
        [((w.outline - shift) @ linear.T)[::mirror] for w in found], clean_windows, 0.85, off_plane=1e-3
    )


@pytest.mark.parametrize(("up", "factor", "note"), [("y", 100, "being in cm"), ("z", 1000, "lying on its side")])
def test_other_axes_and_units_are_inferred_and_exported_upright(house, addon, tmp_path, up, factor, note):
    into_file = TURNS["-y" if up == "z" else "z"] * factor
    write_obj(replace(house.building, vertices=house.building.vertices @ into_file), tmp_path / "odd.obj")
    assert windowsmith("enrich", tmp_path / "odd.obj", "-o", tmp_path / "out", "--export", "obj") == 0
    report = tmp_path / "out" / "odd.windows.json"
    assert note in " ".join(json.loads(report.read_bytes())["warnings"])
    assert_same_windows([outline @ np.linalg.inv(into_file) for outline in outlines(report)], house.windows)
    assert all(1 < window["width"] < 2.3 for window in reported(report))
    heights = [float(line.split()[2]) for line in (tmp_path / "out" / "odd.obj").open() if line.startswith("v ")]
    assert np.ptp(heights) == pytest.approx(7.7, abs=1e-3)


def test_feet_and_an_axis_can_be_named_and_edits_then_work(building, house, tmp_path):
    into_file = TURNS["-y"] / 0.3048
    write_obj(replace(house.building, vertices=house.building.vertices @ into_file), tmp_path / "feet.obj")
    assert (
        windowsmith("enrich", tmp_path / "feet.obj", "-o", tmp_path, "--up", "z", "--unit", "ft", "--export", "blend")
        == 0
    )
    assert_same_windows([o @ np.linalg.inv(into_file) for o in outlines(tmp_path / "feet.windows.json")], house.windows)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "feet.blend"))
    window = windows_in_scene()[0]
    select(window)
    width = window["width"]
    bpy.ops.windowsmith.reshape(right=0.3048)
    assert window.dimensions.x == pytest.approx(width / 0.3048 + 1, abs=0.01)


def test_real_models_are_stood_upright_however_they_lie(data, addon):
    names = "berlin/berlin.obj tower_594c/tower_594c.glb tower_2ad3/tower_2ad3.glb korea_apartments/a_bd001.obj"
    names += " game_school/school.obj shinjuku_tiles/tile_110.glb"
    # A scan has no plumb walls or bare floor to go by, and is only left as it is.
    for name in ("helsinki_mesh/helsinki.obj", "nanjing_mall/nanjing_mall.glb"):
        assert np.allclose(
            run_blocking(read_buildings(open_model(data / "models" / name)[0], Settings()))[0][0].pose, np.eye(3)
        )
    for name in names.split():
        meshes, _ = open_model(data / "models" / name)
        for turn in (TURNS["z"], TURNS["-y"]):
            for mesh in meshes:
                mesh.matrix_world = Matrix(turn.T.tolist()).to_4x4() @ mesh.matrix_world
            assert np.allclose(run_blocking(read_buildings(meshes, Settings()))[0][0].pose, turn), name


def test_an_earth_centred_tile(enriched, house, tmp_path):
    bpy.data.batch_remove(windows_in_scene())
    position = np.array([-3_955_154.123, 3_354_612.456, 3_700_227.789])
    frame = east_north_up(position)
    enriched.data.transform(np.pad(frame.T @ np.array(enriched.matrix_world)[:3, :3], (0, 1)).T + np.diag([0, 0, 0, 1]))
    enriched.rotation_euler = 0, 0, 0
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "tile.gltf"), export_format="GLTF_SEPARATE")
    model = json.loads((tmp_path / "tile.gltf").read_bytes())
    model["nodes"][0]["translation"] = [position[0], position[2], -position[1]]
    (tmp_path / "tile.gltf").write_text(json.dumps(model))
    assert windowsmith("enrich", tmp_path / "tile.gltf", "-o", tmp_path) == 0
    found = [(outline - position) @ frame.T for outline in outlines(tmp_path / "tile.windows.json")]
    assert_same_windows(found, house.windows, off_plane=1e-3)


def test_bad_geometry(house):
    building = house.building
    corners = building.vertices[building.triangles]
    uvs = building.uvs
    sliver = corners[:1, [0, 1, 1]]
    stray = corners[:1] + np.array([0, -0.01, 0])
    corners = np.concatenate([corners[:, ::-1], corners[:4], sliver, stray, stray * np.nan])
    uvs = np.concatenate([uvs[:, ::-1], uvs[:4], uvs[:1], uvs[:1] * np.nan, uvs[:1]])
    triangles = np.arange(3 * len(corners)).reshape(-1, 3)
    spoiled = Building(
        "spoiled", corners.reshape(-1, 3), triangles, uvs, building.textures, np.zeros(len(corners), int)
    )
    assert_same_walls(WallSet([spoiled]), house)


def test_a_leaning_and_a_faceted_wall(house, models, tmp_path):
    """Seven 3 m bays on an arc, leaning back by 10°."""
    bay = read_picture(house.building.textures[0].path)[:, :96]
    (tmp_path / "bay.png").write_bytes(encode_png(bay))
    turns = np.radians(np.arange(8) * 14)
    ring = np.column_stack([np.sin(turns), -np.cos(turns), 0 * turns])
    vertices = np.concatenate([ring * 12.3, ring * 10.95 + (0, 0, 7.6)])
    triangles = np.array([half for n in range(7) for half in ((n, n + 1, n + 9), (n, n + 9, n + 8))])
    uvs = np.column_stack([np.arange(16) % 8, np.arange(16) // 8])[triangles].astype(float)
    tower = Building("tower", vertices, triangles, uvs, (Texture("bay", tmp_path / "bay.png"),), np.zeros(14, int))
    [windows] = find_windows(WallSet([tower]), Settings(), Folders(), None).windows
    assert len(windows) == 14
    for window in windows:
        assert normal_of(window.outline) @ (window.centre * (1, 1, 0)) / np.hypot(*window.centre[:2]) > 0.97
        assert normal_of(window.outline)[2] == pytest.approx(np.sin(np.radians(10)), abs=0.02)


def test_concave_ngons_modifiers_linked_copies_and_edit_mode(building, house):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide(number_cuts=2)
    bpy.ops.mesh.dissolve_limited(delimit={"UV"})
    assert_same_walls(walls_in_scene(building), house)
    bpy.ops.object.mode_set(mode="OBJECT")
    twin = building.copy()
    bpy.context.collection.objects.link(twin)
    twin.location.y = 60
    twin.modifiers.new("row", "ARRAY").relative_offset_displace = (1.5, 0, 0)
    truth = np.concatenate([house.windows + np.array([x, 60, 0]) for x in (0, 36)])
    assert_same_windows([outline_of(window) for window in api.find_windows([twin])], truth)


@pytest.mark.parametrize(
    "line",
    [
        r"map_Kd .\Wall Maps\DEMO_atlas.PNG",
        r"map_Kd C:\Users\someone\Desktop\wall maps\demo_atlas.png",
        'map_Kd -s 1 1 1 -clamp off "/home/someone/wall maps/demo_atlas.png"  ',
    ],
)
def test_texture_paths_from_another_machine(empty_scene, house, house_folder, tmp_path, line):
    folder = tmp_path / "建物 é"
    (folder / "wall maps").mkdir(parents=True)
    shutil.copy(house_folder / "demo_atlas.png", folder / "wall maps")
    (folder / "House Materials.MTL").write_text(f"\ufeffnewmtl texture_0\r\n{line}\r\n", "utf-8")
    text = (house_folder / "house.obj").read_text().replace("house.mtl", r".\house materials.mtl")
    (folder / "house.obj").write_text("\ufeff" + text, "utf-8", newline="\r\n")
    bpy.ops.windowsmith.import_model(filepath=str(folder / "house.obj"))
    assert Path(image_node(bpy.context.active_object).image.filepath).is_file()
    assert_same_walls(walls_in_scene(bpy.context.active_object), house)
    assert_same_walls(wall_set_of(folder / "house.obj"), house)


ENCODINGS = {
    "deep.png": lambda bgr: bgr.astype(np.uint16) * 257,
    "deep.tif": lambda bgr: bgr.astype(np.uint16) * 257,
    "plain.tif": lambda bgr: bgr,
    "lossless.webp": lambda bgr: bgr,
    "alpha.png": lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA),
    "linear.hdr": lambda bgr: np.where(bgr < 11, bgr / 3294.6, ((bgr / 255 + 0.055) / 1.055) ** 2.4).astype(np.float32),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", [*ENCODINGS, "grey.png"])
def test_kinds_of_image(building, house, tmp_path, name, packed):
    bgr = cv2.imread(str(house.building.textures[0].path))
    cv2.imwrite(str(tmp_path / name), ENCODINGS.get(name, lambda bgr: cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))(bgr))
    image = image_node(building).image = bpy.data.images.load(str(tmp_path / name))
    if packed:
        image.pack()
        (tmp_path / name).unlink()
    assert_same_walls(walls_in_scene(building), house, tolerance=1.5 if name in ENCODINGS else 16)


@pytest.mark.parametrize("orientation", [2, 3, 6, 7])
def test_a_tiff_with_an_orientation_tag_is_read_as_blender_shows_it(building, house, tmp_path, orientation):
    atlas = read_picture(house.building.textures[0].path)
    Image.fromarray(atlas).save(tmp_path / "turned.tif", tiffinfo={ExifTags.Base.Orientation: orientation})
    image = image_node(building).image = bpy.data.images.load(str(tmp_path / "turned.tif"))
    shown = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(shown.ravel())
    assert np.array_equal((shown[::-1, :, :3] * 255).round(), atlas)
    assert_same_walls(walls_in_scene(building), house)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", ["clear.png", "clear.tif", "clear.tga", "clear.webp", "deep.png", "deep.tif"])
def test_a_texture_whose_alpha_is_0_keeps_its_colours(building, house, tmp_path, name, packed):
    atlas = read_picture(house.building.textures[0].path)
    clear = np.dstack([atlas, np.zeros(atlas.shape[:2], np.uint8)])
    if name.startswith("deep"):
        cv2.imwrite(str(tmp_path / name), cv2.cvtColor(clear, cv2.COLOR_RGBA2BGRA).astype(np.uint16) * 257)
    else:
        Image.fromarray(clear).save(tmp_path / name, lossless=True, exact=True)
    image = image_node(building).image = bpy.data.images.load(str(tmp_path / name))
    if packed:
        image.pack()
    assert_same_walls(walls_in_scene(building), house)
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "out" / "house.fbx"))
    [exported] = (tmp_path / "out" / "Textures").iterdir()
    assert abs(read_picture(exported).astype(int) - atlas).mean() < 1


@pytest.mark.parametrize("file_format", ["OPEN_EXR", "TARGA", "JPEG2000", "IRIS", "DPX", "CINEON", "BMP"])
def test_the_header_of_every_format_that_blender_writes_is_known(empty_scene, tmp_path, file_format):
    image = bpy.data.images.new("wall", 53, 37, float_buffer=file_format in ("OPEN_EXR", "DPX", "CINEON"))
    image.file_format = file_format
    image.save(filepath=str(tmp_path / "wall"))
    header = read_header(tmp_path / "wall")
    assert (header.width, header.height) == (53, 37)


@pytest.mark.parametrize("packed", [False, True])
def test_udim_tiles(building, house, tmp_path, packed):
    atlas = cv2.imread(str(house.building.textures[0].path))
    cv2.imwrite(str(tmp_path / "wall.1001.png"), atlas)
    cv2.imwrite(str(tmp_path / "wall.1012.png"), atlas[::-1])
    image = image_node(building).image = bpy.data.images.load(str(tmp_path / "wall.1001.png"))
    image.source = "TILED"
    image.tiles.new(1012)
    for corner in list(building.data.uv_layers[0].uv)[:18]:
        corner.vector = corner.vector.x + 1, 2 - corner.vector.y
    if packed:
        image.pack()
        (tmp_path / "wall.1012.png").unlink()
    assert_same_walls(walls_in_scene(building), house)
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "out" / "house.fbx"))
    assert_same_walls(wall_set_of(tmp_path / "out" / "house.fbx"), house)


def test_translated_nodes_emission_and_a_normal_map_first(building, house):
    tree = building.active_material.node_tree
    colour = image_node(building)
    bumps = tree.nodes.new("ShaderNodeTexImage")
    normals = tree.nodes.new("ShaderNodeNormalMap")
    bumps.image = bpy.data.images.new("normals", 4, 4)
    shader = tree.nodes["Principled BSDF"]
    tree.links.new(bumps.outputs[0], normals.inputs["Color"])
    tree.links.new(normals.outputs[0], shader.inputs["Normal"])
    tree.links.remove(colour.outputs[0].links[0])
    tree.links.new(colour.outputs[0], shader.inputs["Emission Color"])
    for number, node in enumerate(list(tree.nodes)):
        node.name = f"ノード{number}"
    assert_same_walls(walls_in_scene(building), house)
    tree.links.new(colour.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    assert_same_walls(walls_in_scene(building), house)


def test_long_and_odd_names_survive_and_write_nothing_outside(house, addon, tmp_path):
    names = ["建物" * 60 + "_1", "建物" * 60 + "_2", '../../a "b"/..']
    folder = tmp_path / "deep" / "in"
    folder.mkdir(parents=True)
    north = house.building.only(np.array([8, 9]))
    lines = []
    for number, name in enumerate(names):
        write_obj(replace(north, name=name, vertices=north.vertices + np.array([40 * number, 0, 0])), folder / "a.obj")
        text = (folder / "a.obj").read_text("utf-8").splitlines()
        lines += [line for line in text if not line.startswith("f ")]
        lines += [
            "f " + " ".join(f"{v + 1 - 13}/{3 * n + k - 6}" for k, v in enumerate(t))
            for n, t in enumerate(north.triangles)
        ]
    (folder / "a.obj").write_text("\n".join(lines), "utf-8")
    before = set(tmp_path.rglob("*"))
    out = tmp_path / "deep" / "out"
    assert windowsmith("enrich", folder, "-o", out, "--export", "glb,fbx,citygml,cityjson") == 0
    assert windowsmith("capture", folder, "-o", out, "--width", 64) == 0
    assert all(path.is_relative_to(out) for path in set(tmp_path.rglob("*")) - before)
    assert len(list((out / "a").glob("*.png"))) == 3
    for building in json.loads((out / "a.windows.json").read_bytes())["buildings"]:
        assert len(building["windows"]) == 16
        assert all(abs(w["outline"][0][0] - 40 * names.index(building["name"])) < 12 for w in building["windows"])
    assert json.loads((out / "a.city.json").read_bytes())["CityObjects"].keys() == set(names)
    data = (out / "a.glb").read_bytes()
    nodes = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["nodes"]
    assert {node["extras"].get("building_id", node["name"]) for node in nodes if "children" in node} == set(names)


@pytest.mark.parametrize("batch_ids", [False, True])
def test_the_buildings_of_a_tile_are_told_apart(house, batch_ids):
    """With ids, even where they touch."""
    one = house.building
    step = 24 if batch_ids else 30
    count = len(one.triangles)
    tile = Building(
        "tile",
        np.concatenate([one.vertices + np.array([step * n, 0, 0]) for n in range(6)]),
        np.concatenate([one.triangles + n * len(one.vertices) for n in range(6)]),
        np.tile(one.uvs, (6, 1, 1)),
        one.textures,
        np.zeros(6 * count, int),
        np.repeat(np.arange(6) * 7, count) if batch_ids else np.zeros(0, int),
    )
    parts = WallSet([tile]).parts[tile]
    assert [part.name for part in parts] == [f"tile_{n * (7 if batch_ids else 1)}" for n in range(6)]
    assert all(len(part.triangles) == count for part in parts)


def test_a_blend_file_runs_no_script_and_renders_without_the_add_on(enriched, house, tmp_path):
    script = bpy.data.texts.new("startup.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    enriched.driver_add("location", 0).driver.expression = f"open({str(tmp_path / 'ran')!r}, 'w') and 0"
    enriched.animation_data.drivers[0].driver.is_valid = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scripted.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    (tmp_path / "ran").unlink(missing_ok=True)
    assert windowsmith("enrich", tmp_path / "scripted.blend", "-o", tmp_path) == 0
    assert not (tmp_path / "ran").exists()
    code = f"""
import bpy, os
bpy.ops.wm.open_mainfile(filepath={str(tmp_path / "scripted.blend")!r}, use_scripts=False)
crops = [image for image in bpy.data.images if image.name.startswith("window")]
assert len(crops) == {len(house.windows)} and all(image.size[0] for image in crops)
bpy.ops.object.camera_add()
scene = bpy.context.scene
scene.camera, scene.render.engine, scene.render.resolution_percentage = bpy.context.object, "CYCLES", 2
scene.cycles.samples, scene.cycles.use_denoising = 1, False
assert bpy.ops.render.render() == {{"FINISHED"}}
# The 4.2 module crashes while shutting down after it has refused a driver.
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32 - 1), name=st.sampled_from(["house.obj", "house.mtl", "house.glb"]))
def test_a_cut_or_garbled_model_is_read_or_refused(addon, house, house_folder, tmp_path_factory, seed, name):
    rng = np.random.default_rng(seed)
    folder = shutil.copytree(house_folder, tmp_path_factory.mktemp("garbled") / "in")
    if name == "house.glb":
        wall_set_of(folder / "house.obj")
        bpy.ops.export_scene.gltf(filepath=str(folder / name))
    data = np.fromfile(folder / name, np.uint8)
    data[rng.integers(min(len(data), 1500), size=3)] = rng.choice(list(b"0-9e. \n\xff"), 3)
    data[: rng.choice([len(data), rng.integers(len(data))])].tofile(folder / name)
    with contextlib.suppress(api.WindowsmithError):
        assert len(pictures(wall_set_of(folder / name.replace(".mtl", ".obj")))) < 20


def test_a_16k_atlas(house, addon, house_folder, tmp_path):
    folder = shutil.copytree(house_folder, tmp_path / "in")
    atlas = str(folder / house.building.textures[0].path.name)
    assert cv2.imwrite(atlas, cv2.resize(cv2.imread(atlas), (16_384, 16_384), interpolation=cv2.INTER_NEAREST))
    for name, source in (("clean", house_folder), ("large", folder)):
        assert windowsmith("enrich", source / "house.obj", "-o", tmp_path / name) == 0
    clean, large = (outlines(tmp_path / name / "house.windows.json") for name in ("clean", "large"))
    assert len(clean) == len(house.windows)
    assert_same_windows(large, clean)
