import json

import bpy
import numpy as np

from windowsmith.core import boxes as bx
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.model import Building, Texture
from windowsmith.scene.windows import normal_of


def outline_of(obj):
    return np.array([obj.matrix_world @ obj.data.vertices[index].co for index in obj.data.polygons[0].vertices])


def windows_in_scene():
    found = [obj for obj in bpy.context.scene.objects if "windowsmith" in obj]
    return sorted(found, key=lambda obj: (len(obj.name), obj.name))


def reported(path):
    return [window for building in json.loads(path.read_bytes())["buildings"] for window in building["windows"]]


def assert_same_windows(found, truth, least_iou=0.75, off_plane=0.011):
    """Each true outline has one found outline in its plane that faces the same way, and there are no others."""
    assert len(found) == len(truth)
    middles = np.array([np.mean(outline, axis=0) for outline in found])
    for wanted in truth:
        outline = np.array(found[np.linalg.norm(middles - wanted.mean(axis=0), axis=1).argmin()])
        normal = normal_of(wanted)
        right = np.cross((0, 0, 1), normal)
        axes = np.array([right, np.cross(normal, right), normal]).T
        own, other = outline @ axes, wanted @ axes
        assert bx.iou(bx.bounds(own[:, :2]), bx.bounds(other[:, :2])) >= least_iou
        assert abs(own[:, 2] - other[0, 2]).max() < off_plane
        assert normal_of(outline) @ normal > 0.999


def census():
    """The names of everything that a run could leave behind."""
    kinds = ("objects", "meshes", "materials", "images", "node_groups", "collections")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def flat_wall(folder, rgb, width, height):
    """One quad in the XZ plane that faces -Y and shows `rgb`."""
    path = folder / "wall.png"
    path.write_bytes(encode_png(rgb))
    corners = bx.corners(np.array([0.0, 0, 1, 1]))
    triangles = np.array([[0, 1, 2], [0, 2, 3]])
    vertices = corners @ np.array([[width, 0, 0], [0, 0, height]])
    return Building("Wall", vertices, triangles, corners[triangles], (Texture(path.name, path),), np.zeros(2, int))


def render(path):
    """The scene from the south-east under an even sky."""
    scene = bpy.context.scene
    if not scene.camera:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.location, scene.camera.rotation_euler = (6, -30, 4), (np.pi / 2, 0, 0.3)
        scene.world = bpy.data.worlds.new("Sky")
        scene.world.use_nodes = True
        scene.world.node_tree.nodes["Background"].inputs[0].default_value = (1, 1, 1, 1)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y, scene.render.filepath = 800, 260, str(path)
    bpy.ops.render.render(write_still=True)
    return read_picture(path).astype(float)
