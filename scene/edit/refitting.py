"""Fits an existing window object to a new place on a wall, keeping whatever the user has modelled."""

import numpy as np
from bpy.types import Object

from ...core.model import Window
from ...core.shapes.on_wall import is_on_wall
from ...core.shapes.outlines import rectangle_of, transformed
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..mesh_arrays import read_array, render_uv_map, write_uvs
from ..windows.crop_materials import shows_crop
from ..windows.factory import Site, WindowFactory
from ..windows.fingerprints import only_material
from ..windows.history import Entry
from ..windows.measuring import (
    corners_in_building,
    matrix_in_building,
    outline_in_building,
    set_place,
    transform_outline,
)
from ..windows.properties import offset_of, wall_of, write_measures

#: Metres. A window whose vertices lie within this depth of one another is flat.
FLAT_WITHIN = 1e-3


def _at_shares(rectangle: Floats, shares: Floats) -> Floats:
    """Returns the points of a rectangle that lie at (n, 2) shares of its width and height."""
    return rectangle[0] + shares @ (rectangle[[1, 3]] - rectangle[0])


def fit_to(obj: Object, window: Window, site: Site, factory: WindowFactory, entry: Entry | None) -> None:
    """Stretches a window object over a rectangular window, and gives it that window's crop.

    Args:
        entry: What the history holds of the object, to tell whether the user has painted on its crop.
    """
    to_metres = site.snapshot.to_metres
    old, old_axes = rectangle_of(transform_outline(to_metres, outline_in_building(obj, site.building)))
    points = transformed(to_metres, corners_in_building(obj, site.building))
    in_old = (points - old[0]) @ old_axes.T
    old_size = ((old[2] - old[0]) @ old_axes.T)[:2]
    shares = in_old[:, :2] / np.maximum(old_size, 1e-9)

    # Depth that was modelled stays; a flat window goes back on its wall.
    outward = window.axes[2]
    is_flat = np.ptp(in_old[:, 2]) < FLAT_WITHIN
    depths = np.full(len(points), offset_of(obj)) if is_flat else (points - window.outline[0]) @ outward
    new_points = _at_shares(window.outline, shares) + depths[:, None] * outward
    _move_vertices(obj, site, new_points, window.centre + depths.max() * outward, window.axes)
    _recrop(obj, window, shares, factory, entry)
    mesh_of(obj).update()

    # The engine may number the walls otherwise than the run did, so its number is taken only for another wall.
    is_same_wall = wall_of(obj) >= 0 and is_on_wall(window.centre, old_axes[2], window.centre, outward)
    write_measures(obj, window, wall=wall_of(obj) if is_same_wall else window.wall)


def _move_vertices(obj: Object, site: Site, points: Floats, centre: Floats, axes: Floats) -> None:
    """Puts a window's vertices at points in metres, with its origin at `centre` and neither scale nor tilt."""
    was_mirrored = np.linalg.det(matrix_in_building(obj, site.building)) < 0
    if mesh_of(obj).users > 1:
        obj.data = mesh_of(obj).copy()
    mesh = mesh_of(obj)
    mesh.vertices.foreach_set("co", site.placer.vertices(points, centre, axes).astype(np.float32).ravel())
    if was_mirrored:
        mesh.flip_normals()
    set_place(obj, site.building, site.placer.place(centre, axes))


def _recrop(obj: Object, window: Window, shares: Floats, factory: WindowFactory, entry: Entry | None) -> None:
    """Gives a window the new crop, unless the user has painted on the old one or replaced it."""
    mesh = mesh_of(obj)
    material = only_material(obj)
    if material is None or not mesh.uv_layers or not shows_crop(material):
        return
    image = factory.fingerprinter.material_of(obj).image
    recorded_image = entry.image if entry is not None else ""
    if not image or recorded_image not in ("", image):
        return
    corner_vertices = read_array(mesh.loops, "vertex_index", np.int32)
    write_uvs(mesh, render_uv_map(mesh), _at_shares(window.uvs, shares)[corner_vertices])
    mesh.materials[0] = factory.recropped(material, window, obj.name)
