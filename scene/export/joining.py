"""Joins each building's copied windows into one mesh, which a game engine draws in one call."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import bmesh
import bpy
import numpy as np
from bpy.types import Material, Mesh

from ...core.formats.prepared import PropertyValue
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Ints
from ..mesh_arrays import vertex_positions
from ..read.faces import face_slots
from ..windows.properties import FORMAT, MARK
from .copies import Copies
from .nodes import PART, ExportNode, give_meshes


def join_windows(nodes: Sequence[ExportNode], copies: Copies) -> list[ExportNode]:
    """Returns the nodes with one BUILDING_windows in place of each building's windows."""
    give_meshes(nodes, copies)
    windows_of = defaultdict(list)
    for node in nodes:
        if node.parent is not None and (node.window_count or node.properties.get(PART) == "glass"):
            windows_of[node.parent].append(node)

    joined_nodes = []
    replacements: dict[ExportNode, ExportNode] = {}
    for building, windows in windows_of.items():
        joined = _joined_node(building, windows, copies)
        joined_nodes.append(joined)
        replacements |= dict.fromkeys(windows, joined)

    kept = [node for node in nodes if node not in replacements]
    # Whatever the user hung on a window, such as a shutter, now hangs on the joined mesh.
    for node in kept:
        if node.parent in replacements:
            node.parent = replacements[node.parent]
    return kept + joined_nodes


def _joined_node(building: ExportNode, windows: Sequence[ExportNode], copies: Copies) -> ExportNode:
    """Joins the windows' meshes in their building's coordinates, with one slot for each distinct material."""
    name = f"{building.name}_windows"
    joined = copies.track(bpy.data.meshes.new(name))
    meshes = [window.mesh for window in windows if window.mesh is not None]
    shape = bmesh.new()
    try:
        for mesh in meshes:
            shape.from_mesh(mesh)
        shape.to_mesh(joined)
    finally:
        shape.free()

    # Several windows may share a mesh, so each is put in its place only now.
    to_building = np.linalg.inv(building.matrix)
    vertices_of = cache(vertex_positions)
    vertices = [transformed(to_building @ window.matrix, vertices_of(window.mesh)) for window in windows]
    joined.vertices.foreach_set("co", np.concatenate(vertices).astype(np.float32).ravel())
    _join_materials(meshes, joined)
    joined.update()

    count = sum(window.window_count for window in windows)
    # With the mark and the offset, the mesh is read back as windows, and not as one more building.
    offset = windows[0].properties.get("offset", 0.0)
    properties: dict[str, PropertyValue] = {MARK: FORMAT, PART: "windows", "offset": offset, "window_count": count}
    return ExportNode(
        name=name, properties=properties, mesh=joined, matrix=building.matrix, parent=building, window_count=count
    )


def _join_materials(meshes: Sequence[Mesh], joined: Mesh) -> None:
    """Gives a joined mesh one slot for each distinct material of its parts, and each face its slot."""
    slot_of: dict[Material | None, int] = {}

    @cache
    def joined_slots(mesh: Mesh) -> Ints:
        materials = list(mesh.materials) or [None]
        return np.array([slot_of.setdefault(material, len(slot_of)) for material in materials])[face_slots(mesh)]

    slots = np.concatenate([joined_slots(mesh) for mesh in meshes])
    for material in slot_of:
        joined.materials.append(material)
    joined.polygons.foreach_set("material_index", slots.astype(np.int32))
