"""A model can point to any file. Only images that an exported surface shows come out.

Every "private" file here is a harmless stand-in that the test itself writes.
"""

import json
import shutil
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.helpers import reported, windowsmith
from support.links import link_or_copy, needs_links
from support.scene_helpers import image_node
from windowsmith.core.formats.pictures import encode_png
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.scene.export.blend import save_blend
from windowsmith.scene.importing.models import open_model

NOTE = b"a stand-in for a private note\n" * 40
#: A real image, which no surface shows.
PHOTO = encode_png(np.random.default_rng(7).integers(256, size=(9, 9, 3), dtype=np.uint8))
FLAT_NORMALS = encode_png(np.full((4, 4, 3), (128, 128, 255), np.uint8))
MTL_MAPS = ("map_Ka", "map_Ks", "map_Ns", "map_d", "map_Ke", "map_Pr", "map_Pm", "map_Ps", "bump", "refl", "disp")


@pytest.fixture
def model(house, tmp_path, empty_scene):
    """model/house.obj with its atlas in ../textures, beside a folder of private files."""
    for name in ("model", "private", "textures"):
        (tmp_path / name).mkdir()
    (tmp_path / "private" / "key.txt").write_bytes(NOTE)
    (tmp_path / "private" / "key.png").write_bytes(NOTE)
    (tmp_path / "private" / "half.png").write_bytes(PHOTO[:60] + NOTE)
    (tmp_path / "private" / "photo.png").write_bytes(PHOTO)
    link_or_copy(tmp_path / "model" / "link.png", tmp_path / "private" / "key.txt")
    atlas = tmp_path / "textures" / "atlas.png"
    shutil.copy(house.building.textures[0].path, atlas)
    building = replace(house.building, textures=(replace(house.building.textures[0], path=atlas),))
    write_obj(building, tmp_path / "model" / "house.obj")
    return tmp_path / "model" / "house.obj"


def contents_of(folder):
    """The bytes of every file in a folder, with .blend files uncompressed."""
    contents = []
    for path in sorted(folder.rglob("*")):
        if path.suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path))
            plain = folder.parent / "uncompressed.blend"
            bpy.ops.wm.save_as_mainfile(filepath=str(plain), copy=True, compress=False)
            contents.append(plain.read_bytes())
        elif path.is_file():
            contents.append(path.read_bytes())
    return contents


def assert_nothing_private_in(folder):
    for content in contents_of(folder):
        assert NOTE[:30] not in content
        assert PHOTO not in content


def assert_exports_only_the_atlas(path, house):
    """Runs the command with every mesh export, and checks what came out and what the report says of it."""
    out = path.parents[1] / "out"
    assert windowsmith("enrich", path, "-o", out, "--export", "blend,glb,fbx,obj") == 0
    assert len(reported(out / "house.windows.json")) == len(house.windows)
    assert_nothing_private_in(out)
    atlas = house.building.textures[0].path.read_bytes()
    # In the .blend file, in the GLB, and in the folders of the FBX's and the OBJ's textures.
    assert sum(atlas in content for content in contents_of(out)) == 4
    warnings = json.loads((out / "house.windows.json").read_bytes())["warnings"]
    named = f'Images were taken from {path.parents[1] / "textures"}, outside the model\'s folder: "atlas.png".'
    assert named in warnings


def add_image_node(tree, path, target=None):
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(str(path))
    if target is not None:
        tree.links.new(node.outputs[0], target)
    return node


def test_the_maps_of_an_mtl_file(model, house):
    files = ["../private/key.txt", "../private/key.png", "../private/half.png", "link.png"]
    with model.with_suffix(".mtl").open("a") as library:
        for number, keyword in enumerate(MTL_MAPS):
            library.write(f"{keyword} {files[number % len(files)]}\n")
        library.write("newmtl roof\nmap_Kd ../private/key.txt\nnewmtl unused\nmap_Kd ../private/photo.png\n")
    with model.open("a") as obj:
        obj.write("v 0 30 0\nv 1 30 0\nv 0 30 1\nusemtl roof\nf -1/1 -2/2 -3/3\nusemtl unused\n")
    assert_exports_only_the_atlas(model, house)


def exported_gltf(model):
    """The house as .gltf and .bin beside the OBJ, and its JSON."""
    open_model(model)
    path = model.with_suffix(".gltf")
    bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE", export_keep_originals=True)
    return path, json.loads(path.read_bytes())


def test_the_image_uris_of_a_gltf_file(model, house):
    path, gltf = exported_gltf(model)
    # Blender reads a data URI that is not in base 64 as a path.
    uris = ["../private/key.txt", f"data:/{'../' * 20}{model.parents[1]}/private/key.png", "link.png"]
    gltf["images"] += [{"uri": uri} for uri in [*uris, "../private/photo.png"]]
    gltf["textures"] += [{"source": number} for number in range(1, 5)]
    for number, use in enumerate(["normalTexture", "emissiveTexture", "occlusionTexture"], start=1):
        gltf["materials"][0][use] = {"index": number}
    (model.parent / "other.bin").write_bytes(NOTE)
    gltf["buffers"].append({"uri": "other.bin", "byteLength": len(NOTE)})
    gltf["bufferViews"].append({"buffer": 1, "byteLength": len(NOTE)})
    gltf["images"].append({"bufferView": len(gltf["bufferViews"]) - 1, "mimeType": "image/png"})
    gltf["textures"].append({"source": 5})
    gltf["materials"][0]["pbrMetallicRoughness"]["metallicRoughnessTexture"] = {"index": 5}
    gltf["materials"][0]["emissiveFactor"] = [1, 1, 1]
    gltf["materials"].append({"pbrMetallicRoughness": {"baseColorTexture": {"index": 4}}})
    path.write_text(json.dumps(gltf))
    assert_exports_only_the_atlas(path, house)


@pytest.mark.parametrize(
    "uri",
    [
        "../private/key.txt",
        "../private/key.bin",
        "notes.txt",
        pytest.param("link.bin", marks=needs_links),
        "data:/../x",
    ],
)
def test_a_gltf_buffer_must_be_a_bin_file_of_the_model(model, uri):
    path, gltf = exported_gltf(model)
    private = model.parents[1] / "private"
    for file in (private / "key.bin", model.parent / "notes.txt"):
        file.write_bytes(NOTE)
    link_or_copy(model.parent / "link.bin", private / "key.bin")
    gltf["buffers"][0]["uri"] = uri
    path.write_text(json.dumps(gltf))
    with pytest.raises(RuntimeError, match=r"not a \.bin file in its own folder"):
        bpy.ops.windowsmith.import_model(filepath=str(path))


def test_the_paths_of_an_fbx_file(model, house):
    [building], _ = open_model(model)
    tree = building.active_material.node_tree
    shader = tree.nodes["Principled BSDF"]
    add_image_node(tree, model.parents[1] / "private" / "key.txt", shader.inputs["Roughness"])
    add_image_node(tree, model.parents[1] / "private" / "half.png", shader.inputs["Metallic"])
    bpy.ops.export_scene.fbx(filepath=str(model.with_suffix(".fbx")), path_mode="RELATIVE")
    assert_exports_only_the_atlas(model.with_suffix(".fbx"), house)


def test_everything_that_a_blend_file_can_point_to(model, house):
    private = model.parents[1] / "private"
    [building], _ = open_model(model)
    tree = building.active_material.node_tree
    shader = tree.nodes["Principled BSDF"]
    add_image_node(tree, private / "key.txt", shader.inputs["Roughness"])
    add_image_node(tree, private / "photo.png")

    group = bpy.data.node_groups.new("group", "ShaderNodeTree")
    group.interface.new_socket("Value", in_out="OUTPUT", socket_type="NodeSocketColor")
    add_image_node(group, private / "half.png", group.nodes.new("NodeGroupOutput").inputs[0])
    group_node = tree.nodes.new("ShaderNodeGroup")
    group_node.node_tree = group
    tree.links.new(group_node.outputs[0], shader.inputs["Metallic"])

    (private / "tile.1001.png").write_bytes(PHOTO)
    (private / "tile.1002.png").write_bytes(NOTE)
    tiled = add_image_node(tree, private / "tile.1001.png").image
    tiled.source = "TILED"
    tiled.tiles.new(1002)

    unused = building.active_material.copy()
    add_image_node(unused.node_tree, private / "photo.png", unused.node_tree.nodes["Principled BSDF"].inputs[0])
    building.data.materials.append(unused)
    bpy.data.sounds.load(str(private / "key.txt")).use_fake_user = True

    # Saving with Automatically Pack Resources on would pack the files here, so they are away for that moment.
    for name in ("private", "textures"):
        (private.parent / name).rename(private.parent / f"{name} away")
    bpy.data.use_autopack = True
    with pytest.raises(RuntimeError, match="Unable to pack"):
        bpy.ops.wm.save_as_mainfile(filepath=str(model.with_suffix(".blend")))
    for name in ("private", "textures"):
        (private.parent / f"{name} away").rename(private.parent / name)
    assert_exports_only_the_atlas(model.with_suffix(".blend"), house)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="these nodes came with Blender 4.5")
@pytest.mark.parametrize("node_type", ["GeometryNodeImportText", "GeometryNodeImportCSV"])
def test_geometry_nodes_that_read_a_text_file_are_refused(model, tmp_path, capfd, node_type):
    [building], _ = open_model(model)
    tree = bpy.data.node_groups.new("Lettering", "GeometryNodeTree")
    tree.nodes.new(node_type).inputs["Path"].default_value = str(tmp_path / "private" / "key.txt")
    building.modifiers.new("nodes", "NODES").node_group = tree
    bpy.ops.wm.save_as_mainfile(filepath=str(model.with_suffix(".blend")))
    assert windowsmith("enrich", model.with_suffix(".blend"), "-o", tmp_path / "out", "--export", "fbx") == 1
    assert '"Lettering" read a text file' in capfd.readouterr().err


def test_a_report_without_exports_also_names_outside_images(model, tmp_path):
    assert windowsmith("enrich", model, "-o", tmp_path / "out") == 0
    [warning] = json.loads((tmp_path / "out" / "house.windows.json").read_bytes())["warnings"]
    assert warning.endswith('outside the model\'s folder: "atlas.png".')


def test_only_the_udim_tiles_that_faces_lie_on_are_exported_and_are_sources(model, tmp_path):
    [building], _ = open_model(model)
    tiles = {1001: PHOTO, 1002: FLAT_NORMALS, 1003: NOTE}
    for number, content in tiles.items():
        (model.parent / f"wall.{number}.png").write_bytes(content)
    image = image_node(building).image = bpy.data.images.load(str(model.parent / "wall.1001.png"))
    image.source = "TILED"
    for number in {1002, 1003} - {tile.number for tile in image.tiles}:
        image.tiles.new(number)
    for number, corner in enumerate(building.data.uv_layers[0].uv):
        corner.vector.x += 2 if number < 6 else 1
    bpy.ops.wm.save_as_mainfile(filepath=str(model.with_suffix(".blend")))

    sources = open_model(model.with_suffix(".blend")).sources
    assert {path.name for path in sources} == {"wall.1002.png", "wall.1003.png"}
    for name in ("house.fbx", "house.glb"):
        bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "out" / name))
    save_blend(tmp_path / "out" / "house.blend")
    assert_nothing_private_in(tmp_path / "out")
    assert sum(FLAT_NORMALS in content for content in contents_of(tmp_path / "out")) == 3


def test_packing_resources_after_an_import_packs_no_private_file(model, tmp_path):
    with model.with_suffix(".mtl").open("a") as library:
        library.write("map_Ks ../private/key.txt\n")
    bpy.ops.windowsmith.import_model(filepath=str(model))
    bpy.ops.file.pack_all()
    assert [image.name for image in bpy.data.images if image.packed_file] == ["atlas.png"]


def test_a_users_own_packed_painted_and_linked_images_stay_in_the_blend_file(model, tmp_path):
    (model.parent / "sky.png").write_bytes(FLAT_NORMALS)
    open_model(model)
    packed = bpy.data.images.load(str(tmp_path / "private" / "photo.png"))
    packed.pack()
    packed.use_fake_user = True
    bpy.data.images.load(str(model.parent / "sky.png")).use_fake_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(model.with_suffix(".blend")))
    bpy.data.images["sky.png"].filepath = "//sky.png"
    painted = bpy.data.images.new("painted", 2, 2)
    painted.use_fake_user = True
    painted.pixels[:4] = (1, 0, 1, 1)

    save_blend(tmp_path / "copy.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "copy.blend"))
    assert bpy.data.images["photo.png"].packed_file.data == PHOTO
    assert bpy.data.images["painted"].pixels[:4] == (1, 0, 1, 1)
    assert bpy.data.images["sky.png"].size[:] == (4, 4)


def test_the_sources_of_a_model_are_all_the_files_that_it_shows(model, tmp_path):
    (model.parent / "normals.png").write_bytes(FLAT_NORMALS)
    with model.with_suffix(".mtl").open("a") as library:
        library.write("map_Bump normals.png\nmap_Ks absent.png\nmap_Ns ../private/key.txt\n")
    images = {"atlas.png", "normals.png", "absent.png"}
    assert {path.name for path in open_model(model).sources} == {"house.mtl", "key.txt", *images}

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Apartments"]
    bpy.context.collection.objects.link(linked.objects[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(model.with_suffix(".blend")))
    assert {path.name for path in open_model(model.with_suffix(".blend")).sources} == {"library.blend", *images}
