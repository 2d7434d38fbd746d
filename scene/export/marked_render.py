"""Renders the open scene with its windows marked in red. It changes the scene, so it comes after the exports."""

from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Material, Object, Scene, ShaderNodeBackground, SunLight
from mathutils import Vector

from ..context import current_scene, mesh_of
from ..read.node_links import input_of, output_node
from ..windows.crop_materials import plain_material
from .failures import writing

_RED = (1, 0.01, 0.01, 1)
_SKY = (0.7, 0.76, 0.85, 1)
#: From the buildings' middle: the camera stands to the south-east and a little above, and the sun to the south.
_TOWARDS_CAMERA = (0.62, -0.74, 0.25)
_TOWARDS_SUN = (0.25, -0.8, 0.6)
_SUN_STRENGTH = 1.6
#: In diagonals of the buildings' bounding box. From there the default lens takes all of it in.
_CAMERA_DISTANCE = 1.7
_FAR_CLIP = 10
#: A frame's radius in diagonals, which is about a pixel, and its least radius in metres.
_FRAME_RADIUS = 1 / 900
_THINNEST_FRAME = 0.05
#: With a single bounce under an even sky, this many samples leave no noise to speak of.
_SAMPLES = 24


def render_marked(
    buildings: Sequence[Object], windows: Sequence[Object], path: Path, size: tuple[int, int] = (1100, 760)
) -> None:
    """Writes a picture of the buildings, `size` pixels wide and high, with a red frame around each window."""
    scene = current_scene()
    corners = np.array([obj.matrix_world @ Vector(corner) for obj in buildings for corner in obj.bound_box])
    middle = Vector(((corners.min(axis=0) + corners.max(axis=0)) / 2).tolist())
    diagonal = float(np.linalg.norm(np.ptp(corners, axis=0)))
    _add_frames(windows, radius=max(_THINNEST_FRAME, _FRAME_RADIUS * diagonal))
    _add_camera(scene, middle, diagonal)
    _add_daylight(scene)

    # Cycles needs no graphics card.
    scene.render.engine = "CYCLES"  # type: ignore[assignment]
    assert scene.cycles is not None
    assert scene.view_settings is not None
    scene.cycles.samples = _SAMPLES
    scene.cycles.use_denoising = False
    scene.cycles.max_bounces = 1
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.filepath = str(path.absolute())
    with writing(path):
        bpy.ops.render.render(write_still=True)


def _add_object(name: str, data: ID) -> Object:
    """Makes an object in the scene's own collection."""
    obj = bpy.data.objects.new(name, data)
    current_scene().collection.objects.link(obj)
    return obj


def _glowing_red() -> Material:
    """Makes a material that is equally red in the sun and in the shade."""
    material = plain_material("Marker", None)
    tree = material.node_tree
    output = output_node(material)
    assert tree is not None
    assert output is not None
    glow = tree.nodes.new("ShaderNodeEmission")
    glow.inputs["Color"].default_value = _RED  # type: ignore[attr-defined]
    tree.links.new(glow.outputs[0], output.inputs["Surface"])
    return material


def _add_frames(windows: Sequence[Object], radius: float) -> None:
    """Adds a red tube along each edge of each window."""
    frames = bpy.data.curves.new("Frames", "CURVE")
    frames.dimensions = "3D"
    frames.bevel_depth = radius
    frames.materials.append(_glowing_red())
    for window in windows:
        ring = [(window.matrix_world @ vertex.co).to_4d() for vertex in mesh_of(window).vertices]
        for corner in range(len(ring)):
            line = frames.splines.new("POLY")
            line.points.add(1)
            line.points[0].co = ring[corner - 1]
            line.points[1].co = ring[corner]
    marker = _add_object("Frames", frames)
    marker.visible_diffuse = False
    marker.visible_shadow = False


def _add_camera(scene: Scene, middle: Vector, diagonal: float) -> None:
    """Adds the scene's camera, aimed at `middle`."""
    lens = bpy.data.cameras.new("Camera")
    lens.clip_end = _FAR_CLIP * diagonal
    direction = Vector(_TOWARDS_CAMERA).normalized()
    camera = _add_object("Camera", lens)
    camera.location = middle + direction * diagonal * _CAMERA_DISTANCE
    camera.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()
    scene.camera = camera


def _add_daylight(scene: Scene) -> None:
    """Adds a sun and a pale blue sky."""
    light = bpy.data.lights.new("Sun", "SUN")
    assert isinstance(light, SunLight)
    light.energy = _SUN_STRENGTH
    _add_object("Sun", light).rotation_euler = Vector(_TOWARDS_SUN).to_track_quat("Z", "Y").to_euler()

    world = bpy.data.worlds.new("Sky")
    # From Blender 5 on, a new world has its nodes already.
    if not world.node_tree:
        world.use_nodes = True
    assert world.node_tree is not None
    for node in world.node_tree.nodes:
        if isinstance(node, ShaderNodeBackground):
            input_of(node, "Color").default_value = _SKY  # type: ignore[attr-defined]
    scene.world = world
