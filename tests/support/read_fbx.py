"""Prints an FBX file as JSON. ufbx's Python binding frees objects that it goes on using, so it runs apart."""

import json
import os
import sys

import numpy as np
import ufbx

#: Everything that ufbx has handed out, so that none of it is freed.
alive = []


def get(value, path):
    """Follows attributes, and holds on to each."""
    for name in path.split("."):
        value = getattr(value, name)
        alive.append(value)
    return value


def items(value, path):
    """Follows attributes to a list, and holds on to its items."""
    listed = list(get(value, path))
    alive.append(listed)
    return listed


def vector(value, names="xyz"):
    return [getattr(value, name) for name in names]


def per_corner(mesh, attribute, names):
    """An indexed attribute's value at each face corner."""
    values = np.array([vector(value, names) for value in items(mesh, f"{attribute}.values")])
    return values[items(mesh, f"{attribute}.indices")]


def described(node):
    """A node's hierarchy, properties, materials and faces in the world."""
    materials = items(node, "materials")
    facts = {
        "parent": get(node, "parent.name"),
        "scale": vector(get(node, "local_transform.scale")),
        "rotation": vector(get(node, "local_transform.rotation"), "xyzw"),
        "properties": {
            get(prop, "name"): get(prop, "value_str" if get(prop, "type") == ufbx.PropType.STRING else "value_vec4.x")
            for prop in items(node, "props.props")
            if get(prop, "flags") & ufbx.PropFlags.USER_DEFINED
        },
        "materials": [get(material, "name") for material in materials],
        "textures": [get(use, "texture.relative_filename") for one in materials for use in items(one, "textures")],
        "faces": [],
    }
    if mesh := get(node, "mesh"):
        world = np.array([vector(get(node, f"geometry_to_world.c{column}")) for column in range(4)])
        faces = [slice(face.index_begin, face.index_begin + face.num_indices) for face in items(mesh, "faces")]
        points = per_corner(mesh, "vertex_position", "xyz") @ world[:3] + world[3]
        uvs = per_corner(mesh, "vertex_uv", "xy")
        facts["mesh"] = get(mesh, "name")
        facts["faces"] = [points[face].tolist() for face in faces]
        facts["uvs"] = [uvs[face].tolist() for face in faces]
        facts["normal"] = (per_corner(mesh, "vertex_normal", "xyz")[0] @ world[:3]).tolist()
    return facts


if __name__ == "__main__":
    scene = ufbx.load_file(sys.argv[1])
    nodes = {get(node, "name"): described(node) for node in items(scene, "nodes")[1:]}
    up = ufbx.CoordinateAxis(get(scene, "settings.axes.up")).name
    print(json.dumps({"unit_meters": get(scene, "settings.unit_meters"), "up": up, "nodes": nodes}), flush=True)
    os._exit(0)
