"""A model that cannot be searched gets one sentence with its cause, and the scene stays as it was."""

import json
import shutil
import struct
import zlib
from pathlib import Path

import bpy
import pytest
from mathutils import Matrix

from support.scene_helpers import census, image_node
from windowsmith.cli.main import main
from windowsmith.core.settings import Settings
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene.find_windows import enrich


def no_mesh(building, folder):
    bpy.data.objects.remove(building)
    bpy.ops.object.empty_add()


def no_uvs(building, folder):
    building.data.uv_layers.remove(building.data.uv_layers[0])


def no_texture(building, folder):
    building.data.materials.clear()


def missing_image(building, folder):
    image_node(building).image.filepath = str(folder / "gone.png")


def damaged_image(building, folder):
    (folder / "cut.png").write_bytes(Path(image_node(building).image.filepath).read_bytes()[:500])
    image_node(building).image.filepath = str(folder / "cut.png")


def stretched_uvs(building, folder):
    for corner in building.data.uv_layers[0].uv:
        corner.vector /= 100


def rounded(building, folder):
    building.data.transform(Matrix.Translation((458_900.12, 0, -5_438_785.37)))


def repeated_without_end(building, folder):
    for corner in building.data.uv_layers[0].uv:
        corner.vector *= 1e5


def huge_image(building, folder):
    data = bytearray(Path(image_node(building).image.filepath).read_bytes())
    data[16:24] = struct.pack(">II", 100_000, 100_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (folder / "huge.png").write_bytes(data)
    image_node(building).image.filepath = str(folder / "huge.png")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (no_mesh, "No mesh is selected; select"),
        (no_uvs, "has no UV map; import"),
        (no_texture, "has no texture; give"),
        (missing_image, '"gone.png" is missing .*; restore'),
        (damaged_image, "cannot be read; save"),
        (stretched_uvs, "under one texel a metre .*; check its scale"),
        (rounded, r"rounded to 0.50 m; import .* Building Model"),
        (repeated_without_end, "repeats an image over 1,000,000 times"),
        (huge_image, "100,000 x 100,000 pixels; reduce"),
    ],
)
def test_bad_input(building, tmp_path, spoil, message):
    spoil(building, tmp_path)
    before = census()
    with pytest.raises(RuntimeError, match=message) as refusal:
        bpy.ops.windowsmith.enrich()
    assert len(str(refusal.value).strip().splitlines()) == 1
    assert census() == before


def test_one_missing_image_costs_only_its_wall(building, house, tmp_path):
    other = building.active_material.copy()
    node = next(node for node in other.node_tree.nodes if node.type == "TEX_IMAGE")
    node.image = bpy.data.images.load(str(shutil.copy(node.image.filepath, tmp_path / "front.png")))
    (tmp_path / "front.png").unlink()
    building.data.materials.append(other)
    building.data.polygons[0].material_index = building.data.polygons[1].material_index = 1
    outcome = run_blocking(enrich([building], Settings()))
    assert len(outcome.windows[building]) == len(house.windows) - 9
    assert '"front.png" is missing' in outcome.warnings[0]


def test_too_many_triangles_are_refused_before_they_are_read(tmp_path, capfd):
    model = {"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "accessors": [{"count": 3 * 10**9}]}
    (tmp_path / "huge.gltf").write_text(json.dumps(model))
    assert main(["enrich", str(tmp_path / "huge.gltf"), "-o", str(tmp_path)]) == 1
    assert "has 1,000,000,000 triangles; split it" in capfd.readouterr().err
