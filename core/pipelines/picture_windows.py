"""Finds the windows in a picture of unknown scale, by zooming it to the scale at which walls are searched."""

import cv2
import numpy as np

from ..detection.default_preset import find_on_walls
from ..detection.loaded_networks import Networks, networks_for
from ..detection.wall_picture import WallPicture
from ..geometry.scale import PIXELS_PER_METRE
from ..model import Outline
from ..settings import Folders, Settings
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Pixels
from ..util.stopwatch import Stopwatch

#: The height in pixels at which a window is found best: that of a 2 m one on a model's wall.
BEST_WINDOW_HEIGHT = 2.0 * PIXELS_PER_METRE
#: The median height of fewer rough windows than this is not to be trusted for the scale.
FEWEST_FOR_SCALE = 4
#: Picture sizes to try otherwise, as the root of their area: facades from about 9 to 70 m across.
TRIAL_SIDES = (128, 200, 320, 512, 960)
#: No picture is zoomed beyond this root of its area, which bounds the time and the memory.
LARGEST_SIDE = 2 * TRIAL_SIDES[-1]
#: Trials end once they are this much larger than the best zoom so far. Each is dearer than all before it.
TRIAL_OVERSHOOT = 1.6
#: Only windows that are more likely than not count for a trial.
CONFIDENT_WINDOW = 0.5


def find_windows_in_picture(
    rgb: Pixels, rough_windows: Boxes, facades: Boxes, settings: Settings, folders: Folders
) -> list[Outline]:
    """Returns a picture's windows, in its pixels, by the same stages as on a model's walls.

    Args:
        rgb: The picture.
        rough_windows: Faster R-CNN's. If there are enough, they tell the scale.
        facades: With the rough windows, they bound the part that is worth searching.
        settings: The confidence, the device and the networks to use.
        folders: Where the networks' files lie.
    """
    networks = networks_for(settings, folders)
    if len(rough_windows) < FEWEST_FOR_SCALE:
        zoom = _zoom_by_trial(rgb, networks)
        return [] if zoom is None else _search_zoomed(rgb, zoom, settings, networks)

    window_height = float(np.median(bx.sizes(rough_windows)[:, 1]))
    wanted = bx.bounds(np.concatenate([rough_windows, facades]).reshape(-1, 2))
    with_margin = wanted + np.array([-1, -1, 1, 1]) * window_height
    left, top, right, bottom = bx.clipped(with_margin, *rgb.shape[1::-1]).astype(int)
    crop = rgb[top:bottom, left:right]
    zoom = min(BEST_WINDOW_HEIGHT / window_height, LARGEST_SIDE / _side_of(crop))
    return [
        Outline(points=outline.points + np.array([left, top]), score=outline.score, kind=outline.kind)
        for outline in _search_zoomed(crop, zoom, settings, networks)
    ]


def _side_of(rgb: Pixels) -> float:
    """Returns the side of a square with as many pixels as the picture."""
    return float(np.sqrt(rgb.shape[0] * rgb.shape[1]))


def _zoomed(rgb: Pixels, zoom: float) -> Pixels:
    """Returns the picture resized, and as opaque RGBA, which is how a wall's picture comes."""
    size = np.maximum(np.round(np.array(rgb.shape[1::-1]) * zoom), 1).astype(int)
    interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.cvtColor(cv2.resize(rgb, size.tolist(), interpolation=interpolation), cv2.COLOR_RGB2RGBA)


def _zoom_by_trial(rgb: Pixels, networks: Networks) -> float | None:
    """Returns the zoom that brings the windows to their best height, or None if no trial shows a window.

    The trial in which confident windows cover most decides. Too large a picture shows panes, which cover less.
    """
    side = _side_of(rgb)
    best_zoom = None
    best_merit = 0.0
    for trial_side in TRIAL_SIDES:
        zoom = trial_side / side
        if best_zoom is not None and zoom > TRIAL_OVERSHOOT * best_zoom:
            break
        candidates = networks.proposer.propose(_zoomed(rgb, zoom))
        windows = candidates[(candidates.scores > CONFIDENT_WINDOW) & candidates.are("window")]
        merit = float(windows.scores**2 @ np.sqrt(bx.areas(windows.boxes))) / zoom
        if merit > best_merit:
            best_merit = merit
            best_zoom = zoom * BEST_WINDOW_HEIGHT / float(np.median(bx.sizes(windows.boxes)[:, 1]))
    return None if best_zoom is None else min(best_zoom, LARGEST_SIDE / side)


def _search_zoomed(rgb: Pixels, zoom: float, settings: Settings, networks: Networks) -> list[Outline]:
    """Searches the zoomed picture as if it were a wall, and returns its windows in the pixels of `rgb`."""
    wall_picture = _zoomed(rgb, zoom)
    texels_per_metre = PIXELS_PER_METRE / zoom
    [found] = find_on_walls([WallPicture(wall_picture, density=texels_per_metre)], settings, networks, Stopwatch())
    size = np.array(rgb.shape[1::-1])
    zoomed_size = np.array(wall_picture.shape[1::-1])
    return [
        Outline(points=(outline.points * size / zoomed_size).clip(0, size), score=outline.score, kind=outline.kind)
        for outline in found
        if settings.accepts(outline.kind, outline.score)
    ]
