"""Finds the windows in a picture of unknown scale, by zooming it to the scale at which walls are searched."""

from dataclasses import replace

import cv2
import numpy as np

from ..detection.default_preset import find_on_walls
from ..detection.loaded_networks import networks_for
from ..detection.wall_picture import WallPicture
from ..geometry.scale import PIXELS_PER_METRE
from ..model import Outline
from ..settings import Folders, Settings
from ..shapes import boxes as bx
from ..util.arrays import Ints, Pixels
from ..util.stopwatch import Stopwatch
from .picture_scale import best_zoom, zoomed

#: A border is blank if it is within this many levels of the picture's first pixel,
BLANK_TOLERANCE = 2
#: and this share of the picture's shorter side is kept of it, so that a window on the edge has some context.
KEPT_BORDER = 0.02


def find_windows_in_picture(rgb: Pixels, settings: Settings, folders: Folders) -> list[Outline]:
    """Returns a picture's windows, in its pixels, by the same stages as on a model's walls."""
    networks = networks_for(settings, folders)
    left, top, right, bottom = _without_blank_border(rgb)
    crop = rgb[top:bottom, left:right]
    zoom = best_zoom(crop, networks.proposer) if crop.size else None
    if zoom is None:
        return []

    wall = WallPicture(zoomed(crop, zoom), density=PIXELS_PER_METRE / zoom)
    [found] = find_on_walls([wall], settings, networks, Stopwatch())
    size = np.array(crop.shape[1::-1])
    zoomed_size = np.array(wall.pixels.shape[1::-1])
    return [
        replace(outline, points=(outline.points * size / zoomed_size).clip(0, size) + np.array([left, top]))
        for outline in found
        if settings.accepts(outline.kind, outline.score)
    ]


def _without_blank_border(rgb: Pixels) -> Ints:
    """Returns the box that is worth searching. Most of a tower's view is blank sky."""
    first_pixel = rgb[0, 0].astype(int)
    is_blank = cv2.inRange(rgb, first_pixel - BLANK_TOLERANCE, first_pixel + BLANK_TOLERANCE)
    x, y, width, height = cv2.boundingRect(~is_blank)
    with_border = np.array([x, y, x + width, y + height]) + np.array([-1, -1, 1, 1]) * KEPT_BORDER * min(rgb.shape[:2])
    return bx.clipped(with_border, *rgb.shape[1::-1]).astype(int)
