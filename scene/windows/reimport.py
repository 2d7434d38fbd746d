"""Recognises the windows of an OBJ export that was read back, where they are plain meshes beside their building."""

import re
from collections.abc import Sequence

import numpy as np
from bpy.types import Material, Object

from ...core.shapes.on_wall import SAME_WALL
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..read.colour_source import colour_source
from ..read.coordinates import to_metres
from .history import has_history
from .names import GIVEN_NAME, has_given_name
from .nearest import NearestTriangles, triangles_of
from .properties import KINDS, mark_as_window
from .rebasing import parent_in_place

#: How an export calls the material of panes that can be lit, and how its image's name starts.
_SHEET_NAME = re.compile(r"(glass|panes)_\d+")
#: The base colour of the glass in exports up to release 0.2.0, which had no image.
GLASS_COLOUR = (0.25, 0.36, 0.42)
#: An MTL file keeps a colour to about this.
_COLOUR_ROUNDING = 1e-3


def _is_exported_glass(material: Material) -> bool:
    if _SHEET_NAME.match(material.name):
        source = colour_source(material)
        return source is not None and _SHEET_NAME.match(source.image.name) is not None
    is_named_glass = material.name.partition(".")[0] == "glass"
    return is_named_glass and np.allclose(material.diffuse_color[:3], GLASS_COLOUR, atol=_COLOUR_ROUNDING)


def _is_exported_window_material(material: Material | None) -> bool:
    """Returns whether a material is an export's glass, or is named like a crop and shows an image that is too."""
    if material is None:
        return False
    if not has_given_name(material):
        return _is_exported_glass(material)
    source = colour_source(material)
    return source is not None and GIVEN_NAME.match(source.image.name) is not None


def _is_exported_window(obj: Object) -> bool:
    mesh = mesh_of(obj)
    if obj.parent or obj.library or has_history(obj) or not mesh.materials or not mesh.polygons:
        return False
    return all(_is_exported_window_material(material) for material in mesh.materials)


def _distances_to(building: Object, points: Floats) -> Floats:
    """Returns how many metres each point is from a building's surface; infinity if it is nowhere near."""
    building_to_metres = to_metres(building)
    bounds = transformed(building_to_metres, np.array(building.bound_box))
    is_within = (points > bounds.min(axis=0) - SAME_WALL.depth) & (points < bounds.max(axis=0) + SAME_WALL.depth)
    is_near = is_within.all(axis=1)
    distances = np.full(len(points), np.inf)
    if is_near.any():
        surface = NearestTriangles(transformed(building_to_metres, triangles_of(mesh_of(building))))
        _, distances[is_near] = surface.find(points[is_near])
    return distances


def adopt_exported_windows(meshes: Sequence[Object]) -> bool:
    """Makes windows again of those meshes that an export wrote as windows. Returns whether there were any."""
    windows = [obj for obj in meshes if _is_exported_window(obj)]
    if not windows:
        return False
    # The newest first: where the model stands on top of its own original, the windows came with the newer one.
    buildings = sorted(set(meshes) - set(windows), key=lambda obj: -obj.session_uid)
    if not buildings:
        return False

    # A corner and not the middle, which may lie in a hole that the export cut.
    corners = np.array([transformed(to_metres(obj), np.array(mesh_of(obj).vertices[0].co)) for obj in windows])
    distances = np.array([_distances_to(building, corners) for building in buildings]).round(2)
    is_on_a_wall = distances.min(axis=0) < SAME_WALL.depth
    for number in np.flatnonzero(is_on_a_wall):
        window = windows[number]
        kinds = [kind for kind in KINDS if window.name.startswith(kind)]
        mark_as_window(window, kinds[0] if kinds else "window")
        parent_in_place(window, buildings[distances[:, number].argmin()])
    return bool(is_on_a_wall.any())
