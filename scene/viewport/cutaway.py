"""Cuts off what stands in front of a wall, for as long as a viewport faces that wall.

An orthographic viewport draws only a slab as thick as its Clip End, around the point that it turns about. Zooming and
panning leave that slab in place. Once the user turns the view, the slab would hide most of the model, so the viewport
gets its own clipping and projection back. A saved file never holds the slab.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import bpy
from bpy.app.handlers import persistent
from bpy.types import RegionView3D, SpaceView3D
from mathutils import Quaternion

#: Seconds between two looks at whether the user has turned the view.
PAUSE = 0.1
#: Radians. A smaller turn is rounding.
SMALLEST_TURN = 2e-3


@dataclass(frozen=True)
class _Cut:
    """A viewport's slab, and the settings that it has replaced."""

    rotation: Quaternion
    thickness: float
    own_clip_end: float
    own_projection: Literal["PERSP", "ORTHO"]


#: By the viewport's address, since Blender may free a viewport at any time.
_cuts: dict[int, _Cut] = {}


def view_of(viewport: SpaceView3D) -> RegionView3D:
    """Returns a viewport's point of view."""
    assert viewport.region_3d is not None
    return viewport.region_3d


def cut(viewport: SpaceView3D, thickness: float) -> None:
    """Makes a viewport orthographic, and has it draw only a slab of this thickness until it is turned."""
    restore(viewport)
    view = view_of(viewport)
    _cuts[viewport.as_pointer()] = _Cut(
        rotation=view.view_rotation.copy(),
        thickness=thickness,
        own_clip_end=viewport.clip_end,
        own_projection="ORTHO" if view.view_perspective == "ORTHO" else "PERSP",
    )
    view.view_perspective = "ORTHO"
    viewport.clip_end = thickness
    if not bpy.app.timers.is_registered(_restore_turned):
        bpy.app.timers.register(_restore_turned, first_interval=PAUSE)


def is_cut(viewport: SpaceView3D) -> bool:
    """Returns whether a viewport still faces the wall that it was turned to."""
    return viewport.as_pointer() in _cuts


def is_any_cut() -> bool:
    """Returns whether some viewport still faces the wall that it was turned to."""
    return bool(_cuts)


def restore(viewport: SpaceView3D) -> None:
    """Gives a viewport its own clipping and projection back, if it is cut."""
    old_cut = _cuts.pop(viewport.as_pointer(), None)
    if old_cut is None:
        return
    viewport.clip_end = old_cut.own_clip_end
    view = view_of(viewport)
    # The user may have gone to a camera, or to one of Blender's own orthographic side views.
    is_side_view = view.is_orthographic_side_view and _has_turned(view, old_cut)
    if view.view_perspective == "ORTHO" and not is_side_view:
        view.view_perspective = old_cut.own_projection


def _has_turned(view: RegionView3D, made: _Cut) -> bool:
    return view.view_rotation.rotation_difference(made.rotation).angle > SMALLEST_TURN


def _cut_viewports() -> Iterator[tuple[SpaceView3D, _Cut]]:
    """Yields each viewport that is cut, in whichever workspace it is."""
    for screen in bpy.data.screens:
        for area in screen.areas:
            for editor in area.spaces:
                if isinstance(editor, SpaceView3D) and is_cut(editor):
                    yield editor, _cuts[editor.as_pointer()]


def _restore_turned() -> float | None:
    """Restores the viewports that no longer face their wall. As a timer, it returns the seconds until its next turn."""
    still_cut = {}
    for viewport, made in _cut_viewports():
        view = view_of(viewport)
        if view.view_perspective != "ORTHO" or _has_turned(view, made):
            restore(viewport)
        else:
            still_cut[viewport.as_pointer()] = made
    _cuts.clear()
    _cuts.update(still_cut)
    return PAUSE if _cuts else None


@persistent  # type: ignore[untyped-decorator]
def _before_save(*_: object) -> None:
    for viewport, made in _cut_viewports():
        viewport.clip_end = made.own_clip_end


@persistent  # type: ignore[untyped-decorator]
def _after_save(*_: object) -> None:
    for viewport, made in _cut_viewports():
        viewport.clip_end = made.thickness


@persistent  # type: ignore[untyped-decorator]
def _restore_all(*_: object) -> None:
    for viewport, _made in _cut_viewports():
        restore(viewport)
    _cuts.clear()


def start_watching() -> None:
    """Hooks into saving and loading."""
    events = bpy.app.handlers
    events.save_pre.append(_before_save)
    events.save_post.append(_after_save)
    events.save_post_fail.append(_after_save)
    events.load_pre.append(_restore_all)


def stop_watching() -> None:
    """Undoes `start_watching`, and restores every viewport."""
    events = bpy.app.handlers
    events.save_pre.remove(_before_save)
    events.save_post.remove(_after_save)
    events.save_post_fail.remove(_after_save)
    events.load_pre.remove(_restore_all)
    _restore_all()
    if bpy.app.timers.is_registered(_restore_turned):
        bpy.app.timers.unregister(_restore_turned)
