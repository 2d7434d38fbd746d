"""Exports the scene, and reads the files back with code that is not Blender's."""

import json
import struct
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np

from support.scene_helpers import census, image_node

TO_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def read_fbx(path):
    """The file's settings, and its nodes by name with their faces in the world, Z up."""
    printed = subprocess.check_output([sys.executable, Path(__file__).with_name("read_fbx.py"), path])
    scene = json.loads(printed)
    for node in scene["nodes"].values():
        node["faces"] = [np.array(face) @ TO_Z_UP for face in node["faces"]]
    return scene, scene["nodes"]


def export(**options):
    """Also checks that the scene is the same afterwards."""

    def state():
        meshes = [
            (
                [v.co[:] for v in mesh.vertices],
                [(p.vertices[:], p.material_index) for p in mesh.polygons],
                mesh.materials[:],
            )
            for mesh in bpy.data.meshes
        ]
        uvs = [corner.vector[:] for mesh in bpy.data.meshes for corner in mesh.uv_layers[0].uv]
        objects = [
            (obj.matrix_world.copy(), obj.select_get(), image_node(obj).image.filepath)
            for obj in bpy.data.objects
            if obj.data
        ]
        return census(), meshes, uvs, objects

    before = state()
    try:
        return bpy.ops.windowsmith.export_unity(**options)
    finally:
        assert state() == before


def area(faces):
    return sum(np.linalg.norm(np.cross(f - f[0], np.roll(f, -1, axis=0) - f[0]).sum(axis=0)) / 2 for f in faces)


def windows_among(nodes):
    return {name: node for name, node in nodes.items() if name.startswith("window_")}


def read_glb(path):
    """The JSON part of a GLB file."""
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
