"""Renders a building as it came, with framed windows, and at night. It changes the scene, so it follows the exports."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object, Scene, SunLight
from mathutils import Vector

from ...core.settings import ExportSettings
from ...core.util.arrays import Pixels
from ...core.util.atomic import write_bytes
from ..context import current_scene
from ..read.images import pixels_of
from ..windows.crop_materials import plain_material, principled
from .daylight import TIMES_OF_DAY, new_sky, new_sun, set_time
from .failures import writing
from .preview_model import make_preview_model, set_lamps
from .textures import as_bytes, encode_png

#: The camera stands in the street to the south-east, so many diagonals of the building from the middle of its front.
_TOWARDS_CAMERA = (0.6, -0.8)
_CAMERA_DISTANCE = 0.56
#: As shares of the building's height: the camera's own, and that in the middle of the picture.
_EYE_SHARE = 0.12
_AIM_SHARE = 0.46
#: Millimetres. With it the camera takes in the nearer part of the building, where the frames can be made out.
_LENS = 40
_GROUND_COLOUR = (0.17, 0.17, 0.165, 1)
#: In diagonals of the building.
_GROUND_SIZE = 200
#: With a single bounce, the denoiser needs no more samples.
_SAMPLES = 8
#: Pixels along a picture's side, and of white between two pictures.
_SIDE = 600
_GAP = 6


def render_showcase(building: Object, windows: Sequence[Object], settings: ExportSettings, path: Path) -> None:
    """Writes a PNG file with three square pictures side by side. The last two show an export with some settings."""
    scene = current_scene()
    model, _ = make_preview_model([building], settings)
    sun = new_sun("Sun")
    sky = scene.world = new_sky("Sky")
    assert isinstance(sun.data, SunLight)
    scene.collection.objects.link(sun)
    _add_camera_and_ground(scene, building)
    _set_up_renderer(scene)

    for window in windows:
        window.hide_render = True
    set_time(sky, sun.data, TIMES_OF_DAY["DAY"])
    pictures = [_rendered(scene)]
    building.hide_render = True
    scene.collection.objects.link(model)
    for time in TIMES_OF_DAY.values():
        set_time(sky, sun.data, time)
        set_lamps(time.lamps)
        pictures += [np.full((_SIDE, _GAP, 3), 255, np.uint8), _rendered(scene)]
    write_bytes(path, encode_png(np.hstack(pictures)).data)


def _add_camera_and_ground(scene: Scene, building: Object) -> None:
    corners = np.array([building.matrix_world @ Vector(corner) for corner in building.bound_box])
    low = corners.min(axis=0)
    high = corners.max(axis=0)
    x = (low[0] + high[0]) / 2
    y = low[1]
    diagonal = float(np.linalg.norm(high - low))
    distance = _CAMERA_DISTANCE * diagonal

    lens = bpy.data.cameras.new("Camera")
    lens.lens = _LENS
    lens.clip_end = _GROUND_SIZE * diagonal
    # A level camera with a shifted lens keeps the walls upright.
    lens.shift_y = (_AIM_SHARE - _EYE_SHARE) * (high[2] - low[2]) / distance * _LENS / lens.sensor_width
    camera = scene.camera = bpy.data.objects.new("Camera", lens)
    direction = Vector((*_TOWARDS_CAMERA, 0)).normalized()
    camera.location = Vector((x, y, low[2] + _EYE_SHARE * (high[2] - low[2]))) + direction * distance
    camera.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()
    scene.collection.objects.link(camera)

    bpy.ops.mesh.primitive_plane_add(size=_GROUND_SIZE * diagonal, location=(x, y, low[2]))
    assert bpy.context.active_object is not None
    asphalt = bpy.context.active_object.active_material = plain_material("Ground", None)
    principled(asphalt).inputs["Base Color"].default_value = _GROUND_COLOUR  # type: ignore[attr-defined]


def _set_up_renderer(scene: Scene) -> None:
    # Cycles needs no graphics card.
    scene.render.engine = "CYCLES"  # type: ignore[assignment]
    assert scene.cycles is not None
    assert scene.view_settings is not None
    scene.cycles.samples = _SAMPLES
    scene.cycles.use_denoising = True
    scene.cycles.max_bounces = 1
    scene.view_settings.view_transform = "Standard"  # type: ignore[assignment]
    scene.render.resolution_x = _SIDE
    scene.render.resolution_y = _SIDE


def _rendered(scene: Scene) -> Pixels:
    """Returns what the scene's camera sees, as RGB with the bottom row first."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        scene.render.filepath = str(path)
        with writing(path):
            bpy.ops.render.render(write_still=True)
        return as_bytes(pixels_of(bpy.data.images.load(str(path)))[..., :3])
