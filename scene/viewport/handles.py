"""Between the viewport and a wall: what lies under the pointer, and where a window's handles are."""

from typing import Any

import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d, region_2d_to_origin_3d, region_2d_to_vector_3d
from mathutils import Matrix, Vector

from ...core.shapes.outlines import axes_facing, rectangle_of, transformed
from ...core.util.arrays import Floats
from ..read.coordinates import scene_to_metres, stored_pose, to_metres
from ..windows.objects import is_window, outline_in_building, transform_outline

TOOL = "windowsmith.tool"
#: Each handle's place on the window, from its bottom left corner.
HANDLES = np.array([(0, 0), (0.5, 0), (1, 0), (1, 0.5), (1, 1), (0.5, 1), (0, 1), (0, 0.5)])


def to_scene(building: Any, points: Floats) -> Floats:
    return transformed(np.linalg.inv(scene_to_metres(stored_pose(building))), points)


def from_scene(building: Any, points: Any) -> Floats:
    return transformed(scene_to_metres(stored_pose(building)), np.array(points))


def window_rectangle(window: Any) -> tuple[Floats, Floats]:
    return rectangle_of(transform_outline(to_metres(window.parent), outline_in_building(window)))


def is_editable(obj: Any) -> bool:
    return bool(obj and is_window(obj) and obj.parent and obj.parent.type == "MESH" and obj.data.polygons)


def handle_spots(context: Any) -> Floats:
    """In the region's pixels, for the active window; fewer where they are behind the viewer."""
    window = context.active_object
    if not (is_editable(window) and window.select_get()):
        return np.zeros((0, 2))
    corners = to_scene(window.parent, window_rectangle(window)[0])
    points = corners[0] + HANDLES @ (corners[[1, 3]] - corners[0])
    spots = (location_3d_to_region_2d(context.region, context.region_data, Vector(point)) for point in points)
    return np.array([spot for spot in spots if spot is not None]).reshape(-1, 2)


def ray(context: Any, pointer: Floats) -> tuple[Any, Any]:
    view = context.region, context.region_data, pointer.tolist()
    return region_2d_to_origin_3d(*view), region_2d_to_vector_3d(*view)


def on_plane(context: Any, pointer: Floats, building: Any, origin: Floats, axes: Floats) -> Floats:
    """Where the pointer lies on a wall, in metres from `origin`."""
    start, direction = (
        (from_scene(building, vector) - shift) @ axes.T
        for vector, shift in zip(ray(context, pointer), (origin, 0), strict=True)
    )
    return (start - direction * start[2] / (direction[2] or 1e-9))[:2]


def upright_axes(building: Any, normal: Any) -> Floats:
    outward = from_scene(building, normal)
    return axes_facing(outward / np.linalg.norm(outward))


def frame(context: Any, window: Any) -> None:
    """Looks at a window from the front, with its neighbours in view."""
    rectangle, axes = window_rectangle(window)
    areas = (
        [context.area]
        if context.area and context.area.type == "VIEW_3D"
        else context.screen.areas
        if context.screen
        else ()
    )
    for view in (area.spaces.active.region_3d for area in areas if area.type == "VIEW_3D"):
        right, up, outward = (Vector(axis).normalized() for axis in to_scene(window.parent, axes))
        view.view_location = to_scene(window.parent, rectangle.mean(axis=0))
        view.view_rotation = Matrix([right, up, outward]).transposed().to_quaternion()
        reach = max(4 * np.linalg.norm(rectangle[2] - rectangle[0]), 14)
        view.view_distance = np.linalg.norm(to_scene(window.parent, reach * axes[2]))
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
