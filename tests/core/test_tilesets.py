"""Reading tilesets: every way of storing a house gives the same house. No network runs here."""

import gzip
import json
import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.box_houses import box_house, front_piece, moved, painted_front
from support.tilesets import (
    Model,
    apply,
    b3dm,
    cmpt,
    glb_version_1,
    ktx2,
    on_the_globe,
    padded,
    tile,
    turned_to_the_globe,
    write_flat_tileset,
    write_tileset,
)
from windowsmith.core.errors import InputError
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.geometry.textures import TextureStore
from windowsmith.core.model import Texture
from windowsmith.core.tiles import plan as planning
from windowsmith.core.tiles.loading import load_part
from windowsmith.core.tiles.plan import plan_tileset
from windowsmith.core.util.progress import no_progress

GLOBE = on_the_globe()


@pytest.fixture
def box(tmp_path):
    return box_house("house", painted_front(tmp_path / "front.png"))


class Read:
    """All that is read from a tileset."""

    def __init__(self, path, up="auto"):
        self.plan = plan_tileset(path, up, "auto", no_progress)
        self.buildings = {}
        self.attributes = {}
        self.image_errors = []
        self.images = path.parent / "unpacked"
        self.images.mkdir(exist_ok=True)
        for part in self.plan.parts:
            loaded = load_part(part, path, "auto", self.images)
            self.buildings.update({building.name: building for building in loaded.buildings})
            self.attributes.update(loaded.attributes)
            self.image_errors += loaded.image_errors


def lone(folder, content, name="house.b3dm"):
    (folder / name).write_bytes(content)
    return folder / name


def in_order(corners, uvs):
    """Returns every corner with its UV, in an order that no codec changes."""
    rows = np.hstack([corners.reshape(-1, 3), uvs.reshape(-1, 2)]).round(2) + 0.0
    return rows[np.lexsort(rows.T)]


def nested_transforms(folder, box):
    shift = np.eye(4)
    shift[:3, 3] = (5, -7, 2)
    content = Model(moved(box, (-5, 7, -2))).glb()
    write_tileset(folder / "in ner", tile("a.glb?v=2", matrix=shift), {"a.glb": content})
    return write_tileset(folder, tile(None, tile("in%20ner/tileset.json"), matrix=GLOBE))


def rtc_centre(folder, box):
    return lone(folder, b3dm(Model(turned_to_the_globe(box)).glb(), RTC_CENTER=GLOBE[:3, 3].tolist()))


def version_1(folder, box):
    content = b3dm(glb_version_1(turned_to_the_globe(box), GLOBE[:3, 3]))
    return write_tileset(folder, {"content": {"url": "a.b3dm"}, "geometricError": 0}, {"a.b3dm": content})


def z_up_with_draco(folder, box):
    content = b3dm(Model(box, up="z", codec="draco").glb())
    return write_tileset(folder, tile("a.b3dm", matrix=GLOBE), {"a.b3dm": content}, gltfUpAxis="Z")


def gzipped_meshopt(folder, box):
    return write_flat_tileset(folder, [gzip.compress(b3dm(Model(box, codec="meshopt").glb()))])


def composite(folder, box):
    halves = [b3dm(Model(box.only(rows)).glb()) for rows in (np.arange(4), np.arange(4, 10))]
    points = struct.pack("<4sII", b"pnts", 1, 16) + bytes(4)
    return write_flat_tileset(folder, [cmpt(halves[0], points, cmpt(halves[1]))])


def early_header(folder, box):
    glb = Model(box).glb()
    return write_flat_tileset(folder, [struct.pack("<4s4I", b"b3dm", 1, 20 + len(glb), 0, 0) + glb])


def several_contents(folder, box):
    files = {"a.glb": Model(box.only(np.arange(4))).glb(), "b.glb": Model(box.only(np.arange(4, 10))).glb()}
    return write_tileset(folder, tile(contents=[{"uri": name} for name in files], matrix=GLOBE), files)


@pytest.mark.parametrize(
    "write",
    [
        nested_transforms,
        rtc_centre,
        version_1,
        z_up_with_draco,
        gzipped_meshopt,
        composite,
        early_header,
        several_contents,
    ],
)
def test_every_way_of_storing_a_house_gives_that_house_upright_in_its_place(write, box, tmp_path):
    read = Read(write(tmp_path, box))
    [building] = read.buildings.values()
    on_globe = read.plan.frame.to_file(building.corners().reshape(-1, 3))
    local = apply(np.linalg.inv(GLOBE), on_globe)
    np.testing.assert_allclose(in_order(local, building.uvs), in_order(box.corners(), box.uvs))
    np.testing.assert_allclose(np.unique(building.vertices[:, 2].round(2)), [30, 39])
    assert building.textures[0].path.read_bytes() == box.textures[0].path.read_bytes()
    assert not read.plan.warnings


def with_blurred_texture(box, folder):
    path = folder / "blurred.png"
    path.write_bytes(encode_png(read_picture(box.textures[0].path)[::4, ::4]))
    return replace(box, textures=(Texture(path.name, path),))


@pytest.mark.parametrize(
    ("refine", "parent_is_sharp", "error", "has_child", "expected"),
    [
        ("REPLACE", False, 0.5, True, ["child"]),
        ("REPLACE", True, 0.5, True, ["parent"]),
        ("REPLACE", True, 20, True, ["child"]),
        ("REPLACE", False, 20, False, ["parent"]),
        ("ADD", True, 0.5, True, ["parent", "child"]),
    ],
)
def test_the_coarsest_level_that_is_good_enough_is_read(
    refine, parent_is_sharp, error, has_child, expected, box, tmp_path
):
    files = {"parent.glb": Model(box if parent_is_sharp else with_blurred_texture(box, tmp_path)).glb()}
    if has_child:
        files["child.glb"] = Model(moved(box, (40, 0, 0))).glb()
    read = Read(write_tileset(tmp_path, tile("parent.glb", tile("child.glb"), error=error, refine=refine), files))
    assert list(read.buildings) == expected
    assert any('"child.glb": The file is missing' in warning for warning in read.plan.warnings) != has_child


def subtree(tiles, contents, children):
    """Returns a binary subtree, given the indices of what is available in it."""
    binary = b"".join(
        sum(1 << index for index in indices).to_bytes(8, "little") for indices in (tiles, contents, children)
    )
    header = {
        "buffers": [{"byteLength": 24}],
        "bufferViews": [{"buffer": 0, "byteOffset": offset, "byteLength": 8} for offset in (0, 8, 16)],
        "tileAvailability": {"bitstream": 0},
        "contentAvailability": [{"bitstream": 1}],
        "childSubtreeAvailability": {"bitstream": 2},
    }
    text = padded(json.dumps(header).encode())
    return struct.pack("<4sIQQ", b"subt", 1, len(text), len(binary)) + text + binary


@pytest.mark.parametrize(
    ("scheme", "first_subtree", "second_place", "expected"),
    [
        # Level 1 has (0, 1) with content and (1, 0) without. Below that, Morton index 6 is (2, 1).
        ("QUADTREE", ([0, 2, 3], [3], [6]), "2-2-1-0", ["2-2-1-0", "1-0-1-0"]),
        # Level 1 has (1, 0, 1), whose child 2 is Morton index 42 and (2, 1, 2).
        ("OCTREE", ([0, 3, 6], [3], [42]), "2-2-1-2", ["1-0-1-0", "2-2-1-2"]),
    ],
)
def test_an_implicit_tree_is_followed_into_its_subtrees(scheme, first_subtree, second_place, expected, box, tmp_path):
    only_its_root = {"tileAvailability": {"constant": 1}, "contentAvailability": [{"constant": 1}]}
    files = {"0-0-0-0.subtree": subtree(*first_subtree), f"{second_place}.subtree": json.dumps(only_its_root).encode()}
    for number, name in enumerate(expected):
        files[f"{name}.glb"] = Model(moved(box, (40 * number, 0, 0))).glb()
    tiling = {"subdivisionScheme": scheme, "subtreeLevels": 2, "availableLevels": 3}
    tiling["subtrees"] = {"uri": "{level}-{x}-{y}-{z}.subtree"}
    read = Read(write_tileset(tmp_path, tile("{level}-{x}-{y}-{z}.glb", error=64, implicitTiling=tiling), files))
    assert list(read.buildings) == expected
    assert not read.plan.warnings


@pytest.mark.parametrize(
    ("id_type", "last", "codec"),
    [
        ("uint8", 255, None),
        ("uint16", 300, None),
        ("uint16", 300, "draco"),
        ("uint32", 70_000, None),
        ("float32", 9, None),
    ],
)
def test_a_batch_table_names_the_buildings_whatever_the_width_of_their_ids(id_type, last, codec, box, tmp_path):
    model = Model(box, feature=0, id_type=id_type, codec=codec)
    model.add_building(moved(box, (12, 0, 0)), feature=last, id_type=id_type, codec=codec)
    heights = np.full(last + 1, np.nan)
    heights[last] = 9.5
    table = {"_gml_id": [f"建物 {number}" for number in range(last + 1)], "use": ["shop", *[None] * last]}
    table["height"] = {"byteOffset": 0, "componentType": "DOUBLE", "type": "SCALAR"}
    read = Read(lone(tmp_path, b3dm(model.glb(), table, heights.tobytes(), last + 1)))
    assert read.attributes == {
        "建物 0": {"_gml_id": "建物 0", "use": "shop"},
        f"建物 {last}": {"_gml_id": f"建物 {last}", "height": 9.5},
    }


def test_a_property_table_names_the_buildings(box, tmp_path):
    model = Model()
    for number in range(2):
        primitive = model.add_building(moved(box, (12 * number, 0, 0)), feature=number, id_name="_FEATURE_ID_0")
        primitive["extensions"] = {"EXT_mesh_features": {"featureIds": [{"attribute": 0, "propertyTable": 0}]}}
    definitions = {
        "id": {"type": "STRING"},
        "height": {"type": "SCALAR", "componentType": "UINT8", "normalized": True, "scale": 50, "noData": 0},
        "listed": {"type": "BOOLEAN"},
        "roof": {"type": "ENUM", "enumType": "roofs"},
    }
    columns = {
        "id": {"values": model.add_view(b"westeast"), "stringOffsets": model.add_view(struct.pack("<3I", 0, 4, 8))},
        "height": {"values": model.add_view(bytes([255, 0]))},
        "listed": {"values": model.add_view(bytes([0b10]))},
        "roof": {"values": model.add_view(struct.pack("<2H", 7, 7))},
    }
    schema = {
        "classes": {"house": {"properties": definitions}},
        "enums": {"roofs": {"values": [{"name": "flat", "value": 7}]}},
    }
    tables = [{"class": "house", "count": 2, "properties": columns}]
    model.json["extensions"] = {"EXT_structural_metadata": {"schema": schema, "propertyTables": tables}}
    assert Read(lone(tmp_path, model.glb(), "a.glb")).attributes == {
        "west": {"id": "west", "height": 50, "listed": False, "roof": "flat"},
        "east": {"id": "east", "listed": True, "roof": "flat"},
    }


def test_an_id_joins_pieces_that_touch_across_parts_and_no_others(box, tmp_path, monkeypatch):
    monkeypatch.setattr(planning, "PART_BUILDINGS", 1)
    pieces = [box.only(np.arange(4)), moved(box, (100, 0, 0)), box.only(np.arange(4, 10))]
    tiles = [b3dm(Model(piece, feature=0).glb(), {"id": ["A"]}, count=1) for piece in pieces]
    read = Read(write_flat_tileset(tmp_path, tiles))
    assert {name: len(building.triangles) for name, building in read.buildings.items()} == {"A": 10, "A_2": 10}


def test_a_name_that_neighbours_share_does_not_make_them_one_building(box, tmp_path):
    model = Model(box, feature=0)
    model.add_building(moved(box, (12, 0, 0)), feature=1)
    read = Read(lone(tmp_path, b3dm(model.glb(), {"name": ["House", "House"]}, count=2), "row.b3dm"))
    assert list(read.buildings) == ["row_0", "row_1"]


def test_ktx2_is_decoded(box, tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8)
    model = Model(box)
    model.json["images"] = [{"bufferView": model.add_view(ktx2(rgb)), "mimeType": "image/ktx2"}]
    model.json["textures"] = [{"extensions": {"KHR_texture_basisu": {"source": 0}}}]
    model.require("KHR_texture_basisu")
    [building] = Read(lone(tmp_path, b3dm(model.glb()))).buildings.values()
    np.testing.assert_array_equal(read_picture(building.textures[0].path), rgb.repeat(4, axis=0).repeat(4, axis=1))


WRAPPING = {
    10497: lambda texel, size: texel % size,
    33071: lambda texel, size: np.clip(texel, 0, size - 1),
    33648: lambda texel, size: np.where(texel // size % 2, size - 1 - texel % size, texel % size),
}


@pytest.mark.parametrize("along_u", WRAPPING)
@pytest.mark.parametrize("along_v", WRAPPING)
def test_each_pair_of_wrap_modes_shows_what_the_specification_says(along_u, along_v, tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "a.png"), rgb[..., ::-1])
    model = Model(front_piece("wall", Texture("a", tmp_path / "a.png")))
    model.json["textures"][0]["sampler"] = model.append("samplers", {"wrapS": along_u, "wrapT": along_v})
    transform = {"KHR_texture_transform": {"scale": [4, 4], "offset": [-1, -2]}}
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = transform
    [wall] = Read(lone(tmp_path, b3dm(model.glb()))).buildings.values()

    bottom_left, _, top_right = wall.uvs[0]
    shares = (np.arange(16) + 0.5) / 16
    u, v = np.meshgrid(*(bottom_left[axis] + shares * (top_right - bottom_left)[axis] for axis in (0, 1)))
    shown = TextureStore().sample(wall.textures[0], 0, u.astype(np.float32), v[::-1].astype(np.float32))
    expected = rgb[WRAPPING[along_v](np.arange(-8, 8), 4)][:, WRAPPING[along_u](np.arange(-4, 12), 4)]
    np.testing.assert_allclose(shown, expected, atol=1)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("https://tiles.invalid/a.b3dm?key=SECRET", "downloads nothing"),
        ("file:///a.b3dm", "downloads nothing"),
        ("\\\\tiles.invalid\\share\\a.b3dm", "downloads nothing"),
        ("../private/key.txt", "no part of a 3D tileset"),
        ("../private/key.json", "no part of a 3D tileset"),
        ("tileset.json", "includes itself"),
        ("points.pnts", "point cloud"),
        ("unknown.glb", "VENDOR_squeeze"),
        ("private_buffer.gltf", "not a .bin file in its own folder"),
    ],
)
def test_what_is_no_local_tile_is_refused_with_its_cause(address, cause, box, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "key.txt").write_text("SECRET" * 10_000)
    (tmp_path / "private" / "key.json").write_text('{"key": "SECRET"}')
    model = Model(box)
    stealing = json.dumps(model.json | {"buffers": [{"uri": "../private/key.txt"}]}).encode()
    model.require("VENDOR_squeeze")
    files = {"points.pnts": b"pnts" + bytes(24), "unknown.glb": model.glb(), "private_buffer.gltf": stealing}
    with pytest.raises(InputError, match=cause) as refusal:
        Read(write_tileset(tmp_path / "set", tile(address), files))
    assert "SECRET" not in str(refusal.value)


def test_a_file_that_is_no_image_is_never_taken_for_one(box, tmp_path):
    np.save(tmp_path / "private.npy", np.zeros((8, 8, 3), np.uint8))
    model = Model(box, moved(box, (12, 0, 0)))
    model.json["images"] = [{"uri": "../private.npy"}, {"uri": "../front.png"}]
    read = Read(write_tileset(tmp_path / "set", tile("a.glb"), {"a.glb": model.glb()}))
    assert [path.read_bytes() for path in read.images.iterdir()] == [box.textures[0].path.read_bytes()]
    assert "private.npy" in read.image_errors[0]
    assert read.plan.warnings == [f"Files were read from {tmp_path.resolve()}, outside the tileset's folder."]


def leaves_of(value):
    """Yields each container in parsed JSON with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from leaves_of(value[key])


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    codec=st.sampled_from([None, "meshopt", "draco"]),
    place=st.integers(0, 10_000),
    value=st.sampled_from([None, -1, 0, 1, 3, 10**12, 1e300, "x", [], [7], {}, True]),
)
def test_a_damaged_tileset_is_read_or_refused_and_never_crashes(codec, place, value, box, tmp_path):
    model = Model(box, codec=codec, feature=0, id_type="float32")
    model.json["textures"][0]["sampler"] = model.append("samplers", {"wrapT": 33071})
    root = tile(None, tile("a.b3dm"), refine="ADD", matrix=GLOBE)
    table = {"id": ["A"], "height": {"byteOffset": 0, "componentType": "DOUBLE", "type": "SCALAR"}}
    leaves = [*leaves_of(model.json), *leaves_of(root), *leaves_of(table)]
    container, key = leaves[place % len(leaves)]
    container[key] = value
    uses = model.json.get("extensionsUsed", [])
    content = model.glb() if isinstance(uses, list) else b""
    try:
        read = Read(write_tileset(tmp_path, root, {"a.b3dm": b3dm(content, table, bytes(8), 1)}))
    except InputError:
        return
    assert all(np.isfinite(building.vertices).all() for building in read.buildings.values())
