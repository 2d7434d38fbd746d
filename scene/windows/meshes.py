"""Makes the meshes of flat windows."""

import bpy
import numpy as np
from bpy.types import Material, Mesh
from mathutils import Matrix

from ..mesh_arrays import attribute_values
from .placer import UV_MAP, Shape

#: It sorts after the windows' names. Blender keeps its meshes in order, and adds one quickly only near the end.
_TEMPLATE_NAME = "~window"


def _blank_mesh(name: str, shape: Shape, material: Material | None) -> Mesh:
    """Returns a mesh of one face that has a shape's number of corners, all at the origin."""
    mesh = bpy.data.meshes.new(name)
    corner_count = len(shape.vertices)
    mesh.from_pydata([(0, 0, 0)] * corner_count, [], [range(corner_count)])
    if len(shape.uvs):
        mesh.uv_layers.new(name=UV_MAP, do_init=False)
    if material is not None:
        mesh.materials.append(material)
    return mesh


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
        attribute_values(mesh, "position").foreach_set("vector", np.ravel(shape.vertices))
        if len(shape.uvs):
            attribute_values(mesh, UV_MAP).foreach_set("vector", np.ravel(shape.uvs))
        # A copy shares its bounds, normals and triangles with its template until Blender itself moves its vertices.
        mesh.transform(Matrix())
        return mesh

    def _template(self, shape: Shape, material: Material | None) -> Mesh:
        key = (material, len(shape.vertices))
        if key not in self.templates:
            self.templates[key] = _blank_mesh(_TEMPLATE_NAME, shape, material)
        return self.templates[key]
