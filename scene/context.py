"""Typed access to the parts of Blender's data that its API declares as optional, but that are always there for us."""

import bpy
from bpy.types import Mesh, Object, Region, RegionView3D, Scene, ViewLayer, WindowManager


def current_scene() -> Scene:
    """Returns the scene that the user is working in."""
    assert bpy.context.scene is not None
    return bpy.context.scene


def current_view_layer() -> ViewLayer:
    """Returns the view layer that the user is working in."""
    assert bpy.context.view_layer is not None
    return bpy.context.view_layer


def mesh_of(obj: Object) -> Mesh:
    """Returns the data of a mesh object."""
    assert isinstance(obj.data, Mesh)
    return obj.data


def window_manager() -> WindowManager:
    """Returns Blender's window manager, which exists even with no screen."""
    assert bpy.context.window_manager is not None
    return bpy.context.window_manager


def current_region() -> Region:
    """Returns the region of an editor that is being drawn, or that got the current event."""
    assert bpy.context.region is not None
    return bpy.context.region


def current_view() -> RegionView3D:
    """Returns the viewpoint of the 3D viewport that is being drawn, or that got the current event."""
    assert bpy.context.region_data is not None
    return bpy.context.region_data


def ui_scale() -> float:
    """Returns how many of the screen's pixels one pixel of Blender's interface takes."""
    assert bpy.context.preferences is not None
    # With no screen, Blender gives 0.
    return bpy.context.preferences.system.ui_scale or 1


def redraw_editors(*, panels_only: bool = False) -> None:
    """Asks Blender to draw every editor again, or only the sidebars and the preferences."""
    for window in window_manager().windows:
        for area in window.screen.areas:
            for region in area.regions:
                shows_panels = region.type == "UI" or area.type == "PREFERENCES"
                if shows_panels or not panels_only:
                    region.tag_redraw()
