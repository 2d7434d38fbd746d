"""The one record of which walls have been searched.

A face is searched once Find Windows has gone over its image, and for as long as the windows that it found are with the
building or were removed by the user. Prompts and windows added by hand say nothing of the rest of a wall, so they do
not count. Only a searched wall that has no windows is a blind one.
"""

from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np
from bpy.types import Mesh, Object, SolidifyModifier

from ...core.shapes.outlines import transformed
from ...core.shapes.triangles import triangle_normals
from ...core.util.arrays import Bools, Floats
from ..context import mesh_of
from ..mesh_arrays import evaluated_mesh, read_array
from ..read.colour_source import colour_source
from ..read.coordinates import to_metres
from .anchors import anchor_new_faces, blocks_of, face_labels, readable_mesh
from .history import History, Part, read_history
from .nearest import face_of_each_triangle, triangles_of

#: A wall's normal points less than 20° (this sine) up or down, as in `core.geometry.facets`.
_STEEP = 0.34
#: The modifiers that can put walls where the building had none. The others reshape, thicken or refine those it has.
_WALL_ADDING_MODIFIERS = frozenset({"ARRAY", "MIRROR", "SCREW", "BOOLEAN", "PARTICLE_INSTANCE", "NODES"})
#: Those that only add detail change a building's area by less than this factor.
_MOST_GROWTH = 1.2


def mesh_as_searched(building: Object) -> AbstractContextManager[Mesh]:
    """Lends the mesh that Find Windows reads. Where that is the building's own, it saves an update of the scene."""
    is_deformed = len(building.modifiers) > 0 or mesh_of(building).shape_keys is not None
    return evaluated_mesh(building) if is_deformed else readable_mesh(building)


def _modifier_growth(building: Object, mesh: Mesh) -> float:
    """Returns how many times the walls of a building's own mesh its evaluated mesh has, going by their area."""
    modifiers = [modifier for modifier in building.modifiers if modifier.show_viewport]
    if not any(modifier.type in _WALL_ADDING_MODIFIERS for modifier in modifiers):
        return 1
    unmodified_area = float(read_array(mesh_of(building).polygons, "area", np.float32).sum())
    area = float(read_array(mesh.polygons, "area", np.float32).sum())
    for modifier in modifiers:
        # It gives each wall a back, which is no new wall.
        if isinstance(modifier, SolidifyModifier) and not modifier.use_rim_only:
            area /= 2
    return area / unmodified_area if unmodified_area else 1


def _has_outgrown(history: History, building: Object, mesh: Mesh) -> bool:
    """Returns whether a modifier, such as Array or Mirror, has added walls. They have the labels of their originals."""
    return _modifier_growth(building, mesh) > _MOST_GROWTH * history.modifier_growth


def _searched_faces(building: Object, mesh: Mesh) -> Bools:
    """Returns whether each face of a building's mesh, or of its evaluated mesh, has been searched."""
    history = read_history(building)
    labels = face_labels(mesh)
    searched = np.zeros(len(labels.anchors), bool)
    if _has_outgrown(history, building, mesh):
        return searched
    for part in history.parts:
        searched |= (labels.anchors == part.anchor) & np.isin(labels.numbers, part.searched_faces())
    return searched


def searched_triangles(building: Object, mesh: Mesh) -> Bools:
    """Returns whether each triangle of a building's mesh, or of its evaluated mesh, has been searched."""
    return _searched_faces(building, mesh)[face_of_each_triangle(mesh)]


def textured_faces(building: Object, mesh: Mesh) -> Bools:
    """Returns whether each face has a material that shows an image. The image itself is not looked at."""
    shows_image = [colour_source(slot.material) is not None for slot in building.material_slots]
    if not shows_image or not mesh.uv_layers:
        return np.zeros(len(mesh.polygons), bool)
    slots = read_array(mesh.polygons, "material_index", np.int32)
    return np.array(shows_image)[slots.clip(0, len(shows_image) - 1)]


def is_searched(building: Object) -> bool:
    """Returns whether any wall of a building has been searched."""
    with mesh_as_searched(building) as mesh:
        return bool(_searched_faces(building, mesh).any())


def is_wholly_searched(building: Object) -> bool:
    """Returns whether every textured wall has been searched. A building without a texture has nothing to search."""
    with mesh_as_searched(building) as mesh:
        searched = _searched_faces(building, mesh)
        unsearched = textured_faces(building, mesh) & ~searched
        if not unsearched.any():
            return True
        # Without a run it is not known which way up the building lies, and so which of its faces are roofs.
        if not searched.any():
            return False
        triangles = transformed(to_metres(building), triangles_of(mesh))
        return not is_steep(triangles[unsearched[face_of_each_triangle(mesh)]]).any()


def is_steep(triangles: Floats) -> Bools:
    """Returns whether each of some (n, 3, 3) triangles in metres could be part of a wall, and not of a roof."""
    return abs(triangle_normals(triangles)[:, 2]) < _STEEP


def with_every_part(building: Object, history: History) -> History:
    """Anchors a building's new faces, and returns its history with a part for each of the mesh's anchors."""
    anchor_new_faces(mesh_of(building))
    known = {part.anchor for part in history.parts}
    with readable_mesh(building) as mesh:
        if np.isin(face_labels(mesh).anchors, list(known)).all():
            return history
        blocks = blocks_of(mesh)
    parts = list(history.parts)
    for block in blocks:
        if block.anchor not in known:
            known.add(block.anchor)
            parts.append(Part(anchor=block.anchor, rest_to_building=block.rest_to_mesh.tolist()))
    return replace(history, parts=parts)


def with_searched_faces(history: History, building: Object, mesh: Mesh, faces: Bools) -> History:
    """Returns a history in which these faces of the mesh that was searched count as searched too."""
    if _has_outgrown(history, building, mesh):
        history = history.unsearched()
    labels = face_labels(mesh)
    parts = {part.anchor: part for part in history.parts}
    for anchor in np.unique(labels.anchors[faces]).tolist():
        # Modifiers can make faces that have no anchor, and so no part yet.
        part = parts.get(anchor) or Part(anchor=anchor, rest_to_building=np.eye(4).tolist())
        numbers = labels.numbers[faces & (labels.anchors == anchor)]
        parts[anchor] = part.with_searched_faces(np.union1d(part.searched_faces(), numbers))
    return replace(history, parts=list(parts.values()), modifier_growth=_modifier_growth(building, mesh))
