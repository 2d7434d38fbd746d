"""Prints an FBX file as the JSON that `checks/ModelImport.cs` imports. It runs apart, as `read_fbx.py` does."""

import base64
import json
import os
import sys
from pathlib import Path

import numpy as np
import ufbx
from PIL import Image

from support.read_fbx import get, items, per_corner, vector


def described_material(material, folder):
    """A material's name, and the texels of its emission map from the bottom row up."""
    facts = {"name": get(material, "name"), "emissionFile": "", "emissionBytes": "", "emissionWidth": 0}
    for use in items(material, "textures"):
        if get(use, "material_prop") == "EmissiveColor":
            relative_path = get(use, "texture.relative_filename").replace("\\", "/")
            rgb = np.array(Image.open(folder / relative_path).convert("RGB"))
            facts["emissionFile"] = relative_path
            facts["emissionBytes"] = base64.b64encode(rgb[::-1].tobytes()).decode()
            facts["emissionWidth"] = rgb.shape[1]
    return facts


def described_triangles(mesh):
    """A mesh's corners and UVs in its own coordinates. Its faces are convex, so each becomes a fan."""
    corners = []
    materials = []
    for face, material in zip(items(mesh, "faces"), items(mesh, "face_material"), strict=True):
        for second in range(face.index_begin + 1, face.index_begin + face.num_indices - 1):
            corners += [face.index_begin, second, second + 1]
            materials.append(material)
    return {
        "corners": per_corner(mesh, "vertex_position", "xyz")[corners].ravel().tolist(),
        "uvs": per_corner(mesh, "vertex_uv", "xy")[corners].ravel().tolist(),
        "materialOfTriangle": materials,
    }


def described_property(prop):
    return {
        "name": get(prop, "name"),
        "type": ufbx.PropType(get(prop, "type")).name,
        "text": get(prop, "value_str"),
        "number": get(prop, "value_vec4.x"),
    }


def described_node(node, material_names):
    own_properties = [prop for prop in items(node, "props.props") if get(prop, "flags") & ufbx.PropFlags.USER_DEFINED]
    facts = {
        "name": get(node, "name"),
        "parent": get(node, "parent.name"),
        "translation": vector(get(node, "local_transform.translation")),
        "rotation": vector(get(node, "local_transform.rotation"), "xyzw"),
        "scale": vector(get(node, "local_transform.scale")),
        "properties": [described_property(prop) for prop in own_properties],
        "materials": [material_names.index(get(material, "name")) for material in items(node, "materials")],
    }
    mesh = get(node, "mesh")
    return facts | (described_triangles(mesh) if mesh else {"corners": [], "uvs": [], "materialOfTriangle": []})


if __name__ == "__main__":
    path = Path(sys.argv[1])
    scene = ufbx.load_file(str(path))
    materials = [described_material(material, path.parent) for material in items(scene, "materials")]
    names = [material["name"] for material in materials]
    nodes = [described_node(node, names) for node in items(scene, "nodes")[1:]]
    print(json.dumps({"nodes": nodes, "materials": materials}), flush=True)
    os._exit(0)
