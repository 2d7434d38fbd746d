"""Joins each building's copied windows into one mesh, which a game engine draws in one call."""

from collections import defaultdict
from collections.abc import Sequence

import bmesh
import bpy
import numpy as np
from bpy.types import Material
from mathutils import Matrix

from ..windows.properties import FORMAT, MARK
from .copies import Copies
from .nodes import ExportNode


def join_windows(nodes: Sequence[ExportNode], copies: Copies) -> list[ExportNode]:
    """Returns the nodes with one BUILDING_windows in place of each building's windows."""
    windows_of = defaultdict(list)
    for node in nodes:
        if node.window_count and node.parent is not None:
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
    to_building = np.linalg.inv(building.matrix)
    slot_of: dict[Material | None, int] = {}
    shape = bmesh.new()
    try:
        for window in windows:
            mesh = window.mesh
            assert mesh is not None
            mesh.transform(Matrix((to_building @ window.matrix).tolist()))
            materials = list(mesh.materials) or [None]
            new_slots = [slot_of.setdefault(material, len(slot_of)) for material in materials]
            for polygon in mesh.polygons:
                polygon.material_index = new_slots[min(polygon.material_index, len(new_slots) - 1)]
            shape.from_mesh(mesh)
        for material in slot_of:
            joined.materials.append(material)
        shape.to_mesh(joined)
    finally:
        shape.free()

    count = sum(window.window_count for window in windows)
    # With the mark and the offset, the mesh is read back as windows, and not as one more building.
    properties = {MARK: FORMAT, "offset": windows[0].properties.get("offset", 0.0), "window_count": count}
    return ExportNode(
        name=name, properties=properties, mesh=joined, matrix=building.matrix, parent=building, window_count=count
    )
