"""Renders the open scene with its windows marked in red. It changes the scene, so it comes after the exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ..windows.crop_materials import plain_material


def _red() -> Any:
    material = plain_material("Marker", None)
    glow = material.node_tree.nodes.new("ShaderNodeEmission")
    glow.inputs["Color"].default_value = (1, 0.01, 0.01, 1)
    material.node_tree.links.new(glow.outputs[0], material.node_tree.get_output_node("ALL").inputs["Surface"])
    return material


def _add(name: str, data: Any) -> Any:
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def render_marked(
    buildings: Sequence[Any], windows: Sequence[Any], path: Path, size: tuple[int, int] = (1100, 760)
) -> None:
    scene = bpy.context.scene
    corners = np.array([obj.matrix_world @ Vector(corner) for obj in buildings for corner in obj.bound_box])
    middle, reach = (
        Vector((corners.min(axis=0) + corners.max(axis=0)) / 2),
        float(np.linalg.norm(np.ptp(corners, axis=0))),
    )

    frames = bpy.data.curves.new("Frames", "CURVE")
    frames.dimensions, frames.bevel_depth = "3D", max(0.05, reach / 900)
    frames.materials.append(_red())
    for window in windows:
        ring = [(window.matrix_world @ vertex.co).to_4d() for vertex in window.data.vertices]
        for start, end in zip(ring, ring[1:] + ring[:1], strict=True):
            line = frames.splines.new("POLY")
            line.points.add(1)
            line.points[0].co, line.points[1].co = start, end
    marker = _add("Frames", frames)
    marker.visible_diffuse = marker.visible_shadow = False

    scene.camera = _add("Camera", bpy.data.cameras.new("Camera"))
    away = Vector((0.62, -0.74, 0.25)).normalized()
    scene.camera.location, scene.camera.rotation_euler = (
        middle + away * reach * 1.7,
        away.to_track_quat("Z", "Y").to_euler(),
    )
    scene.camera.data.clip_end = 10 * reach
    sun = _add("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 1.6, Vector((0.25, -0.8, 0.6)).to_track_quat("Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("Sky")
    if not scene.world.node_tree:
        scene.world.use_nodes = True
    next(node for node in scene.world.node_tree.nodes if node.type == "BACKGROUND").inputs[0].default_value = (
        0.7,
        0.76,
        0.85,
        1,
    )

    # Cycles needs no graphics card.
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = (
        "CYCLES",
        24,
        False,
        1,
    )
    scene.view_settings.view_transform = "Standard"
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.filepath = str(path.absolute())
    bpy.ops.render.render(write_still=True)
