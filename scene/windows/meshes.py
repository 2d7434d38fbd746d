"""Makes and refills the meshes of flat windows."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import bpy
from bpy.types import Material, Mesh
from mathutils import Matrix

from ..mesh_arrays import attribute_values
from .placer import UV_MAP, Shape

#: Replacing a material everywhere takes about as long as giving one to so many meshes.
_FEW_MESHES = 20


def _add_face(mesh: Mesh, shape: Shape) -> None:
    """Gives an empty mesh a shape's one face."""
    mesh.from_pydata(shape.vertices.tolist(), [], [range(len(shape.vertices))])
    if len(shape.uvs):
        mesh.uv_layers.new(name=UV_MAP, do_init=False)
        attribute_values(mesh, UV_MAP).foreach_set("vector", shape.uvs.ravel())


def new_mesh(name: str, shape: Shape, material: Material | None) -> Mesh:
    """Returns a window's mesh.

    Make many in the alphabetical order of their names, and before their objects. Blender adds a mesh quickly only near
    the end of its sorted list, and goes over every object in the file to give it a material.
    """
    mesh = bpy.data.meshes.new(name)
    _add_face(mesh, shape)
    if material is not None:
        mesh.materials.append(material)
    return mesh


def refill(mesh: Mesh, shape: Shape) -> None:
    """Gives a window's mesh another shape. That is far quicker than to delete thousands of meshes and name new ones."""
    mesh.clear_geometry()
    _add_face(mesh, shape)
    # Blender keeps the old bounds, normals and triangles until it moves the vertices itself.
    mesh.transform(Matrix())


def give_materials(wanted: Mapping[Mesh, Material | None]) -> None:
    """Gives meshes, which have one material at most, another one each.

    Blender goes over every object for each mesh that gets a material, but only once to replace a material everywhere.
    So an atlas page is replaced by the one that most of its meshes want, and the few others are then put right.
    """
    if not wanted:
        return
    wanted = dict(wanted)
    users_of = defaultdict(list)
    for mesh in bpy.data.meshes:
        if len(mesh.materials) == 1 and not mesh.library:
            users_of[mesh.materials[0]].append(mesh)
    for old, meshes in users_of.items():
        # Any other use of the material, by an object or a node, would be replaced too.
        if old is None or old.users != len(meshes):
            continue
        [(successor, count)] = Counter(wanted.get(mesh, old) for mesh in meshes).most_common(1)
        if successor is not None and successor != old and count > _FEW_MESHES:
            wanted.update({mesh: wanted.get(mesh, old) for mesh in meshes})
            old.user_remap(successor)

    for mesh, material in wanted.items():
        if not mesh.materials:
            if material is not None:
                mesh.materials.append(material)
        elif mesh.materials[0] != material:
            mesh.materials[0] = material
