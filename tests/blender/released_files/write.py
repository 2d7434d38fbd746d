"""Writes a corrected house with a released Windowsmith, for test_released_files.py.

Run it with that release on the path, in an empty folder: `python write.py 0.1.0`. The file for 0.1.0 was written with
bpy 4.2, and the one for 0.2.0 with bpy 5.0, which that release installed.
"""

import os
import sys
from pathlib import Path

import bpy

import windowsmith
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.training.demo_building import generate_building


def window(number):
    return bpy.data.objects[f"window_{number}"]


def select(obj):
    bpy.ops.object.select_all(action="DESELECT")
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj


def correct_with_blenders_tools():
    bpy.data.objects.remove(window(0))
    window(1).location.x += 0.4
    window(2).active_material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = 0.05
    window(3)["kind"] = "door"
    window(4)["offset"] = 0.1
    for corner in window(5).data.uv_layers[0].uv:
        corner.vector *= 0.5
    window(6)["owner"] = "flat 2"
    window(7).active_material.pass_index = 3


def correct_with_the_edit_tools(building):
    select(window(8))
    bpy.ops.windowsmith.reshape(top=0.2)
    select(window(9))
    bpy.ops.windowsmith.keep()
    bpy.ops.windowsmith.add_window(point=(3, 9, 4.2), corner=(2, 9, 3.8))
    bpy.context.active_object.name = "skylight"
    # The slider of 0.2.0 hides both, though one has the user's note on it.
    window(10)["score"] = 0.3
    window(11)["score"] = 0.3
    window(11)["owner"] = "flat 3"
    select(building)
    bpy.ops.windowsmith.fit_to_walls()
    bpy.context.scene.windowsmith.threshold = 0.5
    building.location.x += 50
    bpy.ops.object.transform_apply()


def main(release):
    windowsmith.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    write_obj(generate_building(Path.cwd(), seed=1, storeys=1).building, Path("house.obj").absolute())
    bpy.ops.wm.obj_import(filepath="house.obj")
    building = bpy.context.active_object
    bpy.ops.windowsmith.enrich()
    correct_with_blenders_tools()
    if release != "0.1.0":
        correct_with_the_edit_tools(building)
    bpy.ops.file.pack_all()
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(f"house_{release}.blend").absolute()), compress=True)


main(sys.argv[1])
sys.stdout.flush()
os._exit(0)
