"""Makes and refills the meshes of flat windows."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Material, Mesh
from mathutils import Matrix

from ..mesh_arrays import attribute_values
from .placer import UV_MAP, Shape

#: It sorts after the windows' names. Blender keeps its meshes in order, and adds one quickly only near the end.
_TEMPLATE_NAME = "~window"
#: Replacing a material everywhere takes about as long as giving one to so many meshes.
_FEW_MESHES = 20


def _add_face(mesh: Mesh, shape: Shape) -> None:
    """Gives an empty mesh a face with a shape's number of corners, all at the origin."""
    corner_count = len(shape.vertices)
    mesh.from_pydata([(0, 0, 0)] * corner_count, [], [range(corner_count)])
    if len(shape.uvs):
        mesh.uv_layers.new(name=UV_MAP, do_init=False)


def _write_shape(mesh: Mesh, shape: Shape) -> None:
    """Moves the corners and the UVs of a mesh's one face."""
    attribute_values(mesh, "position").foreach_set("vector", np.ravel(shape.vertices))
    if len(shape.uvs):
        attribute_values(mesh, UV_MAP).foreach_set("vector", np.ravel(shape.uvs))
    # Blender keeps the old bounds, normals and triangles, a template's too, until it moves the vertices itself.
    mesh.transform(Matrix())


def _blank_mesh(name: str, shape: Shape, material: Material | None) -> Mesh:
    mesh = bpy.data.meshes.new(name)
    _add_face(mesh, shape)
    if material is not None:
        mesh.materials.append(material)
    return mesh


def refill(mesh: Mesh, shape: Shape) -> None:
    """Gives a window's mesh another shape. That is far quicker than to delete thousands of meshes and name new ones."""
    mesh.clear_geometry()
    _add_face(mesh, shape)
    _write_shape(mesh, shape)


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


class MeshMaker:
    """Makes the meshes for one factory.

    Giving a mesh a material makes Blender go over every object in the file, but copying a mesh that has one does not.
    So where many windows share a material, their meshes are copies of a template.
    """

    def __init__(self, *, uses_templates: bool) -> None:
        self._uses_templates = uses_templates
        #: By their material and their number of corners. Whoever owns the maker removes them in the end.
        self.templates: dict[tuple[Material | None, int], Mesh] = {}

    def make(self, name: str, shape: Shape, material: Material | None) -> Mesh:
        """Returns a new mesh. Making many is quickest in the alphabetical order of their names."""
        if self._uses_templates:
            mesh = self._template(shape, material).copy()
            mesh.name = name
        else:
            mesh = _blank_mesh(name, shape, material)
        _write_shape(mesh, shape)
        return mesh

    def _template(self, shape: Shape, material: Material | None) -> Mesh:
        key = (material, len(shape.vertices))
        if key not in self.templates:
            self.templates[key] = _blank_mesh(_TEMPLATE_NAME, shape, material)
        return self.templates[key]
