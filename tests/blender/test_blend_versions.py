"""The command's .blend files open in every supported Blender, and those that Blender 5 wrote are still read."""

import json
import os
import subprocess
from pathlib import Path

import bpy
import pytest
import zstandard

from support.helpers import reported, windowsmith
from support.scene_helpers import image_node, windows_in_scene

#: A Blender program of any supported version. The older it is, the more the test shows.
OTHER_BLENDER = os.environ.get("WINDOWSMITH_BLENDER")
#: `windowsmith enrich wall.obj --export blend` of release 0.2.0 wrote it with bpy 5.0, for a generated wall.
FROM_BLENDER_5 = Path(__file__).parent / "released_files" / "command_0.2.0.blend"
COUNT_WHOLE_WINDOWS = """
import bpy, json

def shows_packed_image(obj):
    images = [node.image for node in obj.active_material.node_tree.nodes if node.type == "TEX_IMAGE"]
    return bool(obj.data.polygons and obj.data.uv_layers and images[0].packed_file and images[0].size[0])

whole = [obj for obj in bpy.data.objects if shows_packed_image(obj)]
print("WHOLE", json.dumps({obj.name: obj.get("id") for obj in whole}))
"""

needs_default_bpy = pytest.mark.skipif(bpy.app.version >= (5,), reason="bpy 5 writes files for Blender 4.5 and later")


@pytest.fixture(scope="module")
def exported(addon, house, house_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("blend")
    assert windowsmith("enrich", house_folder / "house.obj", "-o", folder, "--export", "blend") == 0
    return folder / "house.blend"


@needs_default_bpy
def test_the_file_has_the_header_that_blender_4_2_reads(exported):

    with zstandard.open(exported) as file:
        # Blender 5 starts its files with "BLENDER17", which Blender 4.4 and earlier refuse.
        assert file.read(10) == b"BLENDER-v4"


@needs_default_bpy
@pytest.mark.skipif(not OTHER_BLENDER, reason="set WINDOWSMITH_BLENDER to a Blender program")
def test_another_blender_opens_it_with_its_textures_and_windows(exported):
    command = [OTHER_BLENDER, "-b", exported, "--python-exit-code", "1", "--python-expr", COUNT_WHOLE_WINDOWS]
    printed = subprocess.check_output(command, text=True, timeout=120)
    whole = json.loads(printed.partition("WHOLE")[2].splitlines()[0])
    windows = reported(exported.with_name("house.windows.json"))
    assert whole == {"Apartments": None} | {window["name"]: window["id"] for window in windows}


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="Blender before 4.5 cannot read a file that Blender 5 wrote")
def test_a_file_that_the_command_wrote_with_bpy_5_opens_whole(addon, tmp_path):
    def windows_and_images():
        ids = {window.name: window["id"] for window in windows_in_scene()}
        return ids, {obj.name: image_node(obj).image.size[:] for obj in bpy.data.objects}

    bpy.ops.wm.open_mainfile(filepath=str(FROM_BLENDER_5))
    ids, image_sizes = windows_and_images()
    assert (len(ids), ids["window_0"]) == (6, "db76c1cdcf365f3e")
    assert min(image_sizes.values()) > (0, 0)

    assert windowsmith("enrich", FROM_BLENDER_5, "-o", tmp_path, "--export", "blend") == 0
    [report] = tmp_path.glob("*.windows.json")
    assert {window["name"]: window["id"] for window in reported(report)} == ids
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / FROM_BLENDER_5.name))
    ids_again, image_sizes_again = windows_and_images()
    assert ids_again == ids
    assert image_sizes_again["Wall"] == image_sizes["Wall"]
    assert min(image_sizes_again.values()) > (0, 0)
