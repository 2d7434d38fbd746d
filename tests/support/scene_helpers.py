"""What tests share for looking at Blender's scene."""

import bpy
import numpy as np

from windowsmith.core.formats.pictures import read_picture
from windowsmith.scene.read.coordinates import to_metres
from windowsmith.scene.windows.objects import windows_by_building
from windowsmith.scene.windows.repair import repair_scene
from windowsmith.scene.windows.reporting import describe_windows


def image_node(obj):
    return next(node for node in obj.active_material.node_tree.nodes if node.type == "TEX_IMAGE")


def select(*objects):
    """The last one becomes active."""
    bpy.ops.object.select_all(action="DESELECT")
    for obj in objects:
        obj.select_set(True)
    bpy.context.view_layer.objects.active = objects[-1]


def outline_of(obj):
    return np.array([obj.matrix_world @ obj.data.vertices[index].co for index in obj.data.polygons[0].vertices])


def windows_in_scene():
    found = [obj for obj in bpy.context.scene.objects if "windowsmith" in obj]
    return sorted(found, key=lambda obj: (len(obj.name), obj.name))


def reported_windows(building, *, with_rejected=False):
    """A building's windows as a report, a survey or an export would get them: upright, in metres and on the wall."""
    repair_scene()
    objects = windows_by_building(with_rejected=with_rejected)[building]
    windows = []
    for part in describe_windows(building.name, objects, to_metres(building)).values():
        windows += part
    return windows


def census():
    """The names of everything that a run could leave behind."""
    kinds = ("objects", "meshes", "materials", "images", "node_groups", "collections")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def render(path):
    """The scene from the south-east under an even sky."""
    scene = bpy.context.scene
    if not scene.camera:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.location = (6, -30, 4)
        scene.camera.rotation_euler = (np.pi / 2, 0, 0.3)
        scene.world = bpy.data.worlds.new("Sky")
        scene.world.use_nodes = True
        scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 16
    scene.cycles.use_denoising = False
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x = 800
    scene.render.resolution_y = 260
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return read_picture(path).astype(float)
