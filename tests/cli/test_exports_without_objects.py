"""The command exports a first search without making window objects, and writes what the objects would give."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from support.city_models import WallPicture, box_house, write_gml
from support.exports import area, read_fbx, read_glb
from support.helpers import windowsmith
from support.known_windows import use_known_windows
from support.scene_helpers import windows_in_scene
from support.tilesets import Model, b3dm, write_flat_tileset
from windowsmith.core.pipelines import edit
from windowsmith.scene.export import atlas
from windowsmith.scene.export.copies import Copies
from windowsmith.scene.windows.history import has_history


@pytest.fixture(autouse=True)
def known_windows(addon, models, house, monkeypatch):
    use_known_windows(monkeypatch, house)


@pytest.fixture
def mirrored_model(building, tmp_path):
    """The house mirrored and stretched, beside a ground without a texture. Both lie on their side, in centimetres."""
    on_its_side = Matrix.Rotation(-np.pi / 2, 4, "X") @ Matrix.Scale(100, 4)
    place = Matrix.LocRotScale((5, -3, 0), Euler((0, 0, 0.7)), (-1.1, 0.9, 1))
    building.matrix_world = on_its_side @ place @ building.matrix_world
    bpy.ops.mesh.primitive_plane_add(size=50)
    bpy.context.active_object.matrix_world = on_its_side
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"), copy=True)
    return tmp_path / "house.blend"


def enriched_into(folder, model, *options):
    """Returns the nodes of the FBX file, the windows of the report, and the names of the images."""
    assert windowsmith("enrich", model, "-o", folder, *options) == 0
    buildings = json.loads((folder / "house.windows.json").read_bytes())["buildings"]
    images = {path.name for path in (folder / "Textures").iterdir()}
    return read_fbx(folder / "house.fbx")[1], [window for each in buildings for window in each["windows"]], images


def assert_same_nodes(nodes, expected_nodes, by_area=()):
    """The faces of those named in `by_area` are compared only by their area."""
    for name, node in expected_nodes.items():
        for key in ("parent", "properties", "materials", "textures"):
            assert nodes[name][key] == node[key]
        if name in by_area:
            assert area(nodes[name]["faces"]) == pytest.approx(area(node["faces"]))
            continue
        for key in ("faces", "uvs"):
            assert np.allclose(np.concatenate(nodes[name][key]), np.concatenate(node[key]), atol=1e-5)


@pytest.mark.parametrize(
    "options", [[], ["--materials", "separate"], ["--openings", "--join"], ["--detail", "framed", "--lit", "0.4"]]
)
def test_the_files_are_those_that_the_objects_give(mirrored_model, house, tmp_path, options):
    options = ["--up", "y", "--unit", "cm", "--crops", "atlas", *options]
    nodes, reported, images = enriched_into(tmp_path / "without", mirrored_model, "--export", "fbx", *options)
    assert not any(map(has_history, bpy.data.objects))
    expected = enriched_into(tmp_path / "with", mirrored_model, "--export", "fbx,blend", *options)
    expected_nodes, expected_reported, expected_images = expected
    assert len(windows_in_scene()) == len(reported) == len(house.windows)

    assert images == expected_images
    assert nodes.keys() == expected_nodes.keys()
    # Rounding decides how the wall between its openings is split into triangles.
    assert_same_nodes(nodes, expected_nodes, by_area={"Apartments"})
    for window, expected_window in zip(reported, expected_reported, strict=True):
        assert np.allclose(window.pop("outline"), expected_window.pop("outline"), atol=0.01)
        assert window == pytest.approx(expected_window, abs=2e-4)


@pytest.fixture
def city_model(house, tmp_path):
    picture = WallPicture.of_generated(house)
    picture.copy_to(tmp_path)
    return write_gml(tmp_path / "house.gml", [box_house(picture)])


@pytest.fixture
def tileset(house, tmp_path):
    return write_flat_tileset(tmp_path / "house", [b3dm(Model(house.building, feature=0).glb(), {}, count=1)])


@pytest.mark.parametrize("source", ["city_model", "tileset"])
def test_a_streamed_input_with_a_window_on_no_texture_gives_the_same_files(source, request, tmp_path, monkeypatch):
    lay = edit.lay
    monkeypatch.setattr(edit, "lay", lambda *given, trim: [None, *lay(*given, trim=trim)[1:]])
    model = request.getfixturevalue(source)
    nodes, reported, images = enriched_into(tmp_path / "without", model, "--export", "fbx", "--crops", "atlas")
    assert not any(map(has_history, bpy.data.objects))
    expected = enriched_into(tmp_path / "with", model, "--export", "fbx,blend", "--crops", "atlas")
    expected_nodes, expected_reported, expected_images = expected
    assert len(windows_in_scene()) == len(reported) > 20

    assert (reported, images) == (expected_reported, expected_images)
    assert list(nodes) == list(expected_nodes)
    assert sum(not node["materials"] for node in nodes.values()) == 1
    assert_same_nodes(nodes, expected_nodes)


def test_the_pages_of_a_search_are_not_decoded_again(house, house_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(atlas, "readable_pixels", lambda image: pytest.fail(f"{image.name} was decoded"))
    _, reported, _ = enriched_into(tmp_path, house_folder / "house.obj", "--export", "fbx")
    assert len(reported) == len(house.windows)


def test_an_fbx_needs_no_object_for_each_window_and_nothing_is_removed_after_the_last_format(
    house, house_folder, tmp_path, monkeypatch
):
    """Blender searches its lists for each object or material that it renames or removes."""
    object_counts = []
    discard = Copies.discard

    def counting(copies):
        object_counts.append(len(bpy.data.objects))
        discard(copies)

    monkeypatch.setattr(Copies, "discard", counting)
    nodes, reported, _ = enriched_into(tmp_path, house_folder / "house.obj", "--export", "fbx,glb")
    # The building, its copy, and the window that brings the page's material along.
    assert object_counts == [3]
    names = {"Apartments", *(window["name"] for window in reported)}
    assert {node["name"] for node in read_glb(tmp_path / "house.glb")["nodes"]} == nodes.keys() == names


@pytest.mark.parametrize("exports", [[], ["--export", "fbx"]])
def test_a_building_whose_windows_were_all_deleted_gets_none_back(building, tmp_path, exports):
    bpy.ops.windowsmith.enrich()
    bpy.data.batch_remove(windows_in_scene())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"), copy=True)
    assert windowsmith("enrich", tmp_path / "house.blend", "-o", tmp_path / "out", *exports) == 0
    [reported] = json.loads((tmp_path / "out" / "house.windows.json").read_bytes())["buildings"]
    assert reported["windows"] == []
