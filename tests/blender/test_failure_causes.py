"""An import or an export that fails names its real cause."""

import errno
import json
import re
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from unittest import mock

import bpy
import numpy as np
import pytest

from support.helpers import windowsmith, write_one_wall
from support.scene_helpers import census, image_node
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.scene.importing.models import open_model

FBX_EXPORTER = "io_scene_fbx.export_fbx_bin.save"


def test_ctrl_c_during_an_export_stops_the_whole_run(enriched_file, tmp_path, capfd):
    with mock.patch(FBX_EXPORTER, side_effect=KeyboardInterrupt) as exporter:
        status = windowsmith("enrich", enriched_file, enriched_file, "-o", tmp_path, "--export", "fbx")
    assert (status, exporter.call_count) == (130, 1)
    assert "disk" not in capfd.readouterr().err
    assert not list(tmp_path.glob("house*"))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (MemoryError(), "Memory ran out"),
        (ValueError("no such layer"), r"could not write house\.fbx \(ValueError: no such layer\)"),
    ],
)
def test_a_failed_export(building, tmp_path, fault, message):
    before = census()
    with mock.patch(FBX_EXPORTER, side_effect=fault), pytest.raises(RuntimeError, match=message):
        bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.fbx"))
    assert census() == before


def test_a_fault_of_our_own_is_not_blamed_on_the_model(empty_scene, house, house_folder):
    fault = mock.patch("windowsmith.core.formats.wavefront_preparing.read_records", side_effect=TypeError("ours"))
    with fault, pytest.raises(RuntimeError, match="TypeError: ours"):
        bpy.ops.windowsmith.import_model(filepath=str(house_folder / "house.obj"))


@pytest.mark.parametrize(
    "content",
    [[], {"nodes": [1]}, {"nodes": [{"translation": ["a"]}]}, {"meshes": [{"primitives": [{}]}]}, {"asset": 5}],
)
def test_a_malformed_gltf_file_is_blamed(empty_scene, tmp_path, content):
    (tmp_path / "bad.gltf").write_text(json.dumps(content))
    with pytest.raises(RuntimeError, match=r"cannot read this as a \.gltf file"):
        bpy.ops.windowsmith.import_model(filepath=str(tmp_path / "bad.gltf"))


def black_png(width, height):
    """A valid 1-bit PNG, which is small on the disk however many pixels it has."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width // 8 + 1) * height), 1))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


PEAK_MEMORY = """
import os, re, sys, psutil
from windowsmith.cli.main import main
main(["enrich", *sys.argv[2:], "-o", sys.argv[1], "--export", "glb,blend"])
if sys.platform == "win32":
    kilobytes = psutil.Process().memory_info().peak_wset // 1024
else:
    kilobytes = re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]
print("PEAK", kilobytes, flush=True)
os._exit(0)
"""


@pytest.mark.skipif(sys.platform == "darwin", reason="reads the peak memory as only Linux and Windows give it")
def test_an_oversize_image_on_a_centimetre_model_is_refused_before_it_is_decoded(empty_scene, house, tmp_path):
    texture = replace(house.building.textures[0], path=tmp_path / "huge.png")
    texture.path.write_bytes(black_png(8, 8))
    write_obj(replace(house.building, vertices=house.building.vertices * 100, textures=(texture,)), tmp_path / "a.obj")
    open_model(tmp_path / "a.obj")
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "b.fbx"))
    bpy.ops.export_scene.gltf(
        filepath=str(tmp_path / "c.gltf"), export_format="GLTF_SEPARATE", export_keep_originals=True
    )
    texture.path.write_bytes(black_png(32_000, 32_000))

    models = [tmp_path / name for name in ("a.obj", "b.fbx", "c.gltf")]
    run = subprocess.run([sys.executable, "-c", PEAK_MEMORY, tmp_path / "out", *models], capture_output=True, text=True)
    assert run.stderr.count('"huge.png" has 32,000 x 32,000 pixels') == len(models)
    # Decoded, it takes 4 GB.
    assert 0 < int(re.search(r"PEAK (\d+)", run.stdout)[1]) < 1_500_000


@pytest.mark.parametrize("content", [None, b"not an image"])
def test_missing_wall_images_are_named_and_up_and_unit_are_not(building, tmp_path, content):
    wall_material = building.active_material
    building.data.materials.append(wall_material.copy())
    for face in building.data.polygons:
        is_wall = abs((building.matrix_world.to_3x3() @ face.normal).z) < 0.1
        face.material_index = 0 if is_wall else 1
    assert np.ptp([face.material_index for face in building.data.polygons]) == 1
    image = image_node(building).image = bpy.data.images.new("wall", 1, 1)
    image.source = "FILE"
    image.filepath = str(tmp_path / "wall.jpg")
    if content is not None:
        (tmp_path / "wall.jpg").write_bytes(content)

    with pytest.raises(RuntimeError, match=r'"wall\.jpg" (is missing|cannot be read)') as refusal:
        bpy.ops.windowsmith.enrich()
    assert "Up" not in str(refusal.value)
    assert "Unit" not in str(refusal.value)


def test_a_missing_material_file_is_named(empty_scene, house, tmp_path):
    model = write_one_wall(house, tmp_path / "wall.obj")
    (tmp_path / "wall.mtl").unlink()
    bpy.ops.windowsmith.import_model(filepath=str(model.rename(tmp_path / "renamed.obj")))
    with pytest.raises(RuntimeError, match=r'material file "wall\.mtl" of "Apartments" is missing'):
        bpy.ops.windowsmith.enrich()
