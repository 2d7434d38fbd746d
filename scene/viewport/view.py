"""Changes what the 3D viewports show: where they look, how near and far they draw, and in which colours."""

import math
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Area, Object, SpaceView3D
from mathutils import Matrix

from ...core.shapes import boxes as bx
from ...core.shapes.elevation import Elevation
from ...core.shapes.outlines import axes_facing, transformed, unit_vectors
from ...core.util.arrays import Boxes, Floats
from ..context import ui_scale
from ..edit.wall_plane import WallPlane, to_scene
from ..read.coordinates import stored_pose, world_matrix
from . import cutaway
from .cutaway import view_of
from .selection import building_of_window

#: A framed window is seen in a square of this many of its diagonals, so that its neighbours show.
SURROUNDINGS_IN_DIAGONALS = 3
#: Metres each way that a view holds at least. From nearer, an aerial texture is only a blur.
LEAST_SURROUNDINGS = 12
#: Metres in front of a framed window that are not cut off. The wall across a light well may be hardly further away.
WINDOW_CLEARANCE = 1.0
#: Metres that a view draws behind its furthest wall, for recesses.
DEPTH_MARGIN = 1.0
#: The share of the viewport that is left empty around what is framed.
MARGIN = 0.06
#: The interface's pixels at the viewport's bottom that the hints take.
HINTS_HEIGHT = 44
#: Those at its right that Blender's buttons for zooming and panning take.
GIZMOS_WIDTH = 30
#: Millimetres. With the viewport's focal length, this gives its angle of view along its longer side.
SENSOR_WIDTH = 72
#: Points from buildings at their viewer: Blender's front, a little to the right and above, so that they look solid.
OVERVIEW_DIRECTION = unit_vectors(np.array([0.3, -1, 0.3]))
BLENDERS_CLIP_START = 0.01
#: Far enough that the depth buffer can tell a window from the wall 5 mm behind it, and still near enough to edit.
RAISED_CLIP_START = 0.2
#: A viewport draws this many times as far as the framed buildings are away, so that the user can back off.
CLIP_END_IN_DISTANCES = 5
#: A depth buffer is of little use over a larger ratio of Clip End to Clip Start.
LARGEST_CLIP_RATIO = 20_000


def _viewport_areas() -> list[Area]:
    """Returns the 3D viewport that the pointer is in, or else all those of the current screen."""
    current = bpy.context.area
    if current is not None and current.type == "VIEW_3D":
        return [current]
    screen = bpy.context.screen
    return [] if screen is None else [area for area in screen.areas if area.type == "VIEW_3D"]


def _viewport_of(area: Area) -> SpaceView3D:
    assert isinstance(area.spaces.active, SpaceView3D)
    return area.spaces.active


def uncovered_box(area: Area) -> Boxes:
    """Returns the pixels of a viewport's main region over which no toolbar, sidebar or header lies."""
    main = next(region for region in area.regions if region.type == "WINDOW")
    box = np.array([0, 0, main.width, main.height], float)
    for region in area.regions:
        # A hidden region measures one pixel.
        if min(region.width, region.height) <= 1 or region.type not in ("TOOLS", "UI", "HEADER", "TOOL_HEADER"):
            continue
        if region.alignment == "LEFT":
            box[0] = max(box[0], region.x + region.width - main.x)
        elif region.alignment == "BOTTOM":
            box[1] = max(box[1], region.y + region.height - main.y)
        elif region.alignment == "RIGHT":
            box[2] = min(box[2], region.x - main.x)
        elif region.alignment == "TOP":
            box[3] = min(box[3], region.y - main.y)
    return box


def _look_at(area: Area, axes: Floats, points: Floats, *, in_perspective: bool) -> None:
    """Turns a viewport so that (n, 3) points of the scene fill its uncovered part. It turns about their middle.

    Args:
        axes: Rows: right, up, and towards the viewer.
    """
    viewport = _viewport_of(area)
    main = next(region for region in area.regions if region.type == "WINDOW")
    main_size = np.array([main.width, main.height])
    room = uncovered_box(area) + np.array([0, HINTS_HEIGHT, -GIZMOS_WIDTH, 0]) * ui_scale()
    room_size = np.maximum(bx.sizes(room), 1) * (1 - MARGIN)
    # What one pixel spans at a distance of 1.
    pixel_angle = SENSOR_WIDTH / viewport.lens / max(main_size.max(), 1)

    along_axes = points @ axes.T
    middle = (along_axes.min(axis=0) + along_axes.max(axis=0)) / 2
    offsets = along_axes - middle
    distances = (abs(offsets[:, :2]) / (room_size / 2 * pixel_angle)).max(axis=1)
    distance = float((distances + offsets[:, 2] * in_perspective).max())
    middle[:2] -= (bx.centres(room) - main_size / 2) * pixel_angle * distance

    view = view_of(viewport)
    view.view_location = (middle @ axes).tolist()
    view.view_rotation = Matrix(axes.T.tolist()).to_quaternion()
    view.view_distance = distance
    area.tag_redraw()


def _show_textures(viewport: SpaceView3D) -> None:
    """Has Solid shading show the textures as they are, and drops the dashed line from each window to its building."""
    if viewport.shading.type == "WIREFRAME":
        viewport.shading.type = "SOLID"
    if viewport.shading.type == "SOLID":
        viewport.shading.color_type = "TEXTURE"
        viewport.shading.light = "FLAT"
    viewport.overlay.show_relationship_lines = False
    # At Blender's own Clip Start, windows and walls flicker.
    if math.isclose(viewport.clip_start, BLENDERS_CLIP_START, rel_tol=1e-3):
        viewport.clip_start = RAISED_CLIP_START


def show_textures() -> None:
    """Readies the viewports for looking at windows, without turning them."""
    for area in _viewport_areas():
        _show_textures(_viewport_of(area))


def frame_buildings(buildings: Sequence[Object]) -> None:
    """Shows some buildings whole and textured, from the front."""
    corners = np.concatenate([transformed(world_matrix(obj), np.array(obj.bound_box)) for obj in buildings])
    axes = unit_vectors(axes_facing(OVERVIEW_DIRECTION) @ stored_pose(buildings[0]))
    for area in _viewport_areas():
        viewport = _viewport_of(area)
        cutaway.restore(viewport)
        _show_textures(viewport)
        view = view_of(viewport)
        view.view_perspective = "PERSP"
        _look_at(area, axes, corners, in_perspective=True)
        viewport.clip_end = max(viewport.clip_end, CLIP_END_IN_DISTANCES * view.view_distance)
        viewport.clip_start = max(viewport.clip_start, viewport.clip_end / LARGEST_CLIP_RATIO)


def show_elevation(building: Object, elevation: Elevation) -> None:
    """Shows some of a building's walls textured, from straight in front, and without what stands before them."""
    # The view turns about the middle of its slab, so that is kept on the wall where it can be.
    behind = max(elevation.depth + DEPTH_MARGIN, elevation.clearance)
    box = bx.around(bx.centres(elevation.box), np.maximum(bx.sizes(elevation.box), LEAST_SURROUNDINGS))
    corners = [(x, y, z) for x, y in bx.corners(box) for z in (elevation.clearance, -behind)]
    points = to_scene(building, elevation.origin + np.array(corners) @ elevation.axes)
    axes = unit_vectors(to_scene(building, elevation.axes))
    for area in _viewport_areas():
        viewport = _viewport_of(area)
        cutaway.restore(viewport)
        _show_textures(viewport)
        _look_at(area, axes, points, in_perspective=False)
        cutaway.cut(viewport, thickness=float(np.ptp(points @ axes[2])))


def frame_window(window: Object) -> None:
    """Shows a window among its neighbours, as `show_elevation` shows a wall."""
    plane = WallPlane.through(window)
    box = plane.box_of(window)
    side = SURROUNDINGS_IN_DIAGONALS * np.linalg.norm(bx.sizes(box))
    surroundings = bx.around(bx.centres(box), np.full(2, side))
    elevation = Elevation(origin=plane.origin, axes=plane.axes, box=surroundings, clearance=WINDOW_CLEARANCE)
    show_elevation(building_of_window(window), elevation)


def open_sidebar() -> None:
    """Opens the viewports' sidebars on the Windowsmith tab."""
    for area in _viewport_areas():
        _viewport_of(area).show_region_ui = True
    # Blender knows a sidebar's tabs only once it has drawn them.
    bpy.app.timers.register(_choose_tab, first_interval=cutaway.PAUSE)


def _choose_tab() -> None:
    for screen in bpy.data.screens:
        for area in screen.areas:
            for region in area.regions:
                is_sidebar = area.type == "VIEW_3D" and region.type == "UI"
                if is_sidebar and not region.is_property_readonly("active_panel_category"):
                    # Blender's stubs do not know the tabs that add-ons make.
                    region.active_panel_category = "Windowsmith"  # type: ignore[assignment]
                    region.tag_redraw()
